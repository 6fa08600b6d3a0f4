"""Reads the screen of any program, with no profile."""
