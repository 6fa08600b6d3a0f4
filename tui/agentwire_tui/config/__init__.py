"""Loads and validates config.yaml and rooms.json."""
