"""MiniGrid in numba, bit for bit. Nothing here imports torch."""
