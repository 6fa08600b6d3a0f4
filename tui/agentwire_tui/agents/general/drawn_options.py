"""Describes a list or a row of options as it is drawn, before it is known whether it takes keys."""

import re
from dataclasses import dataclass
from typing import Literal

from agentwire_tui.agents.dialog import DialogOption
from agentwire_tui.agents.general.panel import Panel

POINTERS = "❯>›»→▸▶►➜➤"
Layout = Literal["list", "buttons", "line"]
# What shows the chosen option. A plain pointer is drawn like any other text.
Mark = Literal["style", "coloured pointer", "plain pointer", "none"]

_SUBMITS = re.compile(r"(?i)submit|done|next|continue|confirm|ok")


@dataclass(frozen=True)
class DrawnOptions:
    """The options that are in view, and where they are."""

    layout: Layout
    panels: list[Panel]  # from the innermost outwards
    rows: range
    column: int  # at which the first option begins
    options: tuple[DialogOption, ...]
    marked: int | None = None  # an index into `options`
    marked_row: int = 0
    mark: Mark = "none"
    has_pointer: bool = False
    is_numbered: bool = False
    is_decision: bool = False  # its labels are words such as Allow and Deny
    keys: tuple[str, ...] = ()  # the letter of each option, if all have one drawn
    multi: bool = False
    more: bool = False


def submits_ticks(option: DialogOption) -> bool:
    """Whether this option of a list with tick boxes is the one that ends it."""
    return _SUBMITS.fullmatch(option.label) is not None
