"""Sums panes up, for the requests `status` and `targets`."""

from collections.abc import Collection
from typing import TypedDict

from agentwire_tui.protocol.events import Pane


class PaneCounts(TypedDict):
    """These fields of `StatusReply`."""

    panes: int
    blocked: int
    may_need_you: int
    done: int
    working: int


def count_panes(panes: Collection[Pane]) -> PaneCounts:
    return {
        "panes": len(panes),
        "blocked": sum(pane["state"] == "blocked" for pane in panes),
        "may_need_you": sum(pane["may_need_you"] for pane in panes),
        "done": sum(pane["unseen"] for pane in panes),
        "working": sum(pane["state"] == "working" and pane["agent"] is not None for pane in panes),
    }


def describe_targets(panes: Collection[Pane]) -> dict[str, str]:
    return {
        pane["name"]: f"{pane['agent']}, {pane['state']}" if pane["agent"] else pane["command"]
        for pane in panes
    }
