"""Adds up what several machines have found."""

import time
from collections.abc import Iterator, Sequence

from agentwire_tui.features.hosts.hub.lab.search_parts import FarPart, SearchPart
from agentwire_tui.protocol.lab import (
    SPARKLINE_BUCKETS,
    LabMatch,
    LabResults,
    LabWarning,
    SearchState,
    Sparkline,
)

NOTICE_SECONDS = 0.25  # after this long, the results say which hosts they wait for
_STOPPED = ("timed_out", "failed")
_LONGEST_MESSAGE = 500
_MOST_WARNINGS = 5  # of one host
_MOST_CAUSES = 2
_LAST_TIME = 2**34


def shown_parts(near: SearchPart, far: Sequence[FarPart]) -> list[tuple[SearchPart, LabResults]]:
    """Returns the parts whose matches count just now, with their results."""
    parts = [near, *(part for part in far if not part.is_silent)]
    return [(part, part.results) for part in parts if part.results]


def merged_results(
    search: int, near: SearchPart, far: Sequence[FarPart], is_of_one_host: bool, matches: list[LabMatch]
) -> LabResults:
    results = [each for _, each in shown_parts(near, far)]
    state, message = _state(near, far, is_of_one_host, any(each["lines"] for each in results))
    own_warnings = near.results["warnings"] if near.results else []
    far_warnings = (each for part in far for each in _warnings(part, own_warnings, is_of_one_host))
    return LabResults(
        type="lab_results",
        time=time.time(),
        search=search,
        state=state,
        message=message[:_LONGEST_MESSAGE],
        count=sum(each["count"] for each in results),
        lines=sum(each["lines"] for each in results),
        total_lines=sum(each["total_lines"] for each in results),
        seconds=sum(each["seconds"] for each in results),
        last=max((last for each in results if (last := each.get("last"))), default=None),
        matches=matches,
        panes=sorted((pane for each in results for pane in each["panes"]), key=lambda pane: -pane["count"]),
        sparkline=merged_sparkline([each["sparkline"] for each in results if each["sparkline"]]),
        examples=near.results["examples"] if near.results else [],
        warnings=[*([] if is_of_one_host else _not_searched(far)), *own_warnings, *far_warnings],
    )


def merged_sparkline(lines: Sequence[Sparkline]) -> Sparkline | None:
    """Sorts the counts into buckets that cover them all. Matches without a time are left out, as in one."""
    timed = [
        line
        for line in lines
        if line["axis"] == "time" and line["counts"] and 0 <= line["start"] < line["end"] <= _LAST_TIME
    ]
    if len(timed) <= 1:
        return next(
            iter([*timed, *(line for line in lines if line["axis"] == "lines" and line["counts"])]), None
        )
    steps = [(line["end"] - line["start"]) / len(line["counts"]) for line in timed]
    buckets = [
        (int(line["start"] + (index + 0.5) * step), count)
        for line, step in zip(timed, steps, strict=True)
        for index, count in enumerate(line["counts"])
    ]
    low, high, width = min(buckets)[0], max(buckets)[0], 1
    while width < max(steps) or high // width - low // width >= SPARKLINE_BUCKETS:
        width *= 2
    counts = [0] * (high // width - low // width + 1)
    for second, count in buckets:
        counts[second // width - low // width] += count
    start = low // width * width
    return Sparkline(axis="time", start=start, end=start + len(counts) * width, counts=counts)


def _state(
    near: SearchPart, far: Sequence[FarPart], is_of_one_host: bool, has_searched: bool
) -> tuple[SearchState, str]:
    if near.results and near.results["state"] in _STOPPED:
        return near.results["state"], near.results["message"]
    for part in far if is_of_one_host else ():
        if part.trouble:
            return "failed", part.trouble
        if part.results and part.results["state"] in _STOPPED:
            return part.results["state"], f"{part.name}: {part.results['message']}"
    owing = [part for part in far if not (part.is_finished or part.trouble or part.is_silent)]
    if near.is_finished and not owing:
        return "done", ""
    slow = [part.name for part in owing if part.quiet_seconds >= NOTICE_SECONDS]
    waiting = f"waiting for {', '.join(slow)}" if slow else ""
    loading = [
        f"{part.name}: {results['message']}" if part.name else results["message"]
        for part, results in shown_parts(near, far)
        if results["state"] == "loading" and results["message"]
    ]
    return ("searching", waiting) if has_searched else ("loading", next(iter(loading), waiting))


def _not_searched(far: Sequence[FarPart]) -> list[LabWarning]:
    """Names the hosts whose matches are missing. Several share one warning, which leaves room for others."""
    missing = [part for part in far if part.trouble or part.is_silent]
    causes = [part.trouble or f"{part.name} has not answered yet" for part in missing]
    if len(missing) > _MOST_CAUSES:
        causes = [", ".join(part.name for part in missing)]
    return [LabWarning(kind="host", message=f"Not searched: {cause}") for cause in causes]


def _warnings(part: FarPart, own: Sequence[LabWarning], is_of_one_host: bool) -> Iterator[LabWarning]:
    """Yields those of a host's warnings that are not about the pattern alone."""
    if (results := part.results) is None or part.is_silent:
        return
    if results["state"] in _STOPPED and not is_of_one_host:
        cause = results["message"][:_LONGEST_MESSAGE]
        yield LabWarning(kind="host", message=f"Searched only in part: {part.name}: {cause}")
    for warning in results["warnings"][:_MOST_WARNINGS]:
        if warning not in own and warning["kind"] not in ("empty", "mode"):
            message = f"{part.name}: {warning['message'][:_LONGEST_MESSAGE]}"
            yield LabWarning(kind=warning["kind"], message=message)
