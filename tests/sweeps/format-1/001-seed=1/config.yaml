env: MiniGrid-Empty-5x5-v0
