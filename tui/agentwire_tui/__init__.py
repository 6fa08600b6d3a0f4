"""Watch every tmux pane, list trigger hits live, and answer coding agents in place."""

__version__ = "0.3.0"
