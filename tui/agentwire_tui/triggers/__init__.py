"""Triggers: what they are, what they match, and their templates."""
