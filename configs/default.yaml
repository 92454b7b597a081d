# For an env without a recipe of its own.
algorithm: {func: harness.PPO, lr: 2e-3, bundle: 4}
bonus: {func: harness.FirstVisitBonus, weight: 0.01}
reward_scale: 10
frames: 5_000_000
stop_at_success: 0.99
