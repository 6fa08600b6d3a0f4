"""Finds and reads the dialogs that a profile describes, and the classic shape that any program may print."""
