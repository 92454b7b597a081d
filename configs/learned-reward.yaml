# Train on a learned reward. Give it `env` and `reward`.
num_envs: 256
policy: {func: harness.ConvPolicy, hidden: [64]}
algorithm: {func: harness.PPO, rollout_steps: 16, minibatch: 1024, bundle: 16, lr: 3e-3}
scaler: {func: harness.Standardizer}
frames: 300_000
