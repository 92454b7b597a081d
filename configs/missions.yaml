# Do what the mission says, in one room.
num_envs: 512
policy: {func: harness.ConvPolicy, hidden: [64], mission: true}
algorithm: {func: harness.PPO, rollout_steps: 16, minibatch: 2048, bundle: 4, lr: 2e-3}
reward_scale: 10
frames: 10_000_000
stop_at_success: 0.98
confirm_within: 0.01
