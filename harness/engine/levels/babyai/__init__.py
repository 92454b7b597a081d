"""The BabyAI levels, grouped into files as in minigrid."""
