# Imitate recorded games. Give it `env` and `games`.
num_envs: 128
policy: {func: harness.ConvPolicy, mission: auto}
algorithm: {func: harness.Cloning}
frames: 2_000_000
evaluate_every: 50_000
evaluate_episodes: 300
stop_at_success: 0.99
