"""What a chat service must offer, and what passes through it."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

TextForm = Literal["plain", "prose", "code"]  # prose is Markdown
# Why a text is for no agent. An early one is from before this engine had the channel.
TextFlaw = Literal["early", "edited", "attachment"]


class PaneRef(NamedTuple):
    """The pane that a message concerns."""

    recording: str  # the server's identity and the pane id: `PaneOutput.recording`
    label: str


class ChatButton(NamedTuple):
    label: str
    data: str  # comes back in the press; short ASCII
    style: Literal["primary", "danger"] | None = None


@dataclass(frozen=True)
class ChatMessage:
    """One message. Its parts are shown in this order; a channel escapes them and cuts them to fit."""

    text: str
    form: TextForm = "plain"
    title: str = ""  # above the text
    detail: str = ""  # monospace, such as a command or a diff
    footer: str = ""
    buttons: Sequence[Sequence[ChatButton]] = ()  # in rows
    about: PaneRef | None = None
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
    cursor: Mapping[str, object] = field(default_factory=dict)  # to keep in the commit that stores the text
    about: PaneRef | None = None  # set by the hub: the pane of the message that it answers
    written: float | None = None  # by the service's clock
    flaw: TextFlaw | None = None


@dataclass(frozen=True)
class ButtonPress:
    """An allowed user has pressed a button."""

    channel: str
    sender: str
    data: str
    key: str


class ChannelError(Exception):
    """The service refused, and would again. The text is shown to the user, so it holds no token."""


class ChannelBroken(ChannelError):
    """Nothing works until the user mends something, such as the token."""


class ChannelUnavailable(ChannelError):
    """Worth another try, after `retry_after` seconds if the service named a time."""

    def __init__(self, reason: str, retry_after: float | None = None, *, in_doubt: bool = False) -> None:
        super().__init__(reason)
        self.retry_after = retry_after
        self.in_doubt = in_doubt  # the service may have taken the message


class ChannelContended(ChannelUnavailable):
    """Another program listens with the same token. Sending works, and listening is tried again later."""


class ChannelInbox(Protocol):
    """The hub, as a listening channel sees it. `text` and `press` return once the service may forget."""

    async def text(self, incoming: IncomingText) -> None: ...

    async def press(self, press: ButtonPress) -> None: ...

    async def kept(self, key: str) -> Any:
        """A value of an earlier `cursor` or `keep`. None also if another engine has listened since."""

    async def keep(self, cursor: Mapping[str, object]) -> None: ...

    def connected(self, detail: str = "") -> None:
        """Listening works."""

    def stranger(self, id: str, name: str) -> None:
        """Someone who is not allowed has written."""


class ChannelClient(Protocol):
    """Talks to a service. The hub queues, paces, retries and reports health."""

    async def listen(self, inbox: ChannelInbox) -> None:
        """Until cancelled.

        Called again after `ChannelUnavailable`; after a plain ChannelError it only sends.
        """

    async def send(self, recipient: str, post: ChatMessage) -> str | None:
        """The new message's id, if the service tells it."""

    async def edit(self, recipient: str, message: str, post: ChatMessage) -> None: ...

    async def mark(self, post: ChatMessage) -> Any:
        """What `find` will know it by, once it is sent. This is stored, so it holds no text."""

    async def find(self, recipient: str, mark: Any) -> str | None:
        """The message's id, if it was sent. Raises a plain ChannelError if that cannot be told."""

    async def close(self) -> None: ...


class Channel(ChannelClient, Protocol):
    name: str
    identity: str  # of the channels that share one, only one is used at a time, across all engines
    recipients: Sequence[str]
    has_buttons: bool
    has_edits: bool
    pause: float  # seconds between two messages to one recipient


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
