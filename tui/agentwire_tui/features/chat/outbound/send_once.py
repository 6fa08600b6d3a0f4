"""Sends a post that has a key once, also if a crash or a broken connection hides whether it went out."""

from dataclasses import replace
from typing import Any, TypedDict

from agentwire_tui.features.chat.channels.client import (
    Channel,
    ChannelError,
    ChannelUnavailable,
    ChatMessage,
    digest,
)
from agentwire_tui.store.stored_log import StoredLog

_MOST_REMEMBERED = 100
_MAY_REPEAT = "(This may be a repeat: an earlier try was cut off.)"


class Try(TypedDict, total=False):
    mark: Any  # while it is under way
    id: str | None  # once it is sent


class Once:
    def __init__(self, channel: Channel, shelf: StoredLog) -> None:
        self._channel, self._shelf, self._key = channel, shelf, f"chat.once.{channel.name}"
        self._tries: dict[str, Try] = {}

    async def load(self) -> None:
        self._tries = await self._shelf.kept(self._key) or {}

    async def send(self, recipient: str, post: ChatMessage) -> str | None:
        if not post.key:
            return await self._channel.send(recipient, post)
        name = digest(f"{recipient}/{post.key}")
        if "id" in (earlier := self._tries.get(name, {})):
            return earlier["id"]
        try:
            id = await self._channel.find(recipient, earlier["mark"]) if earlier else None
        except ChannelUnavailable:
            raise
        except ChannelError:
            id, post = None, replace(post, footer=_MAY_REPEAT)
        if id is None:
            await self._note(name, {"mark": await self._channel.mark(post)})
            try:
                id = await self._channel.send(recipient, post)
            except ChannelUnavailable as error:
                if not error.in_doubt:
                    await self._note(name, earlier)
                raise
        await self._note(name, {"id": id})
        return id

    async def _note(self, name: str, latest: Try) -> None:
        self._tries = dict([*(self._tries | {name: latest}).items()][-_MOST_REMEMBERED:])
        await self._shelf.keep({self._key: self._tries})
