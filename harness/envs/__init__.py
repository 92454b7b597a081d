"""Gymnasium envs and the vector envs that batch them."""
