"""Passes a dashboard's keyboard to one pane."""
