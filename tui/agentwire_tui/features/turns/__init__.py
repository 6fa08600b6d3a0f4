"""Finds out when an agent has finished a turn, and tells the user, who may be here or away."""
