"""Runs the triggers that hubs have sent beside this engine's own."""
