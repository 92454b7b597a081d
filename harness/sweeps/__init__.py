"""Many runs of one config: grids and searches, on this machine or on Ray."""
