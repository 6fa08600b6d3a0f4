"""Words the line under the pattern, which says how the search is going."""

from textual.content import Content

from agentwire_tui.base.plurals import counted
from agentwire_tui.protocol.lab import LabResults
from agentwire_tui.ui.formatting import plain
from agentwire_tui.ui.lab.search_client import SearchClient
from agentwire_tui.ui.theme import FAINT, MUTED


def pattern_status(search: SearchClient, has_pattern: bool, persistent: bool, width: int) -> Content:
    """Returns the state of the search for a pattern, in the longest form that fits."""
    results = search.results
    if search.failure or not results:
        return _without_results(search)
    state, total = results["state"], results["total_lines"]
    if state in ("failed", "timed_out"):
        return plain(f"✗ {results['message']}", "$error")
    if state == "loading":
        return plain(f"… {results['message']}", MUTED)
    if not has_pattern:
        return Content.styled(f"{counted(total, 'line')} to search", FAINT)
    found = _found(results["count"], persistent)
    if state == "searching":
        progress = results["message"] or f"{results['lines'] / max(total, 1):.0%} searched"
        return found + plain(f" so far · {progress}", MUTED)
    found_in_lines = found + Content.styled(f" in {counted(results['lines'], 'line')}", MUTED)
    examples, seconds = _examples(results), results["seconds"]
    took = Content.styled(f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1000:.0f} ms", FAINT)
    forms = [
        Content.styled(" · ", FAINT).join(parts)
        for parts in ([found_in_lines, *examples, took], [found_in_lines, *examples], [found, *examples])
    ]
    return next((form for form in forms if form.cell_length <= width), forms[-1])


def command_status(search: SearchClient) -> Content:
    """Returns the state of the search for the prompts that an `if_command` matches."""
    if search.failure or not search.results or search.results["state"] != "done":
        return _without_results(search)
    number = search.results["count"]
    found = Content.styled(counted(number, "recorded prompt"), "bold $success" if number else "bold")
    return found + Content.styled(" with a command that it matches whole", MUTED)


def _without_results(search: SearchClient) -> Content:
    return plain(f"✗ {search.failure}", "$error") if search.failure else Content.styled("…", FAINT)


def _found(number: int, persistent: bool) -> Content:
    if not number:
        return Content.styled("No match", "bold")
    if persistent:
        text = f"Came or went {'once' if number == 1 else counted(number, 'time')}"
    else:
        text = "1 match" if number == 1 else f"{number:,} matches"
    return Content.styled(text, "bold $success")


def _examples(results: LabResults) -> list[Content]:
    """Returns the part about the trigger's examples, or nothing if it has none."""
    failed = sum(not verdict["passed"] for verdict in results["examples"])
    if failed:
        verb = "fails" if failed == 1 else "fail"
        return [Content.styled(f"✗ {counted(failed, 'example')} {verb}", "bold $error")]
    if results["examples"]:
        return [Content.styled(f"✓ {counted(len(results['examples']), 'example')}", "$success")]
    return []
