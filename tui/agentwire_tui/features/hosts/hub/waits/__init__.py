"""Carries out `wait` and `await_reply` for far panes."""
