"""The blocking client, for commands. It imports little, so that they start fast."""

from __future__ import annotations

import json
import select
import socket
import sys
from collections.abc import Iterator

from agentwire_tui.protocol.control import GetStatus
from agentwire_tui.protocol.wire import EngineLeft, EngineUnavailable, Json, encode, unwrap

TYPE_CHECKING = False  # see request.py
if TYPE_CHECKING:
    from agentwire_tui.protocol.request import ReplyT, Request

PATIENCE_SECONDS = 15.0


class Client:
    """One connection, with one request at a time."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._lines = connection.makefile("rb")

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._lines.close()
        self._connection.close()

    def call(self, request: Request[ReplyT]) -> ReplyT:
        """Sends a request and returns its reply. Raises `Refused` or `EngineUnavailable`."""
        return self._exchange(request.to_wire())  # type: ignore[return-value]

    def send(self, request: Request[ReplyT]) -> None:
        """Sends a request whose reply may come after events, and is to be read from `event_lines`."""
        try:
            self._connection.sendall(encode(request.to_wire()))
        except OSError:
            raise EngineLeft("the engine stopped before it answered") from None

    def _exchange(self, request: Json) -> Json:
        """Sends a request and reads its reply. With no timeout set, it waits while the engine shows signs of
        life.
        """
        try:
            self._connection.sendall(encode(request))
            if self._connection.gettimeout() is None:
                self._await_reply(is_quick=request["request"] == GetStatus.wire_name)
            line = self._lines.readline()
        except TimeoutError:
            raise no_answer(self._connection) from None
        except ConnectionError:
            line = b""
        except OSError as error:
            raise EngineUnavailable(f"the engine did not answer: {error}") from error
        if not line.endswith(b"\n"):
            raise EngineLeft("the engine stopped before it answered")
        return unwrap(json.loads(line))

    def event_lines(self) -> Iterator[bytes]:
        """Yields each event after a `subscribe`, as it was sent, until the engine closes the connection."""
        try:
            yield from (line for line in self._lines if line.endswith(b"\n"))
        except ConnectionResetError:
            return

    def next_line(self, seconds: float) -> bytes | None:
        """Returns the next event as it was sent, or None if none comes in time. Raises `EngineLeft`."""
        timeout, line = self._connection.gettimeout(), b""
        try:
            self._connection.setblocking(False)
            has_come = self._lines.peek(1)  # it may be in the buffer, where `poll` does not see it
            self._connection.settimeout(timeout)
            if not (has_come or self._is_readable_within(seconds)):
                return None
            line = self._lines.readline()
        except ConnectionError:
            pass
        if not line.endswith(b"\n"):
            raise EngineLeft("the engine has gone")
        return line

    def _is_readable_within(self, seconds: float) -> bool:
        readable = select.poll()
        readable.register(self._connection, select.POLLIN)
        return bool(readable.poll(max(0, seconds) * 1000))

    def _await_reply(self, is_quick: bool) -> None:
        while not self._is_readable_within(PATIENCE_SECONDS):
            if is_quick:
                raise TimeoutError
            with socket.socket(socket.AF_UNIX) as other:
                other.settimeout(PATIENCE_SECONDS)
                # An engine that is leaving no longer listens, and still answers.
                if not other.connect_ex(self._connection.getpeername()):
                    with Client(other) as client:
                        client.call(GetStatus())


def no_answer(connection: socket.socket) -> EngineUnavailable:
    """Returns the error for an engine that is silent, with advice on what to do."""
    advice = "it is stuck or suspended"
    if sys.platform == "linux":
        pid = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED)
        advice = f"if it is suspended, `kill -CONT {pid}` resumes it; `kill -KILL {pid}` lets a new one start"
    return EngineUnavailable(f"the engine did not answer: {advice}")
