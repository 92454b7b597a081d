# ACKTR, tuned to solve DoorKey-5x5 in few frames.
env: MiniGrid-DoorKey-5x5-v0
num_envs: 32
policy: {func: harness.ConvPolicy, hidden: [64]}
algorithm: {func: harness.ACKTR, rollout_steps: 4, kl_clip: 0.003, gamma: 0.95}
reward_scale: 10
stop_at_success: 0.98
stop_at_return: 0.91
