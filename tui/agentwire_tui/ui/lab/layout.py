"""Where the lab's panels go, for the space there is."""

from typing import NamedTuple

from textual.geometry import Region, Size

BESIDE, SHORT, TALL = 100, 14, 36


class WantedPanels(NamedTuple):
    """Heights with borders. A panel that wants none is left out."""

    pattern: int
    form: int
    match: int
    chart: bool
    in_form: bool
    results: bool  # a trigger on an event or a timer has none


def _side_width(size: Size) -> int:
    return max(40, min(56, size.width * 3 // 8))


def widths(size: Size, with_form: bool = True) -> tuple[int, int]:
    """Of the pattern's panel and the match's, whose heights depend on them."""
    if size.height < SHORT and size.width >= 72:
        return (size.width * 9 // 20,) * 2
    return size.width, _side_width(size) if size.width >= BESIDE and with_form else size.width


def form_width(size: Size, with_results: bool) -> int:
    if size.height < SHORT:
        return size.width - widths(size)[0] if size.width >= 72 else size.width
    if size.width < BESIDE:
        return size.width
    return _side_width(size) if with_results else size.width - _side_width(size)


def pattern_rows(size: Size) -> int:
    """The most that the pattern and its notes may take, within their border."""
    if size.height >= SHORT:
        return size.height // 3 - 1
    return max(2, size.height - 5) if size.width >= 72 else 2


def arrange(size: Size, wants: WantedPanels) -> dict[str, Region]:
    """Where the form has no room of its own, it takes that of the results while it has the keys."""
    area, main = size.region, "form" if wants.in_form else "results"
    if size.height < SHORT:
        if size.width < 72:
            return _stack(area, {"pattern": wants.pattern, main: 0}, main)
        left, right = area.split_vertical(widths(size)[0])
        if not wants.match or size.height - wants.pattern < 3:
            return {"pattern": left, main: right}
        return _stack(left, {"pattern": wants.pattern, "match": 0}, "match") | {main: right}
    pattern, body = area.split_horizontal(wants.pattern)
    chart = (6 if body.height >= 26 else 3) * wants.chart
    if size.width >= BESIDE and wants.form:
        left, right = body.split_vertical(size.width - _side_width(size))
        if not wants.results:
            return {"pattern": pattern, "form": left, "match": right}
        paths = _stack(left, {"results": 0, "chart": chart}, "results")
        form = min(wants.form, body.height - min(max(wants.match, 4), body.height // 3))
        return {"pattern": pattern, **paths, **_stack(right, {"form": form, "match": 0}, "match")}
    match = min(wants.match, max(4, body.height // 4))
    if size.height >= TALL and wants.results:
        form = min(wants.form, body.height // (2 if wants.in_form else 4))
        heights = {
            "results": 0,
            "chart": 3 * wants.chart if wants.form else chart,
            "match": match,
            "form": form,
        }
        return {"pattern": pattern, **_stack(body, heights, "results")}
    heights = {main: 0, "chart": 3 * (wants.chart and not wants.in_form and body.height > 14), "match": match}
    return {"pattern": pattern, **_stack(body, heights, main)}


def _stack(area: Region, heights: dict[str, int], stretched: str) -> dict[str, Region]:
    paths, y = {}, area.y
    for name, height in (heights | {stretched: area.height - sum(heights.values())}).items():
        if height > 0:
            paths[name] = Region(area.x, y, area.width, height)
            y += height
    return paths
