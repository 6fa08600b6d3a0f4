"""The command line. Each command is a module with `run(paths, arguments) -> int`, imported on use."""

import argparse
import gc
import importlib
import io
import sys

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.paths import EnginePaths, find_tmux_socket, inherit_state_home
from agentwire_tui.cli import grammar
from agentwire_tui.protocol.wire import BadConfig, EngineUnavailable

DONE, FAILED, BAD_USAGE = 0, 1, 2
_OBJECTS_PER_COLLECTION = 10_000  # at Python's 700, each repaint of the dashboard brings several


def main() -> int:
    if sys.argv[1:2] == ["--complete"]:
        return int(importlib.import_module("agentwire_tui.cli.complete").run(sys.argv[2:]))
    return _run(grammar.parse_arguments(sys.argv[1:]))


def main_as_relay_pty() -> int:
    """Runs `agentwire-pty`, which is `wrap` with nothing before its flags."""
    return _run(grammar.parse_as_relay_pty(sys.argv[1:]))


def _run(arguments: argparse.Namespace) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the locale may lack a name's letters
    tmux_socket = find_tmux_socket(arguments.socket_name, arguments.socket_path)
    inherit_state_home(tmux_socket)
    paths = EnginePaths(tmux_socket, arguments.config)
    with importing():
        command = importlib.import_module(f"agentwire_tui.cli.{arguments.command or 'dashboard'}")
    try:
        status: int = command.run(paths, arguments)
    except BrokenPipeError:
        sys.stdout = None  # or Python complains again as it exits
        return DONE
    except (Refused, EngineUnavailable, OSError) as error:
        complain(str(error))
        return BAD_USAGE if isinstance(error, BadConfig) else FAILED
    except KeyboardInterrupt:
        return DONE if arguments.command == "watch" else FAILED
    return status


class importing:
    """Keeps the garbage collector off while modules are imported, and away from them afterwards."""

    def __enter__(self) -> None:
        gc.disable()

    def __exit__(self, *_: object) -> None:
        gc.freeze()
        gc.set_threshold(_OBJECTS_PER_COLLECTION)
        gc.enable()


def complain(message: str) -> None:
    print(f"agentwire-tui: {message}", file=sys.stderr)
