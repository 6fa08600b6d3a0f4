"""Reads a host's output as lines, no faster than the engine and its clients can afford."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from typing import NamedTuple

from agentwire_tui.features.hosts.hub.link.process import CHUNK_BYTES
from agentwire_tui.protocol.link import LONGEST_LINK_MESSAGE
from agentwire_tui.protocol.server import MOST_UNREAD

_WORK_SECONDS = 0.002  # after this long on one host's output, it rests as long, and all else gets its turn
_FLOOD_BYTES_A_SECOND = 256 << 10
_WAIT_ABOVE = MOST_UNREAD // 8
_WAIT_SECONDS = 0.02
_HEAD_BYTES = 200


class Line(NamedTuple):
    data: bytes
    is_whole: bool = True  # else it is too long, and `data` is its start


class LinkLines:
    def __init__(self, output: asyncio.StreamReader, unread_by_clients: Callable[[float], int]) -> None:
        """`unread_by_clients` takes the seconds just waited for them, and returns the slowest's bytes."""
        self._output, self._unread_by_clients = output, unread_by_clients
        self.bytes_read = 0
        self.last_heard = time.time()
        self._was_heard = False
        self._worked = 0.0
        self._burst, self._burst_began = 0, 0.0

    def take_sign_of_life(self) -> bool:
        """Returns whether any byte has come since the last call, or has been left to wait."""
        was_heard, self._was_heard = self._was_heard, False
        return was_heard

    async def read(self) -> AsyncIterator[Line]:
        """Yields each line that is not empty. The time that the caller takes for it counts as this host's."""
        rest, is_skipping = bytearray(), False
        while chunk := await self._output.read(CHUNK_BYTES):
            self.bytes_read += len(chunk)
            self.last_heard, self._was_heard = time.time(), True
            await self._wait_for_clients(len(chunk))
            began = time.thread_time()
            for index, part in enumerate(chunk.split(b"\n")):
                if index:
                    if rest:
                        yield Line(bytes(rest))
                    rest, is_skipping = bytearray(), False
                    began = await self._rest_if_due(began)
                if not is_skipping:
                    rest += part
                if len(rest) > LONGEST_LINK_MESSAGE:
                    yield Line(bytes(rest[:_HEAD_BYTES]), is_whole=False)
                    rest, is_skipping = bytearray(), True
            await self._rest_if_due(began)

    async def _rest_if_due(self, began: float) -> float:
        """Counts the work since `began`, and returns when the next work begins."""
        self._worked += time.thread_time() - began
        if self._worked > _WORK_SECONDS:
            await asyncio.sleep(min(self._worked, 1))
            self._worked, self._was_heard = 0.0, True
        return time.thread_time()

    async def _wait_for_clients(self, size: int) -> None:
        """Holds a flood to the pace of the clients that read, so that none is cut off. Others never wait."""
        if time.monotonic() - self._burst_began > 1:
            self._burst, self._burst_began = 0, time.monotonic()
        self._burst += size
        waited = 0.0
        while self._burst > _FLOOD_BYTES_A_SECOND and self._unread_by_clients(waited) > _WAIT_ABOVE:
            await asyncio.sleep(waited := _WAIT_SECONDS)
            self._was_heard, self._burst_began = True, time.monotonic()
