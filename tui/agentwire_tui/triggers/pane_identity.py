"""Says which panes a trigger's `windows`, `agents` and `folders` let it run in."""

import os
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import NamedTuple

from agentwire_tui.triggers.model import Trigger

_WILDCARDS = frozenset("*?[")


class PaneIdentity(NamedTuple):
    """Who a pane is at one moment."""

    name: str = ""
    windows: tuple[str, ...] = ()  # the names that the user chose for it and for its window
    agent: str = ""
    folder: str = ""
    title: str = ""  # the agent's task

    def is_within(self, trigger: Trigger) -> bool:
        """Whether it fits each of the trigger's three lists that is not empty."""
        return (
            _fits(self.windows, trigger.windows)
            and _fits([self.agent], trigger.agents)
            and _fits([self.folder], trigger.folders)
        )


def folder_globs(written: str) -> tuple[str, ...]:
    """Returns the globs that a `folders` entry stands for, since a pane's folder is absolute and resolved.

    One that is not absolute matches the end of the path.
    """
    glob = os.path.expanduser(written).rstrip("/") or "/"  # noqa: PTH111 - an unknown user is no error here
    if not glob.startswith("/"):
        return (glob if glob.startswith("*") else f"*/{glob}",)
    parts = glob.split("/")
    fixed = next((at for at, part in enumerate(parts) if _WILDCARDS.intersection(part)), len(parts))
    resolved = os.path.realpath("/".join(parts[:fixed]) or "/").rstrip("/")
    return tuple(dict.fromkeys([glob, "/".join([resolved, *parts[fixed:]]) or "/"]))


def _fits(names: Iterable[str], globs: tuple[str, ...]) -> bool:
    return not globs or any(
        name == glob or fnmatchcase(name, glob) for name in names if name for glob in globs
    )
