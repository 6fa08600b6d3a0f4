"""The Queue view: every message, and what has become of it."""
