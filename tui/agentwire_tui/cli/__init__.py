"""The command line. Each command is a module with `run(places, arguments) -> int`, imported lazily."""

import argparse
import importlib
import sys
from pathlib import Path

from agentwire_tui import __version__
from agentwire_tui.cli.wrap_flags import add_wrap_flags
from agentwire_tui.paths import Places, find_tmux_socket
from agentwire_tui.protocol.wire import BadConfig, EngineUnavailable, Refused

DONE, FAILED, BAD_USAGE = 0, 1, 2
TARGET_HELP = "a pane id (%%3), session:window.pane, a session name, or a wrap name"
_WRAP_SUMMARY = "run an agent in a PTY that takes messages on relay-pty's socket"


def main() -> int:
    return _run(_parser().parse_args())


def main_as_relay_pty() -> int:
    """`agentwire-pty`, which is `wrap` with nothing before its flags."""
    parser = argparse.ArgumentParser(prog="agentwire-pty", description=_WRAP_SUMMARY)
    parser.set_defaults(command="wrap", socket_name=None, socket_path=None, config=None)
    add_wrap_flags(parser)
    return _run(parser.parse_args())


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


def _add_send(send: argparse.ArgumentParser) -> None:
    send.add_argument("target", metavar="TARGET", help=TARGET_HELP)
    send.add_argument("text", metavar="TEXT", help="- reads stdin; put -- before a text that starts with -")
    send.add_argument("--priority", type=int, default=0, metavar="N", help="lower goes first (default: 0)")
    when = send.add_mutually_exclusive_group()
    for name, summary in (("now", "do not wait until it is idle"), ("interrupt", "stop the agent first")):
        when.add_argument(f"--{name}", dest="when", action="store_const", const=name, help=summary)
    send.add_argument("--force", action="store_true", help="pass holds that are only doubt, as for /compact")
    send.add_argument("--wait", action="store_true", help="exit 0 only once it is delivered")
    send.add_argument("--timeout", type=float, metavar="S", help="wait this long at most; it stays queued")


def _add_test(test: argparse.ArgumentParser) -> None:
    test.add_argument("pattern", metavar="PATTERN", help="put -- before a pattern that starts with -")
    source = test.add_mutually_exclusive_group(required=True)
    source.add_argument("file", metavar="FILE", nargs="?", help="a text file or an asciicast; - reads stdin")
    source.add_argument("--pane", metavar="TARGET", help=f"{TARGET_HELP}; it may have closed")
    source.add_argument("--session", metavar="NAME", help="every recording of a session")
    source.add_argument("--all", action="store_true", help="every recording")
    test.add_argument("--persistent", action="store_true", help="list appear and disappear edges")
    test.add_argument("--json", action="store_true", help="one object a line")


def _add_hook(hook: argparse.ArgumentParser) -> None:
    hook.add_argument("payload", metavar="JSON", nargs="?", help="as Codex passes it; else stdin is read")
    change = hook.add_mutually_exclusive_group()
    for name, summary in (("install", "add the hook to"), ("uninstall", "take the hook out of")):
        change.add_argument(
            f"--{name}",
            nargs="?",
            const="all",
            choices=("all", "claude", "codex"),
            help=f"{summary} an agent's settings",
        )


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
    _add_send(add("send", "queue a message for a pane, and print its id"))
    queue = add("queue", "list the queued messages, or change one")
    queue.add_argument("change", nargs="?", choices=("cancel", "retry", "force"), help="what to do with ID")
    queue.add_argument("id", metavar="ID", nargs="?", help="a message's id")
    queue.add_argument("--json", action="store_true", help="one object a line")
    add("status", "print one short line for tmux's status bar")
    add("forget", "erase recordings, hits and finished messages").add_argument(
        "target", metavar="TARGET", nargs="?", help=TARGET_HELP
    )
    _add_test(add("test", "print the hits that a pattern gives on a file or a recording"))
    typing = add("typing", "pause, resume or rehearse automatic typing, or list its keystrokes")
    typing.add_argument("change", nargs="?", choices=("pause", "resume", "dry-run", "log"))
    typing.add_argument("--json", action="store_true", help="one object a line")
    _add_hook(add("hook", "an agent's stop hook: report the finished turn"))
    add("check", "validate the config, rooms, profiles, rules and themes")
    add("doctor", "diagnose tmux, the engine, speech, sound and channels").add_argument(
        "--channel", metavar="NAME", help="send a test message on this channel, and wait for its answer"
    )
    add("serve", "run the engine in the foreground").add_argument(
        "--on-demand", action="store_true", help=argparse.SUPPRESS
    )
    add_wrap_flags(add("wrap", _WRAP_SUMMARY))
    add("stop", "stop the engine")
    return parser
