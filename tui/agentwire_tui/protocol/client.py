"""The blocking client, for commands. It imports little, so that they start fast."""

import json
import socket
from collections.abc import Iterator

from agentwire_tui.protocol.wire import EngineUnavailable, Json, encode, unwrap


class Client:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._lines = connection.makefile("rb")

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self._lines.close()
        self._connection.close()

    def request(self, request: str, **fields: object) -> Json:
        try:
            self._connection.sendall(encode({"request": request, **fields}))
            line = self._lines.readline()
        except OSError as error:
            raise EngineUnavailable(f"the engine did not answer: {error}") from error
        if not line.endswith(b"\n"):
            raise EngineUnavailable("the engine stopped before it answered")
        return unwrap(json.loads(line))

    def event_lines(self) -> Iterator[bytes]:
        """Each event after a `subscribe`, as it was sent, until the engine closes the connection."""
        try:
            yield from (line for line in self._lines if line.endswith(b"\n"))
        except ConnectionResetError:
            return
