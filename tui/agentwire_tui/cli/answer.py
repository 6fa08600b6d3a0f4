"""`answer`: answers the prompt that a pane shows."""

from argparse import Namespace

from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.cli import BAD_USAGE, DONE, complain
from agentwire_tui.cli.connection import connect
from agentwire_tui.protocol.panes import AnswerPrompt


def run(paths: EnginePaths, arguments: Namespace) -> int:
    if not arguments.choices and arguments.text is None:
        complain("give a CHOICE or --text; `agentwire-tui prompts` lists the options")
        return BAD_USAGE
    with connect(paths) as client:
        client.call(
            AnswerPrompt(
                target=arguments.target, choices=arguments.choices, text=arguments.text, id=arguments.id
            )
        )
    return DONE
