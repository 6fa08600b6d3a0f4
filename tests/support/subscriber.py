"""A dashboard's connection to the engine, on which a test reads events and sends requests freely."""

import contextlib
import itertools
import json
import socket
from types import SimpleNamespace

from agentwire_tui.protocol.engine_lock import is_locked
from agentwire_tui.protocol.launch import connect_or_start
from tests.support.forked_engine import can_fork, fork_engine
from tests.support.product import Watch
from tests.support.waiting import wait_for


class Subscriber(Watch):
    def __init__(self, product, *first_requests):
        """It subscribes, unless other requests are given that bring `ready`."""
        with getattr(product, "as_there", contextlib.nullcontext)():
            if can_fork() and not is_locked(product.paths.lock):
                engine = fork_engine(product.paths)
                wait_for(lambda: product.is_listening() or not engine.is_alive(), timeout=60)
            self._connection, self._references = connect_or_start(product.paths), itertools.count()
        for name, fields in first_requests or [("subscribe", {"dashboard": True})]:
            self.send(name, **fields)
        super().__init__(SimpleNamespace(stdout=self._connection.makefile("rb")), product.tmux)

    def send(self, name, /, **fields):
        """Sends a request, and returns its `ref`."""
        reference = next(self._references)
        self._connection.sendall(json.dumps({"request": name, "ref": reference, **fields}).encode() + b"\n")
        return reference

    def ask(self, name, /, **fields):
        """Returns the reply, which may be a refusal."""
        return self.wait("reply", ref=self.send(name, **fields), timeout=60)

    def warnings(self, host):
        return [warning["message"] for warning in self.of("warning", host=host)]

    def close(self):
        with contextlib.suppress(OSError):
            self._connection.shutdown(socket.SHUT_RDWR)
        self._connection.close()

    def _read(self):
        with contextlib.suppress(ConnectionError):
            super()._read()
