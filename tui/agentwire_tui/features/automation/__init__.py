"""Runs the actions of triggers, and fires the triggers on events and timers."""
