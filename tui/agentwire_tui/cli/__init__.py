"""The command line. Each command is a module with `run(places, arguments) -> int`, imported lazily."""

import argparse
import importlib
import sys
from pathlib import Path

from agentwire_tui import __version__
from agentwire_tui.paths import Places, find_tmux_socket
from agentwire_tui.protocol.wire import BadConfig, EngineUnavailable, Refused

DONE, FAILED, BAD_USAGE = 0, 1, 2
TARGET_HELP = "a pane id (%%3), session:window.pane, or a session name"


def main() -> int:
    arguments = _parser().parse_args()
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


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="agentwire-tui",
        description="Watch every tmux pane, list trigger hits live, and answer coding agents in place. "
        "With no command, opens the dashboard.",
    )
    parser.add_argument("--version", action="version", version=f"agentwire-tui {__version__}")
    server = parser.add_mutually_exclusive_group()
    server.add_argument("-L", dest="socket_name", metavar="NAME", help="the tmux server's socket name")
    server.add_argument("-S", dest="socket_path", metavar="PATH", help="the tmux server's socket path")
    parser.add_argument("--config", type=Path, metavar="FILE", help="default: ~/.agentwire/config.yaml")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def add(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary)

    add("demo", "open the dashboard on a private tmux server with scripted panes")
    add("watch", "print events as JSON lines")
    add("panes", "list the watched panes").add_argument(
        "--json", action="store_true", help="one object a line"
    )
    add("prompts", "list open prompts").add_argument("--json", action="store_true", help="one object a line")
    answer = add("answer", "answer the prompt that a pane shows")
    answer.add_argument("target", metavar="TARGET", help=TARGET_HELP)
    answer.add_argument("choices", metavar="CHOICE", nargs="*", help="an option's number or label")
    answer.add_argument("--text", help="a free-text answer")
    answer.add_argument("--id", help="refuse unless this prompt is still the one showing")
    add("status", "print one short line for tmux's status bar")
    add("forget", "erase recordings and hits").add_argument(
        "target", metavar="TARGET", nargs="?", help=TARGET_HELP
    )
    add("check", "validate the config, rooms and profiles")
    add("doctor", "diagnose tmux, the engine, speech, sound and notifications")
    add("serve", "run the engine in the foreground").add_argument(
        "--on-demand", action="store_true", help=argparse.SUPPRESS
    )
    add("stop", "stop the engine")
    return parser
