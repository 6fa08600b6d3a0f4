"""Marks a pane as done from the end of a turn until the user has looked at it."""
