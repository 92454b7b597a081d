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
  embedding: 8
  mission: false
  memory: gru
  stack: 1
  separate_critic: false
algorithm:
  func: harness.PPO
  rollout_steps: 16
  epochs: 2
  minibatch: 1024
  bundle: 1
  lr: 0.001
  gamma: 0.99
  gae_lambda: 0.95
  clip: 0.2
  entropy_weight: 0.01
  value_weight: 0.5
  max_grad_norm: 0.5
bonus:
  func: harness.FirstVisitBonus
  weight: 0.001
  key: view
  standardize: true
scaler:
  func: harness.SumStandardizer
  history_length: 100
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
