"""Gives a text from a session file to a pane's triggers and recording, a piece at a time."""

import asyncio
import time
from collections.abc import Iterator

from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.features.session_files.records import Text
from agentwire_tui.text.controls import without_controls
from agentwire_tui.text.redact import NOTHING
from agentwire_tui.text.stream import as_terminal_shows
from agentwire_tui.watching.lines.session_text import scan_session_text

_PIECE_CHARACTERS = 32 << 10
_WIDTH = 10_000  # for a carriage return, which goes back to the start of its row
_BACKLOG_SECONDS = 0.02


async def feed_text(pane: WatchedPane, text: Text) -> None:
    """Searches and records the text. Other panes get their turn between its pieces."""
    carry, left = NOTHING, len(text.text)
    for index, piece in enumerate(_pieces(text.text)):
        if index:
            await asyncio.sleep(0)
        while not pane.wants_output():
            await asyncio.sleep(_BACKLOG_SECONDS)
        left -= len(piece)
        shown = without_controls(as_terminal_shows(piece.encode(errors="replace").decode(), _WIDTH))
        carry = scan_session_text(
            pane.reader.scanner,
            shown,
            text.kind,
            carry,
            pane.output.record_unshown,
            time.monotonic(),
            left > 0,
        )


def _pieces(text: str) -> Iterator[str]:
    """Cuts the text between lines. A line that is longer than a piece is cut at a space, if it has one."""
    start = 0
    while len(text) - start > _PIECE_CHARACTERS:
        limit = start + _PIECE_CHARACTERS
        stop = text.rfind("\n", start, limit) + 1 or text.rfind(" ", start, limit) + 1 or limit
        yield text[start:stop]
        start = stop
    yield text[start:]
