"""Describes a dialog as one screen shows it, with what it takes to operate it."""

from dataclasses import dataclass
from typing import Literal

from agentwire_tui.agents.dialog import Dialog
from agentwire_tui.agents.profile import DialogSpec

# `held`: a draft has the keys. `unopened`: a key must open it first.
Access = Literal["open", "held", "unopened"]


@dataclass(frozen=True)
class DialogOnScreen:
    """A dialog, with its rows, its cursor and how it takes keys."""

    dialog: Dialog  # with only the options that are in view
    rows: range = range(0)
    shape: DialogSpec | None = None
    access: Access = "open"
    cursor: int | None = None  # an option's number, or SUBMIT
    typed: str = ""  # in the free-text row
    unnumbered: frozenset[int] = frozenset()
    total: int | None = None  # how many options there are, if the last one is in view
    sideways: bool = False  # the options are buttons in one row
    editing: bool = False  # the field under the free-text row is open
    escape: int | None = None  # the option that Esc chooses
    letters: tuple[str, ...] = ()  # what to type for each option, in a dialog that is one line
    waiting: int = 0  # how many questions are unopened
