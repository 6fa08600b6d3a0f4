"""Defines what the client of a chat service must do, what it may call, and the errors that it raises."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Protocol

from agentwire_tui.features.chat.message import ButtonPress, ChatMessage, IncomingText


class ChannelError(Exception):
    """The service has refused, and would refuse again. The text is shown to the user."""


class ChannelBroken(ChannelError):
    """Nothing works until the user mends something, such as the token."""


class ChannelUnavailable(ChannelError):
    """The call is worth another try, after `retry_after` seconds if the service named a time."""

    def __init__(self, reason: str, retry_after: float | None = None, *, in_doubt: bool = False) -> None:
        super().__init__(reason)
        self.retry_after = retry_after
        self.in_doubt = in_doubt  # the service may have taken the message


class ChannelContended(ChannelUnavailable):
    """Another program listens with the same token. Sending works, and listening is tried again later."""


class ChannelInbox(Protocol):
    """The engine, as a listening client sees it."""

    async def handle_text(self, incoming: IncomingText) -> None:
        """Returns once the service may forget the text. Raises `ChannelUnavailable` if it is not stored."""

    async def handle_press(self, press: ButtonPress) -> None:
        """Returns once the service may forget the press."""

    async def load_cursor(self, key: str) -> Any:
        """Returns what was saved under this key, or None if nothing was or another engine listened since."""

    async def save_cursor(self, cursor: Mapping[str, object]) -> None:
        """Stores how far the client has read. `IncomingText.cursor` does the same along with a text."""

    def report_connected(self, detail: str = "") -> None:
        """Marks the channel as up. `detail` is the bot's name."""

    def report_unknown_user(self, id: str, name: str) -> None:
        """Warns that someone who is not allowed has written."""


class ChannelClient(ABC):
    """Talks to one service. The engine does the queueing, pacing, retrying and reporting of health."""

    @abstractmethod
    async def listen(self, inbox: ChannelInbox) -> None:
        """Hands the allowed users' texts and presses to the inbox until it is cancelled.

        It is called again after `ChannelUnavailable`. After a plain `ChannelError` the channel only sends.
        """

    @abstractmethod
    async def send(self, recipient: str, message: ChatMessage) -> str | None:
        """Sends the message, escaped and cut to fit, and returns its id if the service gives one."""

    async def edit(self, recipient: str, id: str, message: ChatMessage) -> None:
        """Replaces a message that was sent. It is called only if the service `has_edits`."""
        raise ChannelError("this service cannot edit a message")

    async def fingerprint(self, message: ChatMessage) -> Any:
        """Returns what `find_sent` will know the message by. This is stored, so it must hold no text."""
        return None

    async def find_sent(self, recipient: str, fingerprint: Any) -> str | None:
        """Returns the message's id if it was sent, else None. Raises `ChannelError` if it cannot tell."""
        raise ChannelError("this service cannot be searched")

    async def close(self) -> None:  # noqa: B027 (most clients keep nothing open)
        """Closes the connections that the client keeps open."""


def silence_loggers(*names: str) -> None:
    """Keeps a library's loggers out of our log, because they print URLs that hold the token."""
    for name in names:
        logger = logging.getLogger(name)
        logger.propagate = False
        logger.handlers = [logging.NullHandler()]
