# Walking to a goal in one small room.
num_envs: 128
policy: {func: harness.ConvPolicy, hidden: [64]}
algorithm: {func: harness.PPO, rollout_steps: 16, minibatch: 512, bundle: 16, lr: 3e-3}
reward_scale: 10
frames: 3_000_000
stop_at_success: 0.99
stop_at_return: 0.93
