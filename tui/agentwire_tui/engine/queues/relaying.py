"""Queues a wrapped agent's `->relay:Name` message for the agent of that name."""

import asyncio
import contextlib

from agentwire_tui.delivery.message import Message, Rejected, checked_text
from agentwire_tui.engine.panes.fleet import Fleet
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.engine.queues.post import Post
from agentwire_tui.protocol.wire import Refused
from agentwire_tui.protocol.wrapped import relay_heading


class Relaying:
    def __init__(self, post: Post, fleet: Fleet) -> None:
        self._post, self._fleet = post, fleet
        self._in_order = asyncio.Lock()
        self._tasks: set[asyncio.Task[None]] = set()

    def route(self, sender: WatchedPane, to: str, body: str) -> None:
        task = asyncio.create_task(self._queue(sender, sender.wrap_name or sender.listed.label, to, body))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def close(self) -> None:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*self._tasks), 1)

    async def _queue(self, sender: WatchedPane, name: str, to: str, body: str) -> None:
        async with self._in_order:
            try:
                await self._fleet.refresh()
                target = self._fleet.addressed_by(to)
                if target is sender:
                    raise Rejected("that is its own name")
                message = Message("", source=f"relay:{name}")
                message.text = checked_text(f"{relay_heading(name, message.id)}: {body}")
                await self._post.address(message, target)
                if message.agent is None:
                    raise Rejected(f"{target.listed.label} shows no agent, and might run the text")
                await self._post.accept(message, target)
            except (Rejected, Refused, OSError) as error:
                sender.output.warn(f"wrote to {to}, but that was not routed: {error}")
