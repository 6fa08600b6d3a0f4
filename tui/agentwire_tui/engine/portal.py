"""AgentWire's WebSocket and HTTP routes."""

from agentwire_tui.engine.part import Part


class Portal(Part):
    pass
