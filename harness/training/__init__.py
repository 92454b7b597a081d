"""From a config to a trained and scored policy."""
