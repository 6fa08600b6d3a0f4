"""Scripting: waiting for panes and for replies, and reading a pane's text."""
