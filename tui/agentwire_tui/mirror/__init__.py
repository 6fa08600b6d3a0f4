"""Keeps a copy of a pane's screen in memory, and says when it shows a whole frame."""
