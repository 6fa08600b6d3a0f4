"""Records what a pane showed before this engine came, as far as its recording lacks it. None of it fires."""

from collections.abc import Sequence

from agentwire_tui.bookmarks.resuming import Resumed
from agentwire_tui.text.line_key import line_key, without_start
from agentwire_tui.text.redact.lines import redact_rows
from agentwire_tui.watching.lines.line import LiveLine
from agentwire_tui.watching.lines.scanner import Scanner


def record_missing(
    scanner: Scanner, lines: Sequence[str], resumed: Sequence[Resumed], from_agent: bool
) -> None:
    """Records those of these finished, redacted lines that the recording lacks."""
    new = []
    for text, (is_new, number, omitted) in zip(lines, resumed, strict=False):
        if number is not None:
            scanner.sink.revise(number, text)
        elif is_new:
            new.append(without_start(text, omitted))
    if new:
        scanner.scan_block(as_block(new, from_agent), fire=False)


def as_block(lines: Sequence[str], from_agent: bool) -> str:
    """Joins lines of the history. An agent's are masked here, as a block's search misses a cropped key."""
    block = "\n".join(lines)
    return redact_rows(block, may_be_cut=True) if from_agent else block


def tie_to_recording(
    lines: Sequence[LiveLine], texts: Sequence[str], resumed: Sequence[Resumed]
) -> set[LiveLine]:
    """Gives the screen's lines their places in the recording. Returns those not to be recorded again."""
    old = set()
    for line, text, (is_new, number, omitted) in zip(lines, texts, resumed, strict=True):
        line.number, line.omitted = number, omitted
        if not is_new and number is None:
            line.old_key = line.key
            line.omitted = line_key(text) if line.being_written else ""
            old.add(line)
    return old
