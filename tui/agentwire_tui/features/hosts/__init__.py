"""Shows the panes of other tmux servers beside our own. docs/dev/hosts.md has the design."""
