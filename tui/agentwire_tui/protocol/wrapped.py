"""Declares what the engine asks of a wrapper.

A running wrapper outlives an upgrade, so these names and fields must keep their meaning.
"""

from dataclasses import fields
from typing import TypedDict

from agentwire_tui.protocol.request import Request
from agentwire_tui.protocol.wire import Json
from agentwire_tui.text.screen import Screen

# Short, as a socket's path must be.
SOCKETS = "w??????.sock"
RELAY_PREFIX = "Relay message from "


class WrapperDescription(TypedDict):
    """What a wrapper runs, and where."""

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


class DescriptionReply(TypedDict):
    description: WrapperDescription


class DescribeWrapper(Request[DescriptionReply], name="describe"):
    """Returns the description. Each later change comes as a `described` event."""


class WatchWrapper(Request[None], name="watch"):
    """Starts the events: `first_look` with the screen, and then `output`."""


class ScreenReply(TypedDict):
    screen: Json  # see `screen_to_json`


class GetWrapperScreen(Request[ScreenReply], name="look"):
    """Returns the screen as it is after all the output that has been sent."""

    history: int  # rows above the screen


class ModesReply(TypedDict):
    modes: Json  # the fields of `TerminalModes`


class GetWrapperModes(Request[ModesReply], name="modes"):
    """Returns the state of the wrapped program's terminal."""


class LastKeyReply(TypedDict):
    seconds_ago: float | None  # None if the user has pressed none


class GetLastKey(Request[LastKeyReply], name="last_key"):
    """Returns when the user last pressed a key in the wrapper's terminal."""


class LockTyping(Request[None], name="take_turn"):
    """Keeps the wrapper's own queue and the user's keys out, until `UnlockTyping`."""


class UnlockTyping(Request[None], name="end_turn"):
    """Lets them type again."""


class TypedReply(TypedDict, total=False):
    screen_changed: bool  # the screen was not the expected one, so nothing was typed


class PressKey(Request[TypedReply], name="press"):
    """Presses a key. `LockTyping` comes first."""

    key: str
    expires: float  # a wrapper that was stopped must not type it later than this
    expected: Json | None = None  # the fields of `ExpectedScreen`


class PasteText(Request[TypedReply], name="paste"):
    """Pastes a text. The other fields are as in `PressKey`."""

    text: str
    expires: float
    expected: Json | None = None
    secret: bool = False  # a password, which the wrapper must not remember


def relay_heading(sender: str, id: str) -> str:
    return f"{RELAY_PREFIX}{sender} [{id[:7]}]"


def screen_to_json(screen: Screen) -> Json:
    return {field.name: getattr(screen, field.name) for field in fields(screen)} | {
        "wrapped": sorted(screen.wrapped)
    }


def screen_from_json(sent: Json) -> Screen:
    """Builds a screen from the fields that it knows. A wrapper of another release may send others."""
    known = {field.name: sent[field.name] for field in fields(Screen) if field.name in sent}
    known.update(wrapped=frozenset(sent["wrapped"]), cursor=tuple(sent["cursor"]))
    return Screen(**known)
