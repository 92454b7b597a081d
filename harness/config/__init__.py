"""Reading, overriding, checking and building configs."""
