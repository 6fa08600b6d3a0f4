"""Messages for far panes: passed on while the link is up, and kept here while it is not."""
