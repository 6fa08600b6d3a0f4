"""`explain`: says why a pane has its agent, state and holds, and which session file is bound."""

import shutil
import sys
import textwrap
from argparse import Namespace
from collections.abc import Iterator, Sequence

from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.cli import DONE
from agentwire_tui.cli.connection import connect
from agentwire_tui.cli.printing import print_json_lines, print_table
from agentwire_tui.protocol.panes import ExplainPane, Reason

_DETAILS = ("evidence", "failed")  # of the line above
_NARROWEST_TEXT = 30


def run(paths: EnginePaths, arguments: Namespace) -> int:
    with connect(paths) as client:
        reasons = client.call(ExplainPane(target=arguments.target))["reasons"]
    if arguments.json:
        print_json_lines(reasons)
    else:
        print_table(list(_rows(reasons)))
    return DONE


def _rows(reasons: Sequence[Reason]) -> Iterator[tuple[str, str]]:
    """Yields the table's rows. At a terminal, a long text is wrapped within its column."""
    width = shutil.get_terminal_size().columns - max(len(reason["subject"]) for reason in reasons) - 3
    wraps = sys.stdout.isatty() and width >= _NARROWEST_TEXT
    for reason in reasons:
        is_detail = reason["subject"] in _DETAILS
        subject, text = ("", f"- {reason['text']}") if is_detail else (reason["subject"], reason["text"])
        wrapper = textwrap.TextWrapper(
            width, subsequent_indent="  " if is_detail else "", break_long_words=False, break_on_hyphens=False
        )
        for position, line in enumerate(wrapper.wrap(text) if wraps else [text]):
            yield "" if position else subject, line
