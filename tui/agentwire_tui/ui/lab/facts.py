"""What the lab says about a search: its state, when and where it matched, and one match in detail."""

import math
from itertools import groupby
from typing import NamedTuple

from rich.cells import cell_len
from textual.content import Content

from agentwire_tui.protocol.lab import LabMatch, LabResults, Sparkline
from agentwire_tui.ui.formatting import count, fit, plain, spread, time_of_day, wrapped
from agentwire_tui.ui.lab.highlight import group_colour, group_style
from agentwire_tui.ui.lab.search_client import SearchClient
from agentwire_tui.ui.theme import FAINT, MATCH, MUTED

_BARS = " ▁▂▃▄▅▆▇█"
_LOWEST = 2  # one eighth is the line that stands for none
LONGEST_VALUE = 400


class MatchSample(NamedTuple):
    text: str
    groups: list[tuple[str, str | None]]
    effects: list[tuple[str, str]]


def matches(number: int) -> str:
    return f"{number:,} match{'es' * (number != 1)}"


def status(search: SearchClient, has_pattern: bool, persistent: bool, width: int) -> Content:
    results = search.results
    if search.failure or not results:
        return plain(f"✗ {search.failure}", "$error") if search.failure else Content.styled("…", FAINT)
    state, total = results["state"], results["total_lines"]
    if state in ("failed", "timed_out"):
        return plain(f"✗ {results['message']}", "$error")
    if state == "loading":
        return plain(f"… {results['message']}", MUTED)
    if not has_pattern:
        return Content.styled(f"{count(total, 'line')} to search", FAINT)
    found = count(results["count"], "edge") if persistent else matches(results["count"])
    head = Content.styled(found, "bold $success") if results["count"] else Content.styled("No match", "bold")
    if state == "searching":
        return head + Content.styled(f" so far · {results['lines'] / max(total, 1):.0%} searched", MUTED)
    took = f"{results['seconds']:.1f} s" if results["seconds"] >= 1 else f"{results['seconds'] * 1000:.0f} ms"
    failed = sum(not verdict["passed"] for verdict in results["examples"])
    parts = [head + Content.styled(f" in {count(results['lines'], 'line')}", MUTED)]
    if failed:
        parts.append(Content.styled(f"✗ {count(failed, 'example')} fail{'s' * (failed == 1)}", "bold $error"))
    elif results["examples"]:
        parts.append(Content.styled(f"✓ {count(len(results['examples']), 'example')}", "$success"))
    dotted = Content.styled(" · ", FAINT).join
    forms = (dotted([*parts, Content.styled(took, FAINT)]), dotted(parts), dotted([head, *parts[1:]]))
    return next((form for form in forms if form.cell_length <= width), forms[-1])


def command_status(search: SearchClient) -> Content:
    """What `status` is for a pattern, for an `if_command`."""
    if search.failure or not search.results or search.results["state"] != "done":
        return plain(f"✗ {search.failure}", "$error") if search.failure else Content.styled("…", FAINT)
    number = search.results["count"]
    found = Content.styled(count(number, "recorded prompt"), "bold $success" if number else "bold")
    return found + Content.styled(" with a command that it matches whole", MUTED)


