"""The demo: a private tmux server whose panes play agents and build jobs."""
