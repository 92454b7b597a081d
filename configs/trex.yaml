# Learn a reward from ranked games. Give it `env` and `games`.
policy: {func: harness.RewardNet}
algorithm: {func: harness.TREX}
frames: 1_000_000
evaluate_every: 250_000
