"""Queues a wrapped agent's `->relay:Name` message for the agent of that name."""

import asyncio

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.tasks import TaskSet
from agentwire_tui.delivery.message import Message, MessageRejected, checked_text
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.engine.panes.registry import PaneRegistry
from agentwire_tui.engine.queues.service import DeliveryService
from agentwire_tui.protocol.wrapped import relay_heading


class RelayRouter:
    """Routes what wrapped agents write to each other. A message that cannot be routed is a warning."""

    def __init__(self, delivery: DeliveryService, panes: PaneRegistry) -> None:
        self._delivery, self._panes = delivery, panes
        self._in_order = asyncio.Lock()
        self._tasks = TaskSet()
        panes.wrappers.relay_written.subscribe(self._route)

    def _route(self, sender: WatchedPane, to: str, body: str) -> None:
        self._tasks.spawn(self._queue(sender, sender.wrap_name or sender.listed.label, to, body))

    async def close(self) -> None:
        await self._tasks.close(grace_seconds=1)

    async def _queue(self, sender: WatchedPane, name: str, to: str, body: str) -> None:
        async with self._in_order:
            try:
                await self._panes.refresh()
                target = self._panes.addressed_by(to)
                if target is sender:
                    raise MessageRejected("that is its own name")
                message = Message("", source=f"relay:{name}")
                message.text = checked_text(f"{relay_heading(name, message.id)}: {body}")
                await self._delivery.address(message, target)
                if message.agent is None:
                    raise MessageRejected(f"{target.listed.mention} shows no agent, and might run the text")
                await self._delivery.accept(message, target)
            except (MessageRejected, Refused, OSError) as error:
                sender.output.warn(f"wrote to {to}, but that was not routed: {error}")
