# Hidden keys and blocked doors. The bonus reads the simulator, so that moving things about earns
# little; the entropy keeps the agent trying actions that have not paid yet.
num_envs: 512
policy: {func: harness.ConvPolicy, actions: 6, hidden: [64], embedding: 8}
algorithm:
  func: harness.PPO
  rollout_steps: 16
  minibatch: 2048
  bundle: 8
  lr: 2e-3
  entropy_weight: 0.05
bonus: {func: harness.FirstVisitBonus, weight: 0.01, key: state}
reward_scale: 10
frames: 100_000_000
checkpoint_every: 1_000_000
stop_at_success: 0.98
