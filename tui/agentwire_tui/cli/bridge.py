"""`bridge`: the far end of a hub's link. It joins its standard input and output to the engine's socket."""

import contextlib
import os
import shutil
import socket
import threading
from argparse import Namespace

from agentwire_tui import __version__
from agentwire_tui.base.errors import Refused
from agentwire_tui.base.paths import EnginePaths, ask_tmux, path_to_find_tmux
from agentwire_tui.cli import DONE, FAILED
from agentwire_tui.protocol.client import Client
from agentwire_tui.protocol.control import GetStatus
from agentwire_tui.protocol.launch import connect_or_start, connect_unless_off
from agentwire_tui.protocol.link_chat import STARTED_FOR_HUB
from agentwire_tui.protocol.wire import BadConfig, EngineLeft, EngineUnavailable, Json, encode

_CHUNK_BYTES = 1 << 16
_OF_AN_SSH_SESSION = ("SSH_CONNECTION", "SSH_CLIENT", "SSH_TTY", "SSH_AUTH_SOCK", "SSH_ORIGINAL_COMMAND")


def run(paths: EnginePaths, arguments: Namespace) -> int:
    if "SSH_CONNECTION" in os.environ:  # the engine outlives this session, and must not use its agent
        for name in _OF_AN_SSH_SESSION:
            os.environ.pop(name, None)
    if not shutil.which("tmux", path=path_to_find_tmux()):
        _greet(error="tmux is not installed there", cause="no tmux")
        return FAILED
    try:
        if arguments.check:
            _greet(**_look_around(paths))
            return DONE
        os.environ[STARTED_FOR_HUB] = "1"
        engine = connect_or_start(paths)
    except (EngineUnavailable, Refused, OSError) as error:
        from agentwire_tui.text.redact.lines import redact  # slow to import

        _greet(error=redact(str(error)), cause="far config" if isinstance(error, BadConfig) else "other")
        return FAILED
    _greet()
    threading.Thread(target=_pass_requests, args=(engine,), daemon=True).start()
    with contextlib.suppress(ConnectionError):
        while data := engine.recv(_CHUNK_BYTES):
            _write(data)
    return DONE


def _look_around(paths: EnginePaths) -> Json:
    """Returns what `doctor` says of a host, and starts nothing. Raises `BadConfig` as a new engine would."""
    engine_version = None
    if connection := connect_unless_off(paths):
        with Client(connection) as client, contextlib.suppress(EngineLeft):
            engine_version = client.call(GetStatus())["version"]
    if engine_version is None:
        from agentwire_tui.config.load import load_config  # slow to import

        config = load_config(paths.config, must_exist=paths.config_was_named)
        if fatal := [str(problem) for problem in config.problems if problem.fatal]:
            raise BadConfig("\n".join(fatal))
    panes = ask_tmux(paths.tmux_socket, "list-panes", "-a", "-F", "#{pane_id}").split()
    return {"version": __version__, "engine_version": engine_version, "panes": len(set(panes))}


def _greet(**fields: object) -> None:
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
