"""What a wrapper and the engine tell each other, on a socket of the wrapper's in the runtime folder."""

from dataclasses import fields
from typing import TypedDict

from agentwire_tui.protocol.wire import Json
from agentwire_tui.text.screen import Screen

# Short, as a socket's path must be.
SOCKETS = "w??????.sock"
RELAY_PREFIX = "Relay message from "


class WrapperDescription(TypedDict):
    name: str
    command: str
    folder: str
    width: int
    height: int
    device: str | None  # the terminal that the wrapper prints to
    pane: str | None  # from its environment, which may be inherited from elsewhere
    suspended: bool
    child_device: str  # the wrapped program's own terminal
    child_pid: int


def relay_heading(sender: str, id: str) -> str:
    return f"{RELAY_PREFIX}{sender} [{id[:7]}]"


def screen_to_json(screen: Screen) -> Json:
    return {field.name: getattr(screen, field.name) for field in fields(screen)} | {
        "wrapped": sorted(screen.wrapped)
    }


def screen_from_json(sent: Json) -> Screen:
    """A wrapper may be of another release, with other fields."""
    known = {field.name: sent[field.name] for field in fields(Screen) if field.name in sent}
    known.update(wrapped=frozenset(sent["wrapped"]), cursor=tuple(sent["cursor"]))
    return Screen(**known)
