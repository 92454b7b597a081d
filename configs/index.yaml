# For each env id: its recipe in this folder, then any overrides.
MiniGrid-DoorKey-5x5-v0: door-key
MiniGrid-DoorKey-6x6-v0: door-key
MiniGrid-DoorKey-8x8-v0: door-key
MiniGrid-Empty-Random-6x6-v0: walking
