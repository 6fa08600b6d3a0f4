"""The Triggers view: every trigger and stream rule."""
