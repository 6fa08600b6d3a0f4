"""The command line. Each command is a module with `run(places, arguments) -> int`, imported lazily."""

import argparse
import importlib
import sys

from agentwire_tui.cli import grammar
from agentwire_tui.paths import Places, find_tmux_socket
from agentwire_tui.protocol.wire import BadConfig, EngineUnavailable, Refused

DONE, FAILED, BAD_USAGE = 0, 1, 2


def main() -> int:
    return _run(grammar.parse(sys.argv[1:]))


def main_as_relay_pty() -> int:
    """`agentwire-pty`, which is `wrap` with nothing before its flags."""
    return _run(grammar.parse_as_relay_pty(sys.argv[1:]))


def _run(arguments: argparse.Namespace) -> int:
    places = Places(find_tmux_socket(arguments.socket_name, arguments.socket_path), arguments.config)
    command = importlib.import_module(f"agentwire_tui.cli.{arguments.command or 'dashboard'}")
    try:
        status: int = command.run(places, arguments)
    except BrokenPipeError:
        sys.stdout = None  # or Python complains again as it exits
        return DONE
    except (Refused, EngineUnavailable, OSError) as error:
        complain(str(error))
        return BAD_USAGE if isinstance(error, BadConfig) else FAILED
    except KeyboardInterrupt:
        return DONE if arguments.command == "watch" else FAILED
    return status


def complain(message: str) -> None:
    print(f"agentwire-tui: {message}", file=sys.stderr)
