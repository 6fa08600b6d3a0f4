"""Sends a message that has a key once, even if a crash or a broken connection hides whether it went out."""

from dataclasses import replace
from typing import Any, TypedDict

from agentwire_tui.features.chat.channels.channel import Channel
from agentwire_tui.features.chat.channels.client import ChannelError, ChannelUnavailable
from agentwire_tui.features.chat.message import ChatMessage, digest
from agentwire_tui.store.stored_log import StoredLog

_MOST_REMEMBERED = 100
_MAY_REPEAT = "(This may be a repeat: an earlier try was cut off.)"


class _SendAttempt(TypedDict, total=False):
    """How far a message has got, as it is stored. It is empty if the service has surely not taken it."""

    mark: Any  # the message's fingerprint, while it is under way
    id: str | None  # once it is sent


class OnceSender:
    """Stores each attempt before it makes it, and searches the chat for one that was cut off."""

    def __init__(self, channel: Channel, stored: StoredLog) -> None:
        self._channel = channel
        self._stored = stored
        self._store_key = f"chat.once.{channel.name}"
        self._attempts: dict[str, _SendAttempt] = {}

    async def load(self) -> None:
        self._attempts = await self._stored.kept(self._store_key) or {}

    async def send(self, recipient: str, message: ChatMessage) -> str | None:
        """Returns the id of the message, whether it was sent now or earlier."""
        if not message.key:
            return await self._channel.send(recipient, message)
        key = digest(f"{recipient}/{message.key}")
        earlier = self._attempts.get(key, {})
        if "id" in earlier:
            return earlier["id"]
        id = None
        if earlier:
            try:
                id = await self._channel.find_sent(recipient, earlier["mark"])
            except ChannelUnavailable:
                raise
            except ChannelError:
                message = replace(message, footer=_MAY_REPEAT)
        if id is None:
            await self._record(key, {"mark": await self._channel.fingerprint(message)})
            try:
                id = await self._channel.send(recipient, message)
            except ChannelUnavailable as error:
                if not error.in_doubt:
                    await self._record(key, earlier)
                raise
        await self._record(key, {"id": id})
        return id

    async def _record(self, key: str, attempt: _SendAttempt) -> None:
        attempts = self._attempts | {key: attempt}
        self._attempts = dict(list(attempts.items())[-_MOST_REMEMBERED:])
        await self._stored.keep({self._store_key: self._attempts})
