"""Acting in a vector env, and storing what happened."""
