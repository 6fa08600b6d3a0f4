"""The request about the portal, the HTTP and WebSocket server that AgentWire's clients connect to."""

from typing import TypedDict

from agentwire_tui.protocol.request import Request


class PortalReply(TypedDict):
    open: bool
    address: str
    problem: str  # why it is not open, if it should be
    hub: str | None  # the hub to which it has left its port


class GetPortal(Request[PortalReply], name="portal"):
    """Says whether the portal is open, and where."""
