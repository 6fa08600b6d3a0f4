"""Connects the dashboard to the engine, and connects again for as long as the user wants an engine."""

import asyncio
import contextlib
import socket
import time
from collections.abc import Sequence
from typing import Protocol

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.paths import EnginePaths, own_pane
from agentwire_tui.protocol.async_client import AsyncClient
from agentwire_tui.protocol.client import PATIENCE_SECONDS, no_answer
from agentwire_tui.protocol.control import GetStatus, Subscribe, version_mismatch
from agentwire_tui.protocol.events import Event
from agentwire_tui.protocol.launch import connect_if_running, connect_or_start
from agentwire_tui.protocol.panes import ListHits
from agentwire_tui.protocol.request import ReplyT, Request
from agentwire_tui.protocol.turns import ListFeed
from agentwire_tui.protocol.wire import EngineUnavailable
from agentwire_tui.ui.state.dashboard_state import ConnectionStatus
from agentwire_tui.ui.state.feed import FeedRow

HISTORY = 2_000
LOOK_AGAIN_SECONDS = 1.0
# An engine that keeps dying this young is not started again unasked.
SHORT_LIFE_SECONDS = 10.0
MOST_SHORT_LIVES = 4


class EngineListener(Protocol):
    """What the client tells the dashboard."""

    def event_received(self, event: Event) -> None: ...
    def history_loaded(self, rows: Sequence[FeedRow]) -> None: ...
    def connection_ended(self, connection: ConnectionStatus, failure: str = "") -> None: ...


class EngineClient(Protocol):
    """The dashboard's only way to the engine. `call` raises `Refused` or `EngineUnavailable`."""

    async def run(self, listener: EngineListener) -> None: ...
    async def call(self, request: Request[ReplyT]) -> ReplyT: ...
    def start(self) -> None: ...


class ReconnectingClient:
    """Starts an engine when none runs, unless the user has stopped it or it keeps failing."""

    def __init__(self, paths: EnginePaths, keeps_engine: bool = False) -> None:
        """With `keeps_engine`, the engine stays after the dashboard has closed."""
        self._paths, self._keeps_engine = paths, keeps_engine
        self._client: AsyncClient | None = None
        self._may_start = asyncio.Event()
        self._may_start.set()

    def start(self) -> None:
        self._may_start.set()

    async def call(self, request: Request[ReplyT]) -> ReplyT:
        if self._client is None:
            raise EngineUnavailable("the engine is not running")
        return await self._client.call(request)

    async def run(self, listener: EngineListener) -> None:
        short_lives = 0
        while True:
            try:
                connection = await self._connect()
                began = time.monotonic()
                await self._listen(connection, listener)
                short_lives = short_lives + 1 if time.monotonic() - began < SHORT_LIFE_SECONDS else 0
                if not self._may_start.is_set():
                    short_lives = 0
                    listener.connection_ended("stopped")
                elif short_lives >= MOST_SHORT_LIVES:
                    raise EngineUnavailable(f"the engine keeps stopping; its log is {self._paths.log}")
                else:
                    listener.connection_ended("lost")
            except (EngineUnavailable, Refused, OSError) as error:
                short_lives = 0
                self._may_start.clear()
                listener.connection_ended("failed", str(error))

    async def _connect(self) -> socket.socket:
        """Returns a connection. While it may not start an engine, it waits for one that something else
        starts.
        """
        while not self._may_start.is_set():
            try:
                await asyncio.wait_for(self._may_start.wait(), LOOK_AGAIN_SECONDS)
            except TimeoutError:
                if connection := await asyncio.to_thread(connect_if_running, self._paths):
                    return connection
        return await asyncio.to_thread(connect_or_start, self._paths)

    async def _listen(self, connection: socket.socket, listener: EngineListener) -> None:
        def receive(event: Event) -> None:
            if event["type"] == "stopping":
                self._may_start.clear()
            elif event["type"] == "ready":
                self._may_start.set()
            listener.event_received(event)

        client = self._client = await AsyncClient.open(connection)
        listening = asyncio.create_task(client.listen(receive))
        try:
            await _check_engine(client, connection)
            with contextlib.suppress(EngineUnavailable):
                pane = own_pane(self._paths)
                await client.call(Subscribe(dashboard=True, pane=pane, stay=self._keeps_engine))
                with contextlib.suppress(Refused):  # a store that cannot be read has sent its warning
                    entries = (await client.call(ListFeed()))["entries"]
                    hits = (await client.call(ListHits(limit=HISTORY)))["hits"]
                    listener.history_loaded([*entries, *hits])
            await listening
        finally:
            self._client = None
            listening.cancel()


async def _check_engine(client: AsyncClient, connection: socket.socket) -> None:
    """Raises `EngineUnavailable` for an engine that is suspended, or of a release whose events we might
    misread.
    """
    try:
        status = await asyncio.wait_for(client.call(GetStatus()), PATIENCE_SECONDS)
    except TimeoutError:
        raise no_answer(connection) from None
    except EngineUnavailable:
        return  # it has just left, which `run` deals with
    if notice := version_mismatch(status):
        raise EngineUnavailable(notice)
