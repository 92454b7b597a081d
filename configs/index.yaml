MiniGrid-DoorKey-8x8-v0: default
