"""Declares the keys that open a pane's reply and diff, and those of their screen."""

from agentwire_tui.ui.key_tables import MOVEMENT, KeyAction, ViewSelection, no_engine


def _no_pane(selection: ViewSelection) -> str | None:
    return None if selection.pane else "Select an open pane first."


_ON_A_PANE = (no_engine, _no_pane)
OPEN_REVIEW = (
    KeyAction("reply", ("r",), "reply", "Read the agent's last reply", _ON_A_PANE, yields_keys=True),
    KeyAction("diff", ("d",), "diff", "See the changes in its repository", _ON_A_PANE, yields_keys=True),
    KeyAction("tool", ("O",), "tool", "Open your own tool in its folder", (_no_pane,), yields_keys=True),
)

REVIEW = (
    KeyAction("reply", ("r",), "reply", "Show the newest reply"),
    KeyAction("diff", ("d",), "diff", "Show the changes as they now are"),
    KeyAction("copy", ("c", "y"), "copy", "Copy the reply, or this file's diff"),
    KeyAction("next_page", ("space",), "page", "Show the next page"),
    KeyAction("next_file", ("n", "right"), "file", "Go to the next file"),
    KeyAction("previous_file", ("p", "left"), "file", "Go to the previous file"),
    KeyAction("inject", ("i",), "message", "Write a message to the pane"),
    KeyAction("tool", ("O",), "tool", "Open your own tool in its folder"),
    KeyAction("jump", ("g",), "go to", "Go to the pane in tmux"),
    *MOVEMENT,
    KeyAction("back", ("escape", "q"), "close", "Close"),
)
