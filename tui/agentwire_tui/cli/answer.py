"""`answer`: answers the prompt that a pane shows."""

import getpass
import sys
from argparse import Namespace

from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.cli import BAD_USAGE, DONE, complain
from agentwire_tui.cli.connection import connect
from agentwire_tui.protocol.panes import AnswerPrompt

_LONGEST_TEXT = 1 << 16


def run(paths: EnginePaths, arguments: Namespace) -> int:
    if not arguments.choices and arguments.text is None:
        complain("give a CHOICE or --text; `agentwire-tui prompts` lists the options")
        return BAD_USAGE
    try:
        text = _read_text() if arguments.text == "-" else arguments.text
    except (UnicodeError, EOFError):
        complain("standard input holds no UTF-8 text")
        return BAD_USAGE
    with connect(paths) as client:
        client.call(
            AnswerPrompt(target=arguments.target, choices=arguments.choices, text=text, id=arguments.id)
        )
    return DONE


def _read_text() -> str:
    """Reads the answer unseen, since other users can list a command's arguments."""
    if sys.stdin.isatty():
        return getpass.getpass("Answer: ")
    if not (given := sys.stdin.buffer.read(_LONGEST_TEXT)):
        raise EOFError  # an empty answer would take the default, as when the command before it has failed
    return given.decode().removesuffix("\n")
