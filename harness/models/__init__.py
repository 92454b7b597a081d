"""Networks, and loading them from a run."""
