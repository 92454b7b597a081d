# For an env without a recipe of its own.
policy: {func: harness.ConvPolicy, hidden: [64], mission: auto, carried: auto}
algorithm:
  func: harness.PPO
  minibatch: 2048
  bundle: 8
  lr: 2e-3
  entropy_weight: 0.03
  optimizer: soap
bonus: {func: harness.FirstVisitBonus, weight: 0.01}
reward_scale: 10
frames: 20_000_000
stop_at_success: 0.99
