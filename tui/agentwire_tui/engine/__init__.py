"""The one process per tmux server that watches its panes."""
