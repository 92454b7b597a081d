# Pick up the object that the mission names, and put it where it says.
num_envs: 512
policy: {func: harness.ConvPolicy, actions: 5, hidden: [64], mission: true, carried: true}
algorithm:
  func: harness.PPO
  rollout_steps: 16
  minibatch: 2048
  bundle: 4
  lr: 2e-3
  entropy_weight: 0.03
  optimizer: soap
reward_scale: 10
frames: 20_000_000
stop_at_success: 0.98
confirm_within: 0.01
