"""Runs a pattern over recorded output, away from the engine's loop."""
