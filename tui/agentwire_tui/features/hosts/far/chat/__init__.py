"""Leaves bots and ports to a hub, and sends it output for its chat."""
