# Tasks of a few steps in one or two small rooms.
num_envs: 512
policy: {func: harness.ConvPolicy, hidden: [64]}
algorithm: {func: harness.PPO, rollout_steps: 16, minibatch: 2048, bundle: 16, lr: 3e-3}
bonus: {func: harness.FirstVisitBonus, weight: 0.01}
reward_scale: 10
frames: 5_000_000
stop_at_success: 0.99
stop_at_return: 0.93
