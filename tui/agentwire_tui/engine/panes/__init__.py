"""The watched panes: finding, tapping and capturing them, in tmux or under `wrap`."""
