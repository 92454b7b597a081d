# Moving obstacles. A collision costs 1, so without a large entropy bonus the agent stands still.
num_envs: 512
policy: {func: harness.ConvPolicy, hidden: [64], embedding: 8}
algorithm:
  func: harness.PPO
  rollout_steps: 16
  minibatch: 2048
  bundle: 16
  gamma: 0.9
  entropy_weight: 0.2
frames: 5_000_000
stop_at_success: 0.985
