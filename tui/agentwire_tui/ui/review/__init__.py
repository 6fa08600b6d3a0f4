"""The screen on which the user reads an agent's reply, and pages through its changes."""
