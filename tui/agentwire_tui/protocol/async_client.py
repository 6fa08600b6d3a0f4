"""The asyncio client, for the dashboard: requests and events share one connection."""

import asyncio
import itertools
import json
import socket
from collections.abc import Callable
from typing import cast

from agentwire_tui.protocol.events import Event
from agentwire_tui.protocol.request import ReplyT, Request
from agentwire_tui.protocol.wire import EngineUnavailable, Json, encode, unwrap

LONGEST_MESSAGE = 1 << 26


class AsyncClient:
    """One connection, on which any number of requests may wait for their replies."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        self._references = itertools.count()
        self._waiting: dict[int, asyncio.Future[Json]] = {}

    @classmethod
    async def open(cls, connection: socket.socket) -> "AsyncClient":
        return cls(*await asyncio.open_unix_connection(sock=connection, limit=LONGEST_MESSAGE))

    async def call(self, request: Request[ReplyT]) -> ReplyT:
        """Sends a request and returns its reply, which `listen` must be running to receive.

        Raises `Refused` or `EngineUnavailable`.
        """
        return cast(ReplyT, await self._exchange(request.to_wire()))

    async def _exchange(self, request: Json) -> Json:
        if self._writer.is_closing():
            raise EngineUnavailable("the engine has stopped")
        reference = next(self._references)
        reply = self._waiting[reference] = asyncio.get_running_loop().create_future()
        self._writer.write(encode({**request, "ref": reference}))
        try:
            return unwrap(await reply)
        finally:
            del self._waiting[reference]

    async def listen(self, on_event: Callable[[Event], None]) -> None:
        """Passes on events and replies until the connection closes."""
        try:
            while (line := await self._reader.readline()).endswith(b"\n"):
                message = json.loads(line)
                if message["type"] != "reply":
                    on_event(message)
                elif (reply := self._waiting.get(message["ref"])) and not reply.done():
                    reply.set_result(message)
        except ConnectionError:
            pass
        finally:
            self._writer.close()
            for reply in self._waiting.values():
                if not reply.done():
                    reply.set_exception(EngineUnavailable("the engine stopped before it answered"))
