# The first stage of the shipped agent: one policy for every id that pays a reward.
env: [BabyAI-*, MiniGrid-*]
sampler: {func: harness.LearnabilitySampler, floor: 0.002}
num_envs: 512
policy: {func: harness.MapPolicy}
algorithm:
  func: harness.PPO
  rollout_steps: 16
  epochs: 1
  minibatch: 1024
  lr: {func: harness.LinearSchedule, start: 3e-3, end: 5e-5, frames: 60_000_000}
  gae_lambda: 0.9
  entropy_weight: {func: harness.LinearSchedule, start: 0.02, end: 0.008, frames: 5_000_000}
  optimizer: soap
bonus:
  func: harness.MapBonus
  weight: {func: harness.LinearSchedule, start: 0.15, end: 0.02, frames: 5_000_000}
reward_scale: 5
frames: 60_000_000
checkpoint_every: 1_000_000
evaluate_episodes: 10
