# Learn a reward from ranked games. Give it `env` and `games`.
policy: {func: harness.RewardNet}
algorithm: {func: harness.TREX}
frames: 500_000
evaluate_every: 100_000
