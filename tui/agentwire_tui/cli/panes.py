"""`panes`: lists the watched panes."""

import sys
from argparse import Namespace

from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.cli import DONE, complain
from agentwire_tui.cli.connection import connect
from agentwire_tui.cli.printing import print_json_lines, print_table
from agentwire_tui.cli.stale import StaleMarks
from agentwire_tui.protocol.events import Pane
from agentwire_tui.protocol.panes import ListPanes

_HEADINGS = ("PANE", "NAME", "LABEL", "PROGRAM", "STATE", "FOLDER", "BRANCH", "TASK", "")
_LONGEST_TASK = 40
_NOTES = {
    "tap": "",
    "capture": "watched by capture (slower)",
    "nested": "nested (can miss text)",
    "ignored": "ignored",
}


def run(paths: EnginePaths, arguments: Namespace) -> int:
    with connect(paths) as client:
        reply = client.call(ListPanes())
    panes, stale = reply["panes"], StaleMarks(reply.get("hosts_not_up", ()))
    if arguments.json:
        print_json_lines(stale.added_to(panes))
    elif panes:
        print_table([_HEADINGS, *(_row(pane, stale.note_for(pane["pane"])) for pane in panes)])
    else:
        complain(f"no panes to watch on {paths.tmux_socket}")
    sys.stdout.flush()
    stale.explain()
    return DONE


def _row(pane: Pane, stale: str) -> tuple[str, ...]:
    notes = filter(
        None,
        [
            stale,
            "limited" if pane["limited"] else "",
            "muted" if pane["muted"] else "",
            _NOTES[pane["watching"]],
        ],
    )
    program = pane["agent"] or pane["command"]
    task = pane["title"] or ""
    return (
        pane["pane"],
        pane["name"],
        pane["label"],
        program,
        "may need you" if pane.get("may_need_you") else "done" if pane["unseen"] else pane["state"],
        pane["folder"],
        pane["branch"] or "",
        task if len(task) <= _LONGEST_TASK else task[: _LONGEST_TASK - 1] + "…",
        ", ".join(notes),
    )
