# Imitate recorded games. Give it `env` and `games`.
num_envs: 128
policy: {func: harness.ConvPolicy, embedding: auto, mission: auto}
algorithm: {func: harness.Cloning}
frames: 1_000_000
evaluate_every: 100_000
