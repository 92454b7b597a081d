env:
  func: gymnasium.make
  id: MiniGrid-Fetch-5x5-N2-v0
  max_steps: 10
wrappers: []
backend: auto
num_envs: 2
workers: 0
policy:
  func: harness.ConvPolicy
  actions: 7
  pixels: false
  channels:
  - 2
  kernel: 3
  stride: 2
  hidden:
  - 4
  embedding: auto
  mission: false
  memory: null
  stack: 2
  separate_critic: false
algorithm:
  func: harness.DQN
  rollout_steps: 4
  updates: 4
  minibatch: 4
  capacity: 40
  lr: 0.001
  gamma: 0.95
  n_step: 3
  epsilon: 0.02
  explore_frames: 200000
  target_every: 8
  max_grad_norm: 10.0
bonus: null
scaler: null
reward_scale: 1.0
levels: null
curriculum: []
promote_at_success: 0.9
warm_start: null
seed: 1
frames: 32
episodes: null
stop_at_success: null
stop_at_return: null
evaluate_every: null
evaluate_episodes: 1
checkpoint_every: null
checkpoint_every_episodes: null
keep_weights: null
tensorboard: false
device: auto
threads: 1
