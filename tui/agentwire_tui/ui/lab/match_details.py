"""Draws the "Match" panel: the groups of one match, and what each action would do with them."""

from typing import NamedTuple

from rich.cells import cell_len
from textual.content import Content

from agentwire_tui.protocol.lab import LabMatch
from agentwire_tui.ui.formatting import fit, plain, wrapped
from agentwire_tui.ui.theme import FAINT, MATCH
from agentwire_tui.ui.widgets.highlight import group_colour, group_style

LONGEST_VALUE = 400
_NO_EFFECT = ("no action", "it is set to fire at another moment or in other panes")


class MatchSample(NamedTuple):
    """A real or a made-up match, reduced to what the panel shows."""

    text: str
    groups: list[tuple[str, str | None]]  # name and value
    effects: list[tuple[str, str]]  # an action's kind, and what it would do


def sample_of(match: LabMatch, group_names: list[str | None]) -> MatchSample:
    names = dict(enumerate(group_names))
    groups = [(names.get(index) or str(index), value) for index, value in enumerate(match["groups"])]
    return MatchSample(match["text"], groups, match["actions"] if match["fires"] else [_NO_EFFECT])


def match_rows(sample: MatchSample, width: int, height: int) -> list[Content]:
    """Returns rows for each group, under its name in a template, and then for each action.

    The less height there is, the fewer rows a value gets. At last all the groups share one row.
    """
    groups = [
        (plain(f"{{{name}}}", f"bold {group_colour(index)}"), _group_value(value, index))
        for index, (name, value) in enumerate(sample.groups)
    ]
    if not groups:
        groups = [(Content.styled("{match}", MATCH), plain(sample.text[:LONGEST_VALUE]))]
    effects = [
        (Content.assemble(("→ ", FAINT), plain(kind, "bold")), plain(text[:LONGEST_VALUE]))
        for kind, text in sample.effects
    ]
    label_width = min(max(cell_len(label.plain) for label, _ in groups + effects) + 1, width // 2)
    for rows_per_value in (12, 6, 4, 3, 2, 1):
        rows = [
            fit(Content() if index else label, label_width) + row
            for label, value in groups + effects
            for index, row in enumerate(_wrapped_to(value, width - label_width, rows_per_value))
        ]
        if len(rows) <= height:
            return rows
    rows = [Content.assemble(label, " ", value) for label, value in effects]
    if height >= 2 or not effects:
        rows.insert(0, Content("  ").join(Content.assemble(label, " ", value) for label, value in groups))
    last = max(0, height - 1)
    return [fit(row, width) for row in (*rows[:last], Content("  ").join(rows[last:])) if row]


def _wrapped_to(value: Content, width: int, most_rows: int) -> list[Content]:
    rows = wrapped(value, width)
    if len(rows) <= most_rows:
        return rows
    return [*rows[: most_rows - 1], fit(Content(" ").join(rows[most_rows - 1 :]), width)]


def _group_value(value: str | None, index: int) -> Content:
    if value:
        return plain(value[:LONGEST_VALUE], group_style(index))
    return Content.styled("not matched" if value is None else "empty", f"italic {FAINT}")
