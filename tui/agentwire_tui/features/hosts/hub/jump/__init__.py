"""Goes to a far pane, and keeps a local pane that shows a host from being searched a second time."""
