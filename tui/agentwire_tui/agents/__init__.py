"""Reads an agent's screen through its profile, and answers its dialogs."""
