"""One connection to a host: the `ssh` or `bridge` process, its lines, and the requests that await a reply."""

import asyncio
import contextlib
import itertools
import json
import os
import signal
import time
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator, Callable

from agentwire_tui.base.errors import Refused
from agentwire_tui.features.hosts.bridge_command import HostCommand
from agentwire_tui.protocol.link import LONGEST_LINK_MESSAGE
from agentwire_tui.protocol.wire import LONGEST_REQUEST, Json, encode
from agentwire_tui.text.controls import one_line

_MOST_OPEN_REQUESTS = 256
_CHUNK_BYTES = 1 << 16
_KEPT_ERROR_BYTES = 4096
_LONGEST_ERROR = 2000
_WORK_SECONDS = 0.002  # after this long on one host's messages, it rests, and everything else gets its turn


class LinkFailed(Exception):
    """The link could not be opened, or has ended. The text is the cause, for the user."""


class NotSent(Refused):
    """A request has not left this machine, so it has had no effect."""


class ReplyLost(Refused):
    """The link ended before a request's reply came, so it may or may not have been carried out."""


class Link:
    """Passes requests to one process, and takes whatever that prints as data."""

    def __init__(self, host: str, process: Process, refuse: Callable[[str], None]) -> None:
        """`refuse` is told what was wrong with each line that is dropped."""
        self._host, self._process, self._refuse = host, process, refuse
        self.last_heard = time.time()
        self._lines = self._read_lines()
        self._references = itertools.count()
        self._waiting: dict[str, asyncio.Future[Json]] = {}
        self._errors = asyncio.create_task(self._read_errors())
        self._is_closed = False

    @classmethod
    async def start(cls, host: str, command: HostCommand, refuse: Callable[[str], None]) -> "Link":
        try:
            process = await asyncio.create_subprocess_exec(
                *command.arguments,
                executable=command.program,
                env=command.environment,
                stdin=PIPE,
                stdout=PIPE,
                stderr=PIPE,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise LinkFailed(f"{command.program} could not be run: {error}") from None
        return cls(host, process, refuse)

    async def await_greeting(self) -> None:
        """Skips what the login shell prints, up to the bridge's first line. Raises `LinkFailed`."""
        async for line in self._lines:
            if (message := _parse(line)) and message["type"] == "bridge":
                if "error" in message:
                    raise LinkFailed(one_line(str(message["error"]), _LONGEST_ERROR))
                return
        raise LinkFailed(await self._cause_of_end())

    async def listen(self, on_message: Callable[[Json], None]) -> None:
        """Passes on replies and other messages until the link ends, and then raises `LinkFailed`."""
        async for line in self._lines:
            if (message := _parse(line)) is None:
                self._refuse("a line that is no event and no reply")
            elif message["type"] != "reply":
                on_message(message)
            elif (reply := self._waiting.pop(str(message.get("ref")), None)) and not reply.done():
                reply.set_result(message)
                await asyncio.sleep(0)  # so that its client gets the reply before the events after it
        raise LinkFailed(await self._cause_of_end())

    async def exchange(self, request: Json) -> Json:
        """Sends a request and returns its unchecked reply. Raises `NotSent`, `ReplyLost` or `Refused`."""
        reference = str(next(self._references))
        line = encode({**request, "ref": reference})
        assert self._process.stdin
        if self._is_closed or self._process.stdin.is_closing():
            raise NotSent(f"the link to {self._host} is down")
        if len(self._waiting) >= _MOST_OPEN_REQUESTS:
            raise NotSent(f"{self._host} has yet to answer {_MOST_OPEN_REQUESTS} requests")
        if len(line) > LONGEST_REQUEST:
            raise Refused("a request may be at most 1 MiB")
        self._waiting[reference] = asyncio.get_running_loop().create_future()
        self._process.stdin.write(line)
        reply = await self._waiting[reference]
        if reply.get("ok") is not True:
            raise Refused(f"{self._host}: {one_line(str(reply.get('error')), _LONGEST_ERROR)}")
        return reply

    async def close(self) -> None:
        """Ends the process, so that nothing which it still holds is passed on later."""
        self._is_closed = True
        for waiting in self._waiting.values():
            if not waiting.done():
                cause = (
                    f"the link to {self._host} ended before its reply, so this may or may not have been done"
                )
                waiting.set_exception(ReplyLost(cause))
        if self._process.returncode is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._errors.cancel()
        with contextlib.suppress(TimeoutError):  # a shared connection's master may hold the pipes
            await asyncio.wait_for(self._process.wait(), 1)

    async def _read_lines(self) -> AsyncIterator[bytes]:
        """Yields each line that is not too long, and rests for as long as the lines have taken."""
        assert self._process.stdout
        rest, is_skipping, worked = bytearray(), False, 0.0
        while chunk := await self._process.stdout.read(_CHUNK_BYTES):
            self.last_heard = time.time()
            *ends, last = chunk.split(b"\n")
            for end in ends:
                line, began = bytes(rest) + end, time.thread_time()
                if line and not is_skipping:
                    yield line
                rest, is_skipping = bytearray(), False
                if (worked := worked + time.thread_time() - began) > _WORK_SECONDS:
                    await asyncio.sleep(min(worked, 1))
                    worked = 0.0
            if not is_skipping:
                rest += last
            if len(rest) > LONGEST_LINK_MESSAGE:
                self._refuse(f"a message of over {LONGEST_LINK_MESSAGE >> 20} MiB")
                rest, is_skipping = bytearray(), True

    async def _read_errors(self) -> str:
        assert self._process.stderr
        kept = b""
        while chunk := await self._process.stderr.read(_CHUNK_BYTES):
            kept = (kept + chunk)[-_KEPT_ERROR_BYTES:]
        return kept.decode(errors="replace")

    async def _cause_of_end(self) -> str:
        await asyncio.wait([self._errors], timeout=1)
        errors = self._errors.result() if self._errors.done() else ""
        return one_line(errors.strip().rpartition("\n")[2], _LONGEST_ERROR) or "the connection has ended"


def _parse(line: bytes) -> Json | None:
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return message if isinstance(message, dict) and isinstance(message.get("type"), str) else None
