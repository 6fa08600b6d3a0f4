"""Loading and validating config.yaml and rooms.json."""
