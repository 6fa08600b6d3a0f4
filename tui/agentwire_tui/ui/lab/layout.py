"""Works out where the lab's panels go in the space that there is."""

from typing import NamedTuple

from textual.geometry import Region, Size

WIDE = 100  # from this width, the form stands beside the results
SHORT = 14  # below this height, only two or three panels show
WIDE_WHEN_SHORT = 72  # from this width, those stand in two columns
TALL = 36  # from this height, the form fits under the results


class WantedPanels(NamedTuple):
    """The panels to show. A height includes the borders, and 0 leaves the panel out."""

    pattern: int
    form: int
    match: int
    chart: bool
    in_form: bool  # the form has the keys
    results: bool  # False for a trigger on an event or a timer


def widths(size: Size, with_form: bool = True) -> tuple[int, int]:
    """Returns the widths of the pattern's panel and of the match's, on which their heights depend."""
    if size.height < SHORT and size.width >= WIDE_WHEN_SHORT:
        left = size.width * 9 // 20
        return left, left
    return size.width, _side_width(size) if size.width >= WIDE and with_form else size.width


def form_width(size: Size, with_results: bool) -> int:
    if size.height < SHORT:
        return size.width - widths(size)[0] if size.width >= WIDE_WHEN_SHORT else size.width
    if size.width < WIDE:
        return size.width
    return _side_width(size) if with_results else size.width - _side_width(size)


def pattern_rows(size: Size) -> int:
    """Returns the most rows that the pattern and its notes may take, inside their border."""
    if size.height >= SHORT:
        return size.height // 3 - 1
    return max(2, size.height - 5) if size.width >= WIDE_WHEN_SHORT else 2


def arrange(size: Size, wants: WantedPanels) -> dict[str, Region]:
    """Returns the region of each panel that shows, by name.

    Where the form has no room of its own, it replaces the results while it has the keys.
    """
    main = "form" if wants.in_form else "results"
    if size.height < SHORT:
        return _arrange_short(size, wants, main)
    pattern, body = size.region.split_horizontal(wants.pattern)
    if size.width >= WIDE and wants.form:
        return {"pattern": pattern, **_two_columns(size, body, wants)}
    return {"pattern": pattern, **_one_column(size, body, wants, main)}


def _arrange_short(size: Size, wants: WantedPanels, main: str) -> dict[str, Region]:
    if size.width < WIDE_WHEN_SHORT:
        return _stack(size.region, {"pattern": wants.pattern, main: 0}, main)
    left, right = size.region.split_vertical(widths(size)[0])
    if not wants.match or size.height - wants.pattern < 3:
        return {"pattern": left, main: right}
    return _stack(left, {"pattern": wants.pattern, "match": 0}, "match") | {main: right}


def _two_columns(size: Size, body: Region, wants: WantedPanels) -> dict[str, Region]:
    left, right = body.split_vertical(size.width - _side_width(size))
    if not wants.results:
        return {"form": left, "match": right}
    chart = _chart_height(wants, may_be_tall=body.height >= 26)
    form = min(wants.form, body.height - min(max(wants.match, 4), body.height // 3))
    on_the_left = _stack(left, {"results": 0, "chart": chart}, "results")
    return on_the_left | _stack(right, {"form": form, "match": 0}, "match")


def _one_column(size: Size, body: Region, wants: WantedPanels, main: str) -> dict[str, Region]:
    match = min(wants.match, max(4, body.height // 4))
    if size.height >= TALL and wants.results:
        chart = _chart_height(wants, may_be_tall=body.height >= 26 and not wants.form)
        form = min(wants.form, body.height // (2 if wants.in_form else 4))
        return _stack(body, {"results": 0, "chart": chart, "match": match, "form": form}, "results")
    chart = _chart_height(wants, may_be_tall=False) if not wants.in_form and body.height > 14 else 0
    return _stack(body, {main: 0, "chart": chart, "match": match}, main)


def _chart_height(wants: WantedPanels, may_be_tall: bool) -> int:
    if not wants.chart:
        return 0
    return 6 if may_be_tall else 3


def _side_width(size: Size) -> int:
    return max(40, min(56, size.width * 3 // 8))


def _stack(area: Region, heights: dict[str, int], stretched: str) -> dict[str, Region]:
    """Places panels under each other. The `stretched` one takes the height that the others leave."""
    regions, y = {}, area.y
    for name, height in (heights | {stretched: area.height - sum(heights.values())}).items():
        if height > 0:
            regions[name] = Region(area.x, y, area.width, height)
            y += height
    return regions
