# The shipped agent's second stage, for a warm start from a run of `expert`.
# That spends few frames on the longest missions, which are the last to be learned.
env:
  - BabyAI-*
  - MiniGrid-*
  - {id: BabyAI-BossLevel-v0, weight: 40}
  - {id: BabyAI-MiniBossLevel-v0, weight: 20}
sampler: {func: harness.LearnabilitySampler, floor: 0.002}
num_envs: 512
policy: {func: harness.MapPolicy}
algorithm:
  func: harness.PPO
  rollout_steps: 16
  epochs: 1
  minibatch: 2048
  lr: {func: harness.LinearSchedule, start: 1.5e-3, end: 5e-5, frames: 22_000_000}
  gamma: 0.995
  gae_lambda: 0.9
  entropy_weight: 0.012
  optimizer: soap
bonus: {func: harness.MapBonus, weight: 0.02}
reward_scale: 5
frames: 22_000_000
checkpoint_every: 1_000_000
evaluate_episodes: 10
