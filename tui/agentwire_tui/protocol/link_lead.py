"""The requests by which one of a machine's engines takes the lead on a host, and gives it up."""

from typing import Literal, TypedDict

from agentwire_tui.protocol.request import Request

# How long the host is to know the hub: until the link ends, until its goodbye, or until it is removed.
Tenure = Literal["link", "run", "lasting"]
Farewell = Literal["stopped", "removed"]


class LeadReply(TypedDict):
    leads: bool


class TakeLead(Request[LeadReply], name="link_lead"):
    """Makes this link the one that acts for its hub. It is sent again when `tenure` changes."""

    hub: str  # the same for all engines of one user on one machine
    name: str  # user@machine, for people
    lock: str  # the lock that it holds; while a link with another lock leads, it does not get the lead
    tenure: Tenure


class SayGoodbye(Request[None], name="link_goodbye"):
    """Says that the leading link is about to end on purpose."""

    reason: Farewell
