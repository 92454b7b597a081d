# For any MiniGrid task: a policy that builds a map from its own views.
# Long tasks need the bonus and the entropy to fall, or exploring pays more than finishing.
# Without the log barrier and the warm-up, an agent that is punished early never walks again.
# If new cells pay more than objects, an agent with rooms left to see never turns to a key.
num_envs: 256
policy: {func: harness.MapPolicy}
algorithm:
  func: harness.PPO
  rollout_steps: 16
  epochs: 1
  minibatch: 1024
  lr: 3e-3
  gae_lambda: 0.9
  entropy_weight: {func: harness.LinearSchedule, start: 0.02, end: 0.008, frames: 4_000_000}
  log_barrier_weight: {func: harness.LinearSchedule, start: 0.06, end: 0, frames: 600_000}
  optimizer: soap
bonus:
  func: harness.MapBonus
  weight: {func: harness.LinearSchedule, start: 0.15, end: 0.02, frames: 4_000_000}
  cells: 40
  discovery: 1
  facing: 1
scaler: {func: harness.PenaltyWarmup, frames: 4_000_000}
reward_scale: 5
frames: 20_000_000
stop_at_success: 0.99
confirm_within: 0.02
