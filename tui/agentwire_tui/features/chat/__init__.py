"""Sends prompts and output to chat services, and takes the user's replies to their panes."""
