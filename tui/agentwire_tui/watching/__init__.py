"""Turns a pane's output into lines, hits and frames. Start at `reader.py`."""
