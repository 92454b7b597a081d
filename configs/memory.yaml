# Recall a cue. In a long hallway, guessing pays half and nothing leads back to the cue, so the
# short ones, where it is often seen by chance, are mixed in first.
curriculum:
  - [MiniGrid-MemoryS7-v0, MiniGrid-MemoryS9-v0, MiniGrid-MemoryS11-v0]
policy: {func: harness.ConvPolicy, actions: 3, hidden: [64], embedding: 8, memory: mingru}
algorithm: {func: harness.PPO, lr: 1.5e-3, gamma: 0.995, entropy_weight: 0.05}
reward_scale: 10
frames: 6_000_000
stop_at_success: 0.985
confirm_within: 0.01
