env:
  func: gymnasium.make
  id: MiniGrid-Empty-Random-6x6-v0
wrappers: []
backend: auto
num_envs: 256
workers: 0
policy:
  func: harness.RewardNet
  pixels: false
  channels:
  - 2
  kernel: 3
  stride: 2
  hidden:
  - 4
  embedding: auto
  mission: false
algorithm:
  func: harness.TREX
  pairs: 32
  updates: 16
  shortest: 10
  longest: 40
  lr: 0.02
  sparsity: 0.01
  held_out: 0.2
bonus: null
scaler: null
reward_scale: 1.0
levels: null
curriculum: []
promote_at_success: 0.9
warm_start: null
games: ge11
ranking: null
reward: null
seed: 1
frames: 20000
episodes: null
stop_at_success: null
stop_at_return: null
evaluate_every: null
evaluate_episodes: 100
checkpoint_every: 250000
checkpoint_every_episodes: null
keep_weights: null
tensorboard: false
device: auto
threads: 1
