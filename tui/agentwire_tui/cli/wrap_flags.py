"""Declares the flags of `wrap`, which are those of relay-pty."""

import argparse
from collections.abc import Callable
from pathlib import Path

from agentwire_tui import __version__

_LONGEST_NAME = 100
_A_YEAR = 365 * 86400


def add_wrap_flags(parser: argparse.ArgumentParser) -> None:
    def number(flag: str, unit: str, default: int | None, summary: str, least: int = 0) -> None:
        most = 2000 if flag in ("--rows", "--cols") else 1000 * _A_YEAR
        summary += "" if default is None else f" (default: {default})"
        parser.add_argument(flag, type=_between(least, most), default=default, metavar=unit, help=summary)

    parser.usage = "%(prog)s --name NAME [flags] -- COMMAND..."
    add = parser.add_argument
    add("-V", "--version", action="version", version=f"%(prog)s {__version__}")
    add("-n", "--name", required=True, type=_name, help="the agent's name, which is also a TARGET")
    add(
        "-s",
        "--socket",
        type=Path,
        metavar="PATH",
        help="default: /tmp/relay-pty-NAME.sock, or /tmp/relay/ID/sockets/NAME.sock if WORKSPACE_ID is set",
    )
    add(
        "--prompt-pattern",
        metavar="REGEX",
        help="a last line that means idle (default: a lone >, $, %% or #)",
    )
    number("--idle-timeout", "MS", 500, "silence that means idle")
    number("--queue-max", "N", 50, "most messages waiting", least=1)
    add("--json-output", action="store_true", help="print the agent's relay commands to stderr")
    number("--max-retries", "N", 3, "further attempts at a message; its text is never typed twice")
    number("--retry-delay", "MS", 300, "pause between attempts")
    levels = ("error", "warn", "info", "debug", "trace")
    add(
        "--log-level",
        type=str.lower,
        choices=levels,
        help="from error to trace (default: info, or error on a terminal)",
    )
    number("--rows", "N", None, "height without a terminal", least=1)
    number("--cols", "N", None, "width without a terminal", least=1)
    add("--log-file", type=Path, metavar="FILE", help="append the agent's output to this file")
    add("--outbox", type=Path, metavar="FOLDER", help="where ->relay-file: messages are")
    number("--stale-outbox-timeout", "S", 60, "report an outbox file this old; 0 for never")
    number("--seen-ttl", "S", None, "forget a finished message's id after this long (default: never)")
    number("--cleanup-interval", "S", 60, "how often ids are forgotten")
    number("--auto-enter-timeout", "S", 10, "press Enter again if it had no effect; 0 for never")
    add("--route", action="store_true", help="queue this agent's ->relay:Name messages for the agent Name")
    add("program", nargs=argparse.REMAINDER, action=_Program, metavar="COMMAND", help="the agent to run")


class _Program(argparse.Action):
    """Takes the command to run, with or without `--` before it."""

    def __call__(
        self, parser: argparse.ArgumentParser, namespace: argparse.Namespace, words: object, *_: object
    ) -> None:
        assert isinstance(words, list)
        namespace.program = words[1:] if words[:1] == ["--"] else words
        if not namespace.program:
            parser.error("the command to run is missing; put it after --")


def _name(text: str) -> str:
    if not (text.strip() and text.isprintable() and len(text) <= _LONGEST_NAME):
        raise argparse.ArgumentTypeError(f"must be 1 to {_LONGEST_NAME} printable characters")
    return text


def _between(least: int, most: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not (text.isdecimal() and len(text) < 20 and least <= int(text) <= most):
            raise argparse.ArgumentTypeError(f"must be a whole number from {least} to {most}")
        return int(text)

    return read
