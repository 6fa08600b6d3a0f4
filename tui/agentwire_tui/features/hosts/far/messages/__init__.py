"""Takes the messages that hubs hand over, and tells the hubs how to address each pane."""
