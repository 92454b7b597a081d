# A chain of rooms: turn, walk and open doors.
num_envs: 512
policy: {func: harness.ConvPolicy, actions: [0, 1, 2, 5], hidden: [64]}
algorithm: {func: harness.PPO, rollout_steps: 16, minibatch: 2048, bundle: 16, lr: 3e-3}
bonus: {func: harness.FirstVisitBonus, weight: 0.05}
reward_scale: 10
frames: 10_000_000
stop_at_success: 0.985
confirm_within: 0.01
