"""The commands and their flags."""

import argparse
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from agentwire_tui import __version__

Parser = argparse.ArgumentParser

TARGET_HELP = "a pane id (%%3), session:window.pane, a session name, or a wrap name"
_VALUED_FLAGS = ("-L", "-S", "--config")


def parse(words: Sequence[str]) -> argparse.Namespace:
    parser = Parser(
        prog="agentwire-tui",
        description="Watch every tmux pane, list trigger hits live, and answer coding agents in place. "
        "With no command, opens the dashboard.",
        formatter_class=_Formatter,
    )
    parser.add_argument("--version", action="version", version=f"agentwire-tui {__version__}")
    server = parser.add_mutually_exclusive_group()
    server.add_argument("-L", dest="socket_name", metavar="NAME", help="the tmux server's socket name")
    server.add_argument("-S", dest="socket_path", metavar="PATH", help="the tmux server's socket path")
    parser.add_argument("--config", type=Path, metavar="FILE", help="default: ~/.agentwire/config.yaml")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name in _commands_needed(words):
        summary, add_flags = _COMMANDS[name]
        add_flags(commands.add_parser(name, help=summary, description=summary, formatter_class=_Formatter))
    return parser.parse_args(words)


def parse_as_relay_pty(words: Sequence[str]) -> argparse.Namespace:
    parser = Parser(prog="agentwire-pty", description=_COMMANDS["wrap"][0])
    parser.set_defaults(command="wrap", socket_name=None, socket_path=None, config=None)
    _wrap(parser)
    return parser.parse_args(words)


def _commands_needed(words: Sequence[str]) -> Sequence[str]:
    """Declaring them all takes a quarter of a short command's time. Help and errors need them all."""
    while words and words[0] in _VALUED_FLAGS:
        words = words[2:]
    return words[:1] if not words or words[0] in _COMMANDS else list(_COMMANDS)


class _Formatter(argparse.HelpFormatter):
    def __init__(self, prog: str) -> None:
        # Without a width, argparse imports shutil for it, and with that the compression modules.
        super().__init__(prog, width=((os.isatty(1) and os.get_terminal_size(1).columns) or 80) - 2)


def _nothing(parser: Parser) -> None:
    pass


def _json(parser: Parser) -> None:
    parser.add_argument("--json", action="store_true", help="one object a line")


def _answer(answer: Parser) -> None:
    answer.add_argument("target", metavar="TARGET", help=TARGET_HELP)
    answer.add_argument("choices", metavar="CHOICE", nargs="*", help="an option's number or label")
    answer.add_argument("--text", help="a free-text answer")
    answer.add_argument("--id", help="refuse unless this prompt is still the one showing")


def _send(send: Parser) -> None:
    send.add_argument("target", metavar="TARGET", help=TARGET_HELP)
    send.add_argument("text", metavar="TEXT", help="- reads stdin; put -- before a text that starts with -")
    send.add_argument("--priority", type=int, default=0, metavar="N", help="lower goes first (default: 0)")
    when = send.add_mutually_exclusive_group()
    for name, summary in (("now", "do not wait until it is idle"), ("interrupt", "stop the agent first")):
        when.add_argument(f"--{name}", dest="when", action="store_const", const=name, help=summary)
    send.add_argument("--force", action="store_true", help="pass holds that are only doubt, as for /compact")
    send.add_argument("--wait", action="store_true", help="exit 0 only once it is delivered")
    send.add_argument("--timeout", type=float, metavar="S", help="wait this long at most; it stays queued")


def _test(test: Parser) -> None:
    test.add_argument("pattern", metavar="PATTERN", help="put -- before a pattern that starts with -")
    source = test.add_mutually_exclusive_group(required=True)
    source.add_argument("file", metavar="FILE", nargs="?", help="a text file or an asciicast; - reads stdin")
    source.add_argument("--pane", metavar="TARGET", help=f"{TARGET_HELP}; it may have closed")
    source.add_argument("--session", metavar="NAME", help="every recording of a session")
    source.add_argument("--all", action="store_true", help="every recording")
    test.add_argument("--persistent", action="store_true", help="list appear and disappear edges")
    _json(test)


def _hook(hook: Parser) -> None:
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


def _queue(queue: Parser) -> None:
    queue.add_argument("change", nargs="?", choices=("cancel", "retry", "force"), help="what to do with ID")
    queue.add_argument("id", metavar="ID", nargs="?", help="a message's id")
    _json(queue)


def _forget(forget: Parser) -> None:
    forget.add_argument("target", metavar="TARGET", nargs="?", help=TARGET_HELP)


def _typing(typing: Parser) -> None:
    typing.add_argument("change", nargs="?", choices=("pause", "resume", "dry-run", "log"))
    _json(typing)


def _trust(trust: Parser) -> None:
    trust.add_argument(
        "folder", metavar="FOLDER", nargs="?", type=Path, default=Path(), help="default: the current one"
    )
    trust.add_argument("--remove", action="store_true", help="take the consent back")


def _doctor(doctor: Parser) -> None:
    doctor.add_argument(
        "--channel", metavar="NAME", help="send a test message on this channel, and wait for its answer"
    )


def _serve(serve: Parser) -> None:
    serve.add_argument("--on-demand", action="store_true", help=argparse.SUPPRESS)


def _wrap(wrap: Parser) -> None:
    from agentwire_tui.cli.wrap_flags import add_wrap_flags

    add_wrap_flags(wrap)


_COMMANDS: dict[str, tuple[str, Callable[[Parser], None]]] = {
    "demo": ("open the dashboard on a private tmux server with scripted panes", _nothing),
    "watch": ("print events as JSON lines", _nothing),
    "panes": ("list the watched panes", _json),
    "prompts": ("list open prompts", _json),
    "answer": ("answer the prompt that a pane shows", _answer),
    "send": ("queue a message for a pane, and print its id", _send),
    "queue": ("list the queued messages, or change one", _queue),
    "status": ("print one short line for tmux's status bar", _nothing),
    "forget": ("erase recordings, hits and finished messages", _forget),
    "test": ("print the hits that a pattern gives on a file or a recording", _test),
    "typing": ("pause, resume or rehearse automatic typing, or list its keystrokes", _typing),
    "trust": ("let a project's settings switch stream rules on, and its rules be typed", _trust),
    "hook": ("an agent's stop hook: report the finished turn", _hook),
    "check": ("validate the config, rooms, profiles, rules and themes", _nothing),
    "doctor": ("diagnose tmux, the engine, speech, sound and channels", _doctor),
    "serve": ("run the engine in the foreground", _serve),
    "wrap": ("run an agent in a PTY that takes messages on relay-pty's socket", _wrap),
    "stop": ("stop the engine", _nothing),
}
