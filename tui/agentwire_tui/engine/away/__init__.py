"""Finished turns, presence and replies."""
