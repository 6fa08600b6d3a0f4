"""The few records into which every agent's session file is read."""

from pathlib import Path
from typing import NamedTuple

from agentwire_tui.agents.pending_call import PendingCall
from agentwire_tui.triggers.text_origin import LineKind


class UserMessage(NamedTuple):
    """A message that the user has sent, which is no slash command."""

    text: str


class Text(NamedTuple):
    """A reply, a tool call or a tool's output."""

    kind: LineKind
    text: str
    saved_in: Path | None = None  # the file that has all of it, if `text` is only a part


class CallMade(NamedTuple):
    id: str
    call: PendingCall | None = None  # None unless it may run a command or change a file
    follows_reply: bool = False  # the reply before it is complete, and offers this call


class CallEnded(NamedTuple):
    id: str


class TurnState(NamedTuple):
    """A turn has begun, goes on or has ended."""

    is_open: bool
    is_cut: bool = False  # an interrupt or an error has ended it
    is_refused: bool = False  # it is cut as the user has denied a call, which the screen may not say


class LimitHit(NamedTuple):
    """The turn has ended at a usage limit."""

    until: float | None


class Details(NamedTuple):
    """Facts for the dashboard. None leaves one as it is."""

    title: str | None = None
    model: str | None = None
    context: int | None = None


Record = UserMessage | Text | CallMade | CallEnded | TurnState | LimitHit | Details


class Entry(NamedTuple):
    """A record, with the time that the file gives it."""

    time: float
    record: Record
