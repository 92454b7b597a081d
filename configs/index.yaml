# For each env id: its recipe in this folder, then any overrides.
MiniGrid-DoorKey-5x5-v0: door-key
MiniGrid-DoorKey-6x6-v0: door-key
MiniGrid-DoorKey-8x8-v0: door-key
MiniGrid-Empty-Random-6x6-v0: walking
MiniGrid-MemoryS11-v0: memory
MiniGrid-Fetch-8x8-N3-v0: missions
BabyAI-GoToLocal-v0: missions policy.actions=3 stop_at_return=0.87
MiniGrid-KeyCorridorS4R3-v0: exploration
CartPole-v1: cart-pole
Pendulum-v1: pendulum
