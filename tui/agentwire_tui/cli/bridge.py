"""`bridge`: the far end of a hub's link. It joins its standard input and output to the engine's socket."""

import contextlib
import os
import shutil
import socket
import threading
from argparse import Namespace

from agentwire_tui.base.paths import EnginePaths, path_to_find_tmux
from agentwire_tui.cli import DONE, FAILED
from agentwire_tui.protocol.launch import connect_or_start
from agentwire_tui.protocol.wire import EngineUnavailable, encode

_CHUNK_BYTES = 1 << 16


def run(paths: EnginePaths, arguments: Namespace) -> int:
    try:
        if not shutil.which("tmux", path=path_to_find_tmux()):
            raise EngineUnavailable("tmux is not installed there")
        engine = connect_or_start(paths)
    except (EngineUnavailable, OSError) as error:
        _greet(error=str(error))
        return FAILED
    _greet()
    threading.Thread(target=_pass_requests, args=(engine,), daemon=True).start()
    with contextlib.suppress(ConnectionError):
        while data := engine.recv(_CHUNK_BYTES):
            _write(data)
    return DONE


def _greet(**fields: str) -> None:
    _write(b"\n" + encode({"type": "bridge", **fields}))  # a shell's banner may have left its line open


def _pass_requests(engine: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := os.read(0, _CHUNK_BYTES):
            engine.sendall(data)
    with contextlib.suppress(OSError):
        engine.shutdown(socket.SHUT_RDWR)


def _write(data: bytes) -> None:
    while data:
        data = data[os.write(1, data) :]
