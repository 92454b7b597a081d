"""Pictures and text of recorded episodes."""
