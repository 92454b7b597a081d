# The classic exercise: REINFORCE, with each episode's rewards scaled by recent episodes' sums.
env: {id: MiniGrid-Empty-Random-6x6-v0, max_steps: 200}
num_envs: 20
algorithm: {func: harness.REINFORCE, lr: 1e-3, gamma: 0.99}
scaler: {func: harness.SumStandardizer, history_length: 100}
episodes: 10_001
checkpoint_every: null
checkpoint_every_episodes: 100
