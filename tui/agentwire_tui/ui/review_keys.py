"""Declares the keys that open a pane's reply and diff, and those of their screen."""

from agentwire_tui.ui.key_tables import MOVEMENT, KeyAction, ViewSelection, host_is_down, no_engine


def _no_pane(selection: ViewSelection) -> str | None:
    return None if selection.pane else "Select an open pane first."


def folder_is_elsewhere(selection: ViewSelection) -> str | None:
    """Refuses a folder on another machine. One of the same name here may be a different one."""
    hosts, pane = selection.state.hosts, selection.pane["pane"] if selection.pane else ""
    host, name = hosts.of(pane), hosts.name_of(pane)
    is_here = not name or (host is not None and not host["ssh"])
    return None if is_here else f"Its folder is on {name}, and your tool runs here."


_ON_A_PANE = (no_engine, _no_pane, host_is_down)
_ON_A_FOLDER = (_no_pane, folder_is_elsewhere)
OPEN_REVIEW = (
    KeyAction("reply", ("r",), "reply", "Read the agent's last reply", _ON_A_PANE, yields_keys=True),
    KeyAction("diff", ("d",), "diff", "See the changes in its repository", _ON_A_PANE, yields_keys=True),
    KeyAction("tool", ("O",), "tool", "Open your own tool in its folder", _ON_A_FOLDER, yields_keys=True),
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
