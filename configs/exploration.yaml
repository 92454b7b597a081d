# Long chains of keys and doors, with a bonus that reads only the agent's view.
num_envs: 512
policy: {func: harness.ConvPolicy, hidden: [64]}
algorithm: {func: harness.PPO, minibatch: 2048, bundle: 4, lr: 2e-3}
bonus: {func: harness.DistanceBonus, weight: 0.01}
reward_scale: 10
frames: 30_000_000
stop_at_success: 0.98
