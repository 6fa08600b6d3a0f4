"""Finds rows of buttons, such as `Allow  Deny`, `<Yes> <No>` or `[y] Approve  [n] Deny`, and y/n lines."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile

from agentwire_tui.agents.dialog import DialogOption
from agentwire_tui.agents.general.drawn_options import POINTERS, DrawnOptions, Mark
from agentwire_tui.agents.general.grid import Grid
from agentwire_tui.agents.general.highlight import fill_of, ground_above, highlighted
from agentwire_tui.agents.general.key_hints import is_hint
from agentwire_tui.agents.general.panel import SIDES, Panel, panels_around
from agentwire_tui.agents.general.wording import listed_choices

_DECISION = re.compile(
    r"(?i)(?:yes|yep|no|nope|ok|okay|allow|always|deny|approve|reject|accept|decline|cancel|confirm|continue"
    r"|skip|abort|retry|proceed|run|apply|discard|trust|later|don't|submit)\b"
)
_WORDS = r"[^\s/|](?:\S| (?![ /|<]))*"
_BUTTON = re.compile(
    rf"(?:(?P<pointer>[{POINTERS}●◉]) ?|[○◯] )?"
    rf"(?:< *(?P<angled>\w[^<>]*?) *>|\[ *(?P<square>\w[^\[\]]+?) *\](?!\w)|(?P<bare>{_WORDS}))"
)
_KEYED = re.compile(
    r"[\[(](?P<key>\w)[\])](?: (?P<label>.+)|(?P<rest>\w.*))|(?P<before>.+) [\[(](?P<last>\w)[\])]"
)
_LABEL = re.compile(r"[^\W\d_][\w\0 ,'’&!.()-]*")
_PART = re.compile(f"[^{SIDES}]+")
_MAY_BE_BUTTONS = re.compile(r"\S(?:  +| [/|<] ?)\S|<\s*\w+\s*>|\[ \w+ \]")
_MAY_LIST_ANSWERS = re.compile(r"(?i)\by(?:es)?[\])]?(?:es)? *[/,|] *[\[(]?n")
_MOST_BUTTONS, _LONGEST_LABEL = 6, 36
_MOST_PARTS = 6  # of a row, between the sides of frames; with more it is a table


def button_rows(grid: Grid) -> Iterator[DrawnOptions]:
    """Yields the rows that hold nothing but buttons and key hints, from the bottom of the screen up."""
    for row in reversed(grid.visible):
        for part in islice(_PART.finditer(grid.text(row)), _MOST_PARTS):
            if _MAY_BE_BUTTONS.search(part[0]) and (drawn := _read_buttons(grid, row, *part.span())):
                yield drawn


def yes_no_lines(grid: Grid) -> Iterator[DrawnOptions]:
    """Yields the lines that end in a list of answers such as `(y/n)`."""
    for row in reversed(grid.visible):
        for part in _PART.finditer(grid.text(row)) if _MAY_LIST_ANSWERS.search(grid.text(row)) else ():
            choices = listed_choices(part[0].strip(" "))
            if {"Yes", "No"} <= {choice.label for choice in choices}:
                column = part.end() - len(part[0].lstrip(" "))
                yield DrawnOptions(
                    "line",
                    panels_around(grid, row, column),
                    range(row, row + 1),
                    column,
                    tuple(DialogOption(n, each.label, each.description) for n, each in enumerate(choices, 1)),
                    marked_row=row,
                    is_decision=True,
                    keys=tuple(choice.key.lower() if choice.is_default else choice.key for choice in choices),
                )


def _read_buttons(grid: Grid, row: int, start: int, stop: int) -> DrawnOptions | None:
    found = list(takewhile(lambda each: not is_hint(each[0]), _BUTTON.finditer(grid.text(row), start, stop)))
    if not 0 < len(found) <= _MOST_BUTTONS or (len(found) == 1 and found[0]["bare"]):
        return None
    spans = [each.span(each.lastgroup or 0) for each in found]
    keys, labels = zip(*(_key_and_label(grid.read(row, *span)) for span in spans), strict=True)
    if not all(_LABEL.fullmatch(label) and len(label) <= _LONGEST_LABEL for label in labels):
        return None
    panels = panels_around(grid, row, found[0].start())
    decisions = sum(_DECISION.match(label) is not None for label in labels)
    marked, mark = _mark(panels[0], row, found, spans)
    if marked is None and decisions < 2:
        return None
    return DrawnOptions(
        "buttons",
        panels,
        range(row, row + 1),
        found[0].start(),
        tuple(DialogOption(number, label) for number, label in enumerate(labels, 1)),
        marked,
        row,
        mark,
        has_pointer=any(each["pointer"] for each in found),
        is_decision=2 * decisions >= len(labels),
        keys=keys if all(keys) and len(set(keys)) == len(keys) else (),
    )


def _key_and_label(text: str) -> tuple[str, str]:
    """Splits `[y] Approve`, `(y)es` and `Approve (y)`. A button with no letter gives an empty key."""
    keyed = _KEYED.fullmatch(text)
    if keyed is None:
        return "", text
    label = keyed["label"] or keyed["before"] or (keyed["key"] + keyed["rest"]).capitalize()
    return (keyed["key"] or keyed["last"]).lower(), label


def _mark(
    panel: Panel, row: int, found: list[re.Match[str]], spans: list[tuple[int, int]]
) -> tuple[int | None, Mark]:
    styles = [panel.grid.style_of(row, *span) for span in spans]
    pointed = [index for index, each in enumerate(found) if each["pointer"]]
    if len(pointed) == 1:
        return pointed[0], "style" if len(set(styles)) > 1 else "plain pointer"
    ground = ground_above(panel, row)
    if len(styles) == 1:
        marked = 0 if fill_of(styles[0]) != ground else None
    else:
        # Green for Yes and red for No is no mark, and with two buttons nothing else can show that.
        is_filled = len({fill_of(style) for style in styles}) > 1
        is_underlined = any("underline" in style.flags for style in styles)
        marked = highlighted(styles, ground) if is_filled or is_underlined else None
    return marked, "none" if marked is None else "style"
