"""Draws the "When and where" panel: a bar chart of the matches, and their number in each pane."""

import math
from itertools import groupby

from textual.content import Content

from agentwire_tui.protocol.lab import LabMatch, LabResults, Sparkline
from agentwire_tui.ui.formatting import fit, plain, spread, time_of_day
from agentwire_tui.ui.theme import FAINT, MATCH

_BARS = " ▁▂▃▄▅▆▇█"
_LOWEST_BAR = 2  # eighths of a row; one eighth is the baseline, which stands for no match


def bars(counts: list[int], width: int, rows: int) -> list[str]:
    """Returns the rows of a bar chart, the top one first. A column with any match at all gets a bar."""
    size = len(counts)
    columns = [
        counts[x * size // width : max((x + 1) * size // width, x * size // width + 1)] for x in range(width)
    ]
    means = [sum(column) / len(column) for column in columns]  # columns differ in their number of buckets
    highest = max(means) or 1
    levels = [max(_LOWEST_BAR, math.ceil(mean / highest * 8 * rows)) if mean else 0 for mean in means]
    return [
        "".join(_BARS[max(0, min(8, level - 8 * row))] for level in levels) for row in reversed(range(rows))
    ]


def sparkline(line: Sparkline, width: int, rows: int, selected: LabMatch | None) -> list[Content]:
    """Returns the coloured rows of the chart, with the selected match's column marked."""
    if width < 1 or rows < 1:
        return [Content()]
    drawn = bars(line["counts"], width, rows)
    coloured = [Content.styled(row, "$primary") for row in drawn[:-1]]
    coloured.append(
        Content().join(
            Content.styled("".join(run).replace(" ", "▁"), "$foreground 12%" if empty else "$primary")
            for empty, run in groupby(drawn[-1], str.isspace)
        )
    )
    at = (selected["time"] if line["axis"] == "time" else selected["line_number"]) if selected else None
    if at is not None and line["end"] > line["start"]:
        size = len(line["counts"])
        bucket = min(size - 1, max(0, int((at - line["start"]) / (line["end"] - line["start"]) * size)))
        x = min(width - 1, math.ceil((bucket + 1) * width / size) - 1)
        coloured = [row.stylize(MATCH, x, x + 1) for row in coloured]
    return coloured


def pane_counts(results: LabResults, names: dict[str, str], width: int) -> Content:
    """Returns the number of matches in as many panes as fit, and how many panes are left out."""
    parts = [
        plain(names.get(pane["label"], pane["label"]), "bold")
        + Content.styled(f" {pane['count']:,}", "$accent")
        for pane in results["panes"][:20]
    ]
    for shown in range(len(parts), 0, -1):
        left_out = len(results["panes"]) - shown
        more = [Content.styled(f"+{left_out}", FAINT)] if left_out else []
        row = Content("  ").join([*parts[:shown], *more])
        if row.cell_length <= width:
            return row
    return fit(parts[0], width) if parts else Content()


def chart_rows(
    results: LabResults, selected: LabMatch | None, names: dict[str, str], now: float, width: int, height: int
) -> list[Content]:
    """Returns the panel's rows. `names` gives the short name for each pane's label."""
    line = results["sparkline"]
    if height == 1 or not line:
        counts = pane_counts(results, names, width * 3 // 5 if line else width)
        room = min(width - counts.cell_length - 2, 40)
        return [spread(counts, sparkline(line, room, 1, selected)[0] if line else Content(), width)]
    if line["axis"] == "time":
        first, last = time_of_day(line["start"], now).strip(), time_of_day(line["end"], now).strip()
    else:
        first, last = f"line {int(line['start']) + 1:,}", f"line {int(line['end']):,}"
    axis = spread(Content.styled(first, FAINT), Content.styled(last, FAINT), width)
    return [*sparkline(line, width, height - 2, selected), axis, pane_counts(results, names, width)]
