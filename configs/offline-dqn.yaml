# Do better than recorded games of mixed quality. Give it `env` and `games`.
policy: {func: harness.ConvPolicy, mission: auto}
algorithm: {func: harness.CQL}
reward_scale: 10
frames: 200_000
evaluate_every: 50_000