def bars(counts: list[int], width: int, rows: int) -> list[str]:
    """Top row first. A step with any match at all shows."""
    size = len(counts)
    steps = [
        counts[x * size // width : max((x + 1) * size // width, x * size // width + 1)] for x in range(width)
    ]
    means = [sum(step) / len(step) for step in steps]  # steps differ in length
    highest = max(means) or 1
    levels = [max(_LOWEST * bool(mean), math.ceil(mean / highest * 8 * rows)) for mean in means]
    return [
        "".join(_BARS[max(0, min(8, level - 8 * row))] for level in levels) for row in reversed(range(rows))
    ]


def sparkline(line: Sparkline, width: int, rows: int, selected: LabMatch | None) -> list[Content]:
    """The selected match's step stands out."""
    if width < 1 or rows < 1:
        return [Content()]
    drawn = bars(line["counts"], width, rows)
    out = [Content.styled(row, "$primary") for row in drawn[:-1]]
    out.append(
        Content().join(
            Content.styled("".join(run).replace(" ", "▁"), "$foreground 12%" if empty else "$primary")
            for empty, run in groupby(drawn[-1], str.isspace)
        )
    )
    at = (selected["time"] if line["axis"] == "time" else selected["line_number"]) if selected else None
    if at is not None and line["end"] > line["start"]:
        size = len(line["counts"])
        step = min(size - 1, max(0, int((at - line["start"]) / (line["end"] - line["start"]) * size)))
        x = min(width - 1, -(-(step + 1) * width // size) - 1)
        out = [row.stylize(MATCH, x, x + 1) for row in out]
    return out


def pane_counts(results: LabResults, names: dict[str, str], width: int) -> Content:
    """As many as fit, and how many more there are."""
    parts = [
        plain(names.get(pane["label"], pane["label"]), "bold")
        + Content.styled(f" {pane['count']:,}", "$accent")
        for pane in results["panes"][:20]
    ]
    for shown in range(len(parts), 0, -1):
        left_out = len(results["panes"]) - shown
        row = Content("  ").join([*parts[:shown], *[Content.styled(f"+{left_out}", FAINT)] * bool(left_out)])
        if row.cell_length <= width:
            return row
    return fit(parts[0], width) if parts else Content()


def chart_rows(
    results: LabResults, selected: LabMatch | None, names: dict[str, str], now: float, width: int, height: int
) -> list[Content]:
    line = results["sparkline"]
    if height == 1 or not line:
        counts = pane_counts(results, names, width * 3 // 5 if line else width)
        room = min(width - counts.cell_length - 2, 40)
        return [spread(counts, sparkline(line, room, 1, selected)[0] if line else Content(), width)]
    first, last = (
        time_of_day(end, now).strip()
        if line["axis"] == "time"
        else f"line {int(end) + (end == line['start']):,}"
        for end in (line["start"], line["end"])
    )
    axis = spread(Content.styled(first, FAINT), Content.styled(last, FAINT), width)
    return [*sparkline(line, width, height - 2, selected), axis, pane_counts(results, names, width)]


def sample_of(match: LabMatch, group_names: list[str | None]) -> MatchSample:
    names = [*group_names, *[None] * len(match["groups"])]
    groups = [(names[index] or str(index), value) for index, value in enumerate(match["groups"])]
    return MatchSample(
        match["text"],
        groups,
        match["actions"] if match["fires"] else [("no action", "on this edge or in this session")],
    )


def match_rows(sample: MatchSample, width: int, height: int) -> list[Content]:
    """Each group under the name that a template knows it by, then what each action would do."""
    groups = [
        (
            plain(f"{{{name}}}", f"bold {group_colour(index)}"),
            plain(value[:LONGEST_VALUE], group_style(index)) if value else _nothing(value),
        )
        for index, (name, value) in enumerate(sample.groups)
    ] or [(Content.styled("{match}", MATCH), plain(sample.text[:LONGEST_VALUE]))]
    effects = [
        (Content.assemble(("→ ", FAINT), plain(kind, "bold")), plain(text[:LONGEST_VALUE]))
        for kind, text in sample.effects
    ]
    label_width = min(max(cell_len(label.plain) for label, _ in groups + effects) + 1, width // 2)

    def table(entries: list[tuple[Content, Content]], most: int) -> list[Content]:
        room = width - label_width
        return [
            fit(Content() if index else label, label_width) + row
            for label, value in entries
            for index, row in enumerate(_at_most(value, room, most))
        ]

    for most in (12, 6, 4, 3, 2, 1):
        if len(rows := table(groups, most) + table(effects, most)) <= height:
            return rows
    legend, does = (
        [Content.assemble(label, " ", value) for label, value in part] for part in (groups, effects)
    )
    rows = [Content("  ").join(legend), *does][height < 2 and bool(does) :]
    last = max(0, height - 1)
    return [fit(row, width) for row in (*rows[:last], Content("  ").join(rows[last:])) if row]


def _at_most(value: Content, width: int, most: int) -> list[Content]:
    rows = wrapped(value, width)
    return rows if len(rows) <= most else [*rows[: most - 1], fit(Content(" ").join(rows[most - 1 :]), width)]


def _nothing(value: str | None) -> Content:
    return Content.styled("took no part" if value is None else "empty", f"italic {FAINT}")
