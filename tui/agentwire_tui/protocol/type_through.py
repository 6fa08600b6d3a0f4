"""Requests that pass a client's keyboard to one pane."""

from collections.abc import Sequence
from typing import Literal

from agentwire_tui.protocol.request import Request

# A `key` is a name such as `C-c`, `text` is typed as it is, and `paste` is bracketed if the program asks.
InputKind = Literal["key", "text", "paste"]
LONGEST_INPUT = 64 << 10  # characters in one request


class StartTypeThrough(Request[None], name="type_through_start"):
    """Gives this client a pane's keyboard until it stops or leaves. Nothing else types there meanwhile."""

    target: str
    server: str | None = None  # refuse unless `tmux_server` in `overview` is still this


class TypeThrough(Request[None], name="type_through"):
    """Types into that pane, in order, and keeps no record of it. After a refusal it must be started again."""

    pane: str  # its id
    inputs: Sequence[
        tuple[InputKind, str]
    ]  # pairs such as `["text", "ls"]`, `["key", "C-c"]`, `["paste", "…"]`


class StopTypeThrough(Request[None], name="type_through_stop"):
    """Gives the pane's keyboard back."""

    pane: str  # its id
