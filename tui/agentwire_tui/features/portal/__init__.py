"""Serves AgentWire's portal: a WebSocket for each room."""
