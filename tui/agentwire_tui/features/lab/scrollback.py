"""Reads the part of a pane's tmux history that its recording lacks."""

import asyncio

from agentwire_tui.agents.screen_state import ScreenState
from agentwire_tui.bookmarks.bookmark import Bookmark, ScreenText
from agentwire_tui.bookmarks.resuming import Resumption
from agentwire_tui.features.lab.document import SearchDocument, Section, lines_of
from agentwire_tui.text.line_key import line_key, without_start
from agentwire_tui.text.redact.lines import redact_lines
from agentwire_tui.tmux.capture import WHOLE_HISTORY, capture
from agentwire_tui.tmux.server import Tmux, TmuxCommand, TmuxError
from agentwire_tui.watching.screen.shown_lines import program_lines
from agentwire_tui.watching.suggestions import Suggestions

_LINES_TO_COMPARE = 50
# Allows for lines that were repainted, or printed between reading the store and reading tmux.
_SPARE_LINES = 200


def history_sizes(tmux: Tmux) -> dict[str, int]:
    rows = _run_tmux(tmux, ["list-panes", "-a", "-F", "#{pane_id} #{history_size}"]).splitlines()
    return {pane: int(size) for pane, size in map(str.split, rows)}


def whole_pane(tmux: Tmux, pane: str, bookmark: Bookmark | None) -> Section | None:
    """Returns all that the pane holds, less what was forgotten and what its shell now suggests."""
    try:
        screen = asyncio.run(capture(tmux, {pane: WHOLE_HISTORY})).get(pane)
    except TmuxError:
        screen = None
    if screen is None:
        return None
    screen = Suggestions().blank_screen(screen, ScreenState())
    if bookmark is None or not bookmark.forgot_at:
        # A capture of the alternate screen leaves out the history behind it.
        shown = "\n".join(line for _, line in screen.lines())
        return _numbered(_lines(tmux, pane) if screen.alternate else _redacted(shown))
    text = ScreenText.of(program_lines(screen, 0), screen, agent=False)
    lines = zip(text.lines, Resumption(bookmark).compare(text, screen), strict=True)
    return _numbered([without_start(line, resumed.omitted) for line, resumed in lines if resumed.is_new])


def older_lines(tmux: Tmux, document: SearchDocument) -> Section | None:
    """Returns the history above the recording's first line, or None if that line cannot be found."""
    if not document.sections or document.sections[0].first != 0:
        return None
    lines = _lines(tmux, document.pane)
    # The very first recorded line may be only the end of a wrapped one.
    wanted = [line_key(line) for line in document.lines(1, _LINES_TO_COMPARE).values() if line.strip()]
    if not wanted:
        return None
    keys = [line_key(line) for line in lines]
    # The first place that fits, so that no line is searched twice.
    for index in range(1, len(keys)):
        if keys[index] == wanted[0] and keys[index : index + len(wanted)] == wanted:
            return _numbered(lines[: index - 1]) if _fits_in(document, len(keys) - index) else None
    return None


def _fits_in(document: SearchDocument, count: int) -> bool:
    """Returns whether the recording has no more lines than the `count` that the history has from there.

    If it has more, the history has lost the recording's start, and what looks like the start is a repeat.
    """
    for section in document.sections:
        for chunk in section.text.chunks:
            if (count := count - sum(bool(line.strip()) for line in lines_of(chunk))) < -_SPARE_LINES:
                return False
    return True


def _lines(tmux: Tmux, pane: str) -> list[str]:
    return _redacted(_run_tmux(tmux, ["capture-pane", "-pJ", "-S", "-", "-t", pane]))


def _redacted(captured: str) -> list[str]:
    return [line.rstrip(" ") for line in redact_lines(captured)[0].split("\n") if line.strip()]


def _numbered(lines: list[str]) -> Section | None:
    """Returns the lines as a section that ends before line 0, where the recording starts."""
    return Section.of(-len(lines), "\n".join(lines)) if lines else None


def _run_tmux(tmux: Tmux, command: TmuxCommand) -> str:
    try:
        return asyncio.run(tmux.run(command))
    except TmuxError:
        return ""  # the pane has just closed
