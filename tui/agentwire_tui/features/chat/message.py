"""Defines what passes through a chat channel: our messages, and the user's texts and button presses."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

TextForm = Literal["plain", "prose", "code"]  # prose is Markdown
# Why a text must reach no agent. An early one was written before this engine had the channel.
TextFlaw = Literal["early", "edited", "attachment"]


class ChatAddress(NamedTuple):
    """One user on one channel."""

    channel: str
    recipient: str


class PaneRef(NamedTuple):
    """The pane that a message concerns."""

    recording: str  # the server's identity and the pane id: `PaneOutput.recording`
    label: str


class ChatButton(NamedTuple):
    """A button under a message."""

    label: str
    data: str  # comes back in the press; short ASCII
    style: Literal["primary", "danger"] | None = None


@dataclass(frozen=True)
class ChatMessage:
    """One message to the user. It shows as title, text, detail, footer and buttons, in that order."""

    text: str
    form: TextForm = "plain"
    title: str = ""
    detail: str = ""  # monospace, such as a command or a diff
    footer: str = ""
    buttons: Sequence[Sequence[ChatButton]] = ()  # in rows
    pane: PaneRef | None = None  # where a reply to the message goes
    quiet: bool = False  # without a notification, where the service can
    key: str = ""  # the same if it is posted again after a crash, so that it is sent once


@dataclass(frozen=True)
class IncomingText:
    """A text from an allowed user."""

    channel: str
    sender: str  # one of the channel's recipients
    text: str
    key: str  # the same whenever the service hands this text over again; unique within the channel
    reply_to: str | None = None  # the id of the message that it answers
    cursor: Mapping[str, object] = field(default_factory=dict)  # saved in the commit that stores the text
    written_at: float | None = None  # by the service's clock
    flaw: TextFlaw | None = None


@dataclass(frozen=True)
class ButtonPress:
    """A press of a button by an allowed user."""

    channel: str
    sender: str
    data: str  # the button's
    key: str  # the same whenever the service hands this press over again


def digest(text: str) -> str:
    """Returns a short hash, which can be stored where the text must not be."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
