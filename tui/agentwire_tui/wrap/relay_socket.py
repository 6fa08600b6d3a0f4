"""Serves relay-pty's socket: one JSON object a line. No client is ever waited for."""

import asyncio
import contextlib
import json
import logging
import os
import socket
from collections.abc import Awaitable, Callable
from pathlib import Path

from agentwire_tui.base.errors import Refused
from agentwire_tui.protocol.wire import LONGEST_REQUEST, Json, encode

MOST_CLIENTS = 128
MOST_UNREAD = 1 << 20
_CUT_OFF_SECONDS = 30.0
_CLOSE_SECONDS = 0.5

log = logging.getLogger(__name__)


class BoundSocket:
    """A listening socket and its file."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self.socket = socket.socket(socket.AF_UNIX)
        umask = os.umask(0o077)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            self.socket.bind(os.fspath(path))
            path.chmod(0o600)
            self.socket.listen(MOST_CLIENTS)
        except OSError as error:
            raise OSError(f"cannot listen on {path}: {error.strerror or error}") from None
        finally:
            os.umask(umask)
        self._file = path.stat()

    def remove(self) -> None:
        """Removes the file, unless a newer wrapper has taken the path."""
        with contextlib.suppress(OSError):
            if os.path.samestat(self._file, self.path.stat()):
                self.path.unlink()


class RelayClient:
    """One connected client."""

    def __init__(self, writer: asyncio.StreamWriter) -> None:
        self._writer = writer
        self._pending_results, self._requests_ended = 0, False
        self._may_send = True

    @property
    def is_closed(self) -> bool:
        return self._writer.is_closing()

    def send(self, message: Json) -> None:
        if self.is_closed:
            return
        # A write for each line, since simple clients parse each read as one object.
        self._writer.write(encode(message))
        if self._writer.transport.get_write_buffer_size() > MOST_UNREAD:
            log.warning("a client that was not reading has been cut off")
            self._writer.write(encode(error("cut off: more than 1 MiB of answers were left unread")))
            self._writer.close()
            asyncio.get_running_loop().call_later(_CUT_OFF_SECONDS, self._writer.transport.abort)

    def send_backpressure(self, pressure: Json) -> None:
        """Sends the queue's state, but only when it is news to this client."""
        if pressure["accept"] != self._may_send:
            self._may_send = pressure["accept"]
            self.send(pressure)

    def expect_results(self, results: int) -> None:
        """Counts the results that are still to be sent.

        A client that has closed its sending half still gets them.
        """
        self._pending_results += results
        if self._requests_ended and not self._pending_results:
            self._writer.close()

    def end_requests(self) -> None:
        self._requests_ended = True
        self.expect_results(0)

    async def close(self) -> None:
        self._writer.close()
        with contextlib.suppress(OSError):
            await asyncio.wait_for(self._writer.wait_closed(), _CLOSE_SECONDS)


def error(message: str) -> Json:
    return {"type": "error", "message": message}


class RelaySocket:
    """The server. `handle` raises `Refused` for a request that does not have the protocol's form."""

    def __init__(self, handle: Callable[[RelayClient, Json], Awaitable[None]]) -> None:
        self._handle = handle
        self._clients: set[RelayClient] = set()
        self._listener: asyncio.Server | None = None

    async def serve(self, bound: BoundSocket) -> None:
        self._listener = await asyncio.start_unix_server(
            self._serve_client, sock=bound.socket, limit=LONGEST_REQUEST, backlog=MOST_CLIENTS
        )

    def send_backpressure(self, pressure: Json) -> None:
        for client in self._clients:
            client.send_backpressure(pressure)

    async def close(self) -> None:
        if self._listener:
            self._listener.close()
        await asyncio.gather(*(client.close() for client in self._clients))

    async def _serve_client(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        client = RelayClient(writer)
        try:
            if len(self._clients) >= MOST_CLIENTS:
                client.send(error(f"at most {MOST_CLIENTS} clients can be connected"))
                return
            self._clients.add(client)
            while not client.is_closed and (line := await _next_line(reader, client)):
                if line.strip():
                    await self._answer(client, line)
                await asyncio.sleep(0)  # the other clients' turn
        except (OSError, asyncio.CancelledError):
            pass  # the client has gone, or we are leaving and Python 3.11 would log that as a fault
        finally:
            self._clients.discard(client)
            client.end_requests()

    async def _answer(self, client: RelayClient, line: bytes) -> None:
        try:
            await self._handle(client, _parse(line))
        except Refused as refusal:
            client.send(error(f"Invalid JSON: {refusal}"))


def _parse(line: bytes) -> Json:
    try:
        request = json.loads(line.decode())
    except (ValueError, RecursionError) as problem:
        raise Refused(str(problem)) from None
    if not isinstance(request, dict):
        raise Refused("a request must be an object")
    return request


async def _next_line(reader: asyncio.StreamReader, client: RelayClient) -> bytes:
    """Reads a line, which is empty at the end. A line over the limit is answered, and comes out blank."""
    too_long = False
    while True:
        try:
            line = await reader.readuntil(b"\n")
        except asyncio.IncompleteReadError as end:
            return b"" if too_long else end.partial
        except asyncio.LimitOverrunError as overrun:
            if not too_long:
                client.send(error("Invalid JSON: a request may be at most 1 MiB"))
            too_long = True
            await reader.readexactly(overrun.consumed)
        else:
            return b"\n" if too_long else line
