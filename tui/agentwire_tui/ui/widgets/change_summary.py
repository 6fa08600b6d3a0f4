"""Words how much has changed in a repository."""

from collections.abc import Sequence

from textual.content import Content

from agentwire_tui.base.plurals import counted
from agentwire_tui.protocol.review import ChangedFile, ChangesReply
from agentwire_tui.ui.theme import MUTED


def change_summary(changes: ChangesReply, width: int) -> Content:
    """Returns `3 files changed +20 -4`, with as much of it as fits."""
    files = counted(changes["count"], "file")
    words = Content.styled(f"{files} changed", MUTED)
    lines = line_counts(changes["files"]) if changes["count"] == len(changes["files"]) else Content()
    for summary in (Content.assemble(words, " ", lines) if lines else words, words):
        if summary.cell_length <= width:
            return summary
    return Content.styled(files, MUTED)


def line_counts(files: Sequence[ChangedFile]) -> Content:
    added, removed = sum(file["added"] or 0 for file in files), sum(file["removed"] or 0 for file in files)
    counts = ((added, "+", "$success"), (removed, "-", "$error"))
    return Content(" ").join(
        Content.styled(f"{sign}{lines:,}", style) for lines, sign, style in counts if lines
    )
