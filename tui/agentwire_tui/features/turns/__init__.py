"""Finished turns, the user's presence, and the routing of replies."""
