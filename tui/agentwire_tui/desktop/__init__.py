"""Speaks, plays sounds and shows notifications on this machine."""
