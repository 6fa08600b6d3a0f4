"""`explain`: says why a pane has its agent, state and holds, and which session file is bound."""

from argparse import Namespace

from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.cli import DONE
from agentwire_tui.cli.connection import connect
from agentwire_tui.cli.printing import print_json_lines, print_table
from agentwire_tui.protocol.panes import ExplainPane

_DETAILS = ("evidence", "failed")  # of the line above


def run(paths: EnginePaths, arguments: Namespace) -> int:
    with connect(paths) as client:
        reasons = client.call(ExplainPane(target=arguments.target))["reasons"]
    if arguments.json:
        print_json_lines(reasons)
    else:
        rows = [(reason["subject"], reason["text"]) for reason in reasons]
        print_table([("", f"- {text}") if subject in _DETAILS else (subject, text) for subject, text in rows])
    return DONE
