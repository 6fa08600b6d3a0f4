"""`answer`: answers the prompt that a pane shows."""

import getpass
import sys
from argparse import Namespace

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.cli import BAD_USAGE, DONE, complain
from agentwire_tui.cli.connection import connect
from agentwire_tui.protocol.panes import AnswerPrompt, ListPrompts

_LONGEST_TEXT = 1 << 16


def run(paths: EnginePaths, arguments: Namespace) -> int:
    if not arguments.choices and arguments.text is None:
        complain("give a CHOICE or --text; `agentwire-tui prompts` lists the options")
        return BAD_USAGE
    target, id = arguments.target, arguments.id
    if arguments.text == "-" and sys.stdin.isatty() and id is None:
        target, id = _open_prompt(paths, target)  # another may open while the user types a password
    try:
        text = _read_text() if arguments.text == "-" else arguments.text
    except (UnicodeError, EOFError):
        complain("standard input holds no UTF-8 text")
        return BAD_USAGE
    with connect(paths) as client:
        client.call(AnswerPrompt(target=target, choices=arguments.choices, text=text, id=id))
    return DONE


def _open_prompt(paths: EnginePaths, target: str) -> tuple[str, str]:
    """Returns the ids of the target's pane and of its prompt, or raises `Refused`."""
    from agentwire_tui.protocol.scripting import FindPanes  # it imports `typing`

    with connect(paths) as client:
        (pane,) = client.call(FindPanes(targets=[target]))["panes"]
        prompts = client.call(ListPrompts())["prompts"]
    meant = [prompt for prompt in prompts if prompt["pane"] == pane or prompt["name"] == target]
    if len(meant) > 1:
        raise Refused(f"{target!r} could be any of: {', '.join(prompt['label'] for prompt in meant)}")
    if not meant:
        raise Refused(f"{target} shows no prompt; nothing was sent")
    return meant[0]["pane"], meant[0]["id"]


def _read_text() -> str:
    """Reads the answer unseen, since other users can list a command's arguments."""
    if sys.stdin.isatty():
        return getpass.getpass("Answer: ")
    if not (given := sys.stdin.buffer.read(_LONGEST_TEXT)):
        raise EOFError  # an empty answer would take the default, as when the command before it has failed
    return given.decode().removesuffix("\n")
