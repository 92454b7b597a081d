# Tasks of a few steps in one or two small rooms.
algorithm: {func: harness.PPO, lr: 2e-3, bundle: 8}
bonus: {func: harness.FirstVisitBonus, weight: 0.01}
reward_scale: 10
frames: 5_000_000
stop_at_success: 0.99
stop_at_return: 0.93
