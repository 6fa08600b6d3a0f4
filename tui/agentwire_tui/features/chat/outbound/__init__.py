"""Sends prompts, plans and pane output to the channels."""
