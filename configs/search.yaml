# Search several rooms against the clock. A long horizon values the late finds that decide success.
num_envs: 512
policy: {func: harness.ConvPolicy, actions: 3, hidden: [64], embedding: 8, memory: mingru}
algorithm:
  func: harness.PPO
  minibatch: 4096
  lr: {func: harness.LinearSchedule, start: 3e-3, end: 7e-4, frames: 8_000_000}
  gamma: 0.998
  entropy_weight: 0.05
  optimizer: soap
bonus: {func: harness.FirstVisitBonus, weight: 0.03}
reward_scale: 10
fail_at_limit: true
frames: 22_000_000
checkpoint_every: 1_000_000
stop_at_success: 0.985
