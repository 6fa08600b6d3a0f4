"""Saves a pane as a redacted asciicast with its reading, and replays such files against the profiles."""
