"""The screen that passes the keyboard to one pane."""
