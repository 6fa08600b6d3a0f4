"""Prompts, plans and output on chat channels."""

import asyncio

from agentwire_tui.channels.channel import Channel, Post
from agentwire_tui.engine.part import Part


class Chat(Part):
    @property
    def channels(self) -> list[str]:
        """The names of those that are on."""
        return []

    def add(self, channel: Channel) -> None:
        """In place of the channel with the same name."""

    def remove(self, name: str) -> None:
        pass

    def post(self, post: Post, channel: str | None = None, to: str | None = None) -> asyncio.Future[bool]:
        """To every channel and recipient unless named. The result says whether anyone got it."""
        sent: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        sent.set_result(False)
        return sent

    def post_hit(self, text: str, channel: str | None, recording: str) -> None:
        """Warns if there is no such channel."""
