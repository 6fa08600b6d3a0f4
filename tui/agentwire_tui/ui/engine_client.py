"""The dashboard's connection to the engine, kept up for as long as the user wants one."""

import asyncio
import contextlib
import socket
import time
from typing import Protocol

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.paths import EnginePaths, own_pane
from agentwire_tui.protocol.async_client import AsyncClient
from agentwire_tui.protocol.client import PATIENCE_SECONDS, no_answer
from agentwire_tui.protocol.events import Event, Hit
from agentwire_tui.protocol.greeting import other_release
from agentwire_tui.protocol.launch import connect_if_running, connect_or_start
from agentwire_tui.protocol.wire import EngineUnavailable, Json
from agentwire_tui.ui.state.dashboard_state import ConnectionStatus

HISTORY = 2_000
LOOK_AGAIN_SECONDS = 1.0
# An engine that keeps dying this young is not started again unasked.
SHORT_LIFE_SECONDS = 10.0
MOST_SHORT_LIVES = 4


class EngineListener(Protocol):
    def event_received(self, event: Event) -> None: ...
    def history_loaded(self, hits: list[Hit]) -> None: ...
    def connection_ended(self, connection: ConnectionStatus, failure: str = "") -> None: ...


class EngineClient(Protocol):
    async def run(self, listener: EngineListener) -> None: ...
    async def request(self, request: str, **fields: object) -> Json: ...
    def start(self) -> None: ...


class ReconnectingClient:
    def __init__(self, paths: EnginePaths) -> None:
        self._paths = paths
        self._client: AsyncClient | None = None
        self._may_start = asyncio.Event()
        self._may_start.set()

    def start(self) -> None:
        self._may_start.set()

    async def request(self, request: str, **fields: object) -> Json:
        if self._client is None:
            raise EngineUnavailable("the engine is not running")
        return await self._client.request(request, **fields)

    async def run(self, listener: EngineListener) -> None:
        short_lives = 0
        while True:
            try:
                connection = await self._connect()
                began = time.monotonic()
                await self._converse(connection, listener)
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
        """While it may not start an engine, it still joins one that something else has started."""
        while not self._may_start.is_set():
            try:
                await asyncio.wait_for(self._may_start.wait(), LOOK_AGAIN_SECONDS)
            except TimeoutError:
                if connection := await asyncio.to_thread(connect_if_running, self._paths):
                    return connection
        return await asyncio.to_thread(connect_or_start, self._paths)

    async def _converse(self, connection: socket.socket, listener: EngineListener) -> None:
        def receive(event: Event) -> None:
            if event["type"] == "stopping":
                self._may_start.clear()
            elif event["type"] == "ready":
                self._may_start.set()
            listener.event_received(event)

        client = self._client = await AsyncClient.open(connection)
        listening = asyncio.create_task(client.listen(receive))
        try:
            await _greet(client, connection)
            with contextlib.suppress(EngineUnavailable):
                await client.request("subscribe", dashboard=True, pane=own_pane(self._paths))
                with contextlib.suppress(Refused):  # a store that cannot be read has sent its warning
                    listener.history_loaded((await client.request("hits", limit=HISTORY))["hits"])
            await listening
        finally:
            self._client = None
            listening.cancel()


async def _greet(client: AsyncClient, connection: socket.socket) -> None:
    """Raises for an engine that is suspended, or of a release whose events we might misread."""
    try:
        status = await asyncio.wait_for(client.request("status"), PATIENCE_SECONDS)
    except TimeoutError:
        raise no_answer(connection) from None
    except EngineUnavailable:
        return  # it has just left, which `run` deals with
    if notice := other_release(status):
        raise EngineUnavailable(notice)
