"""Keeps each pane's bookmark in the store: when watching begins, when it ends, and at `forget`."""

import asyncio
import contextlib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from agentwire_tui.agents.screen_state import ScreenState
from agentwire_tui.bookmarks.bookmark import KEY_PREFIX, Bookmark, ScreenText, fingerprints, redacted
from agentwire_tui.bookmarks.resuming import Resumption
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.engine.panes.services import PaneServices
from agentwire_tui.mirror.seed import Seed
from agentwire_tui.protocol.events import Hit
from agentwire_tui.store.forgotten_panes import ForgottenPanes
from agentwire_tui.store.tables import StoreTables
from agentwire_tui.tmux.jobs import Jobs
from agentwire_tui.tmux.server import TmuxError
from agentwire_tui.triggers.persistent import WINDOW_LINES
from agentwire_tui.watching.screen.shown_lines import conversation_or_rows

OLD_HISTORY_ROWS = 5000
# A recording also has lines that were overwritten or cleared.
_MOST_RECORDED_LINES = 2 * OLD_HISTORY_ROWS
_RECALLED_HITS = 300
_CAPTURE_SECONDS = 2.0
_CAPTURES_AT_ONCE = 4


class StoredHistory(NamedTuple):
    """What the store knows of a pane that an engine begins to watch."""

    resumption: Resumption
    hits: Sequence[Hit] = ()


class FullCapture(NamedTuple):
    """What a capture with its history showed, without its text."""

    bookmark: Bookmark | None  # None if an agent did not show the end of its conversation
    last_lines: str  # fingerprints
    # As they were just before the capture:
    next_line: int
    printed_at: float


class Bookmarks:
    """Lets a later engine go on where this one stopped, so that it records and fires nothing twice."""

    def __init__(self, services: PaneServices, forgotten_folder: Path) -> None:
        self._services, self._store = services, services.store
        self._forgotten = ForgottenPanes(forgotten_folder)
        self._open: Collection[str] | None = None

    async def stored_history(self, recording: str) -> StoredHistory:
        if_lost = _all_forgotten(1) if recording in self._forgotten else None

        def read(tables: StoreTables) -> StoredHistory:
            kept = tables.kept(KEY_PREFIX + recording)
            bookmark = Bookmark.from_json(kept) if kept else if_lost
            end, _ = tables.end_of(recording, 0)
            count = max(1, end - bookmark.revisable_from) if bookmark else end
            _, lines = tables.end_of(recording, min(count, _MOST_RECORDED_LINES))
            return StoredHistory(
                Resumption(bookmark, lines, end), tables.recent_hits_of(recording, _RECALLED_HITS)
            )

        return await self._store.ask(read, StoredHistory(Resumption(if_lost)))

    def begin(self, pane: WatchedPane, seed: Seed, jobs: Jobs, new: bool, earlier: StoredHistory) -> None:
        """Begins to watch the pane. A new one needs no bookmark yet, as all that it shows is recorded."""
        resumption, output = earlier.resumption, pane.output
        output.resume(earlier.hits, resumption.bookmark)
        if resumption.bookmark.covers_all:
            output.forgotten.update(_last_lines(seed, _texts(pane, seed)[0] or ()))
        pane.begin(seed, jobs, new, resumption)
        is_wanted = self._services.active_config.records(pane.listed) or resumption.bookmark.covers_all
        if is_wanted and not new and resumption.is_complete:
            bookmark = _with_position(_bookmark_of(seed, resumption.texts, pane.screen_state), pane)
            # Only the lines on the screen can be revised, and they were numbered last.
            first = max(0, min(resumption.next_line, bookmark.next_line) - 1)
            first = max(first, bookmark.next_line - seed.screen.height)
            self._save(output.recording, replace(bookmark, revisable_from=first))

    async def capture_all(self, panes: Iterable[WatchedPane]) -> dict[WatchedPane, FullCapture]:
        """Captures the panes with their history. Those that do not answer in time are left out.

        All the costly work is done here, a pane at a time, so that hits go on meanwhile.
        """
        captures: dict[WatchedPane, FullCapture] = {}
        slots = asyncio.Semaphore(_CAPTURES_AT_ONCE)

        async def capture_one(pane: WatchedPane) -> None:
            async with slots:
                before = pane.reader.scanner.next_number, pane.printed_at
                with contextlib.suppress(TmuxError, TimeoutError):
                    if seed := await pane.capture_whole(OLD_HISTORY_ROWS):
                        texts, screen_state = _texts(pane, seed)
                        bookmark = None if texts is None else _bookmark_of(seed, texts, screen_state)
                        captures[pane] = FullCapture(bookmark, _last_lines(seed, texts or ()), *before)

        if tasks := [asyncio.create_task(capture_one(pane)) for pane in panes]:
            await asyncio.wait(tasks, timeout=_CAPTURE_SECONDS)
            for task in tasks:
                task.cancel()
        return captures

    def is_outdated(self, pane: WatchedPane) -> bool:
        """Returns whether the pane has printed something to record since its bookmark was saved."""
        return not pane.output.catching_up and self._services.active_config.records(pane.listed)

    def end(self, pane: WatchedPane, capture: FullCapture) -> None:
        """Saves the last bookmark of a pane. Call it once the pane is closed and all its output recorded."""
        if capture.bookmark:
            bookmark = _with_position(capture.bookmark, pane)
            if pane.printed_at != capture.printed_at:
                bookmark = replace(bookmark, next_line=capture.next_line, revisable_from=capture.next_line)
            self._save(pane.output.recording, bookmark)

    def forget(self, pane: WatchedPane, capture: FullCapture | None) -> None:
        """Marks all that the pane shows as forgotten. Erase its recording before it gets more lines."""
        pane.output.forget(pane.reader.forget(), capture.last_lines if capture else "")
        if capture and capture.bookmark:
            self._forgotten.add(pane.output.recording)
            self._save(pane.output.recording, _with_position(capture.bookmark, pane))
        else:
            self.forget_unread(pane.output.recording, pane.output.forgot_at)

    def forget_unread(self, recording: str, next_line: int = 1) -> None:
        """Marks all of a pane as forgotten without reading it, as it is unwatched or does not answer."""
        self._forgotten.add(recording)
        self._save(recording, _all_forgotten(next_line))

    async def keep_only(self, recordings: Collection[str]) -> None:
        """Removes the bookmarks of panes that have closed."""

        def closed(tables: StoreTables) -> list[str]:
            keys = tables.journal.keys(KEY_PREFIX)
            return [key for key in keys if key.removeprefix(KEY_PREFIX) not in recordings]

        known, self._open = self._open, recordings
        if known is None or any(recording not in recordings for recording in known):
            self._forgotten.keep_only(recordings)
            for key in await self._store.ask(closed, list[str]()):
                self._store.keep_soon(key, None)

    def _save(self, recording: str, bookmark: Bookmark) -> None:
        self._store.keep_soon(KEY_PREFIX + recording, bookmark.as_json())


def _all_forgotten(next_line: int) -> Bookmark:
    return Bookmark(covers_all=True, next_line=next_line, forgot_at=next_line)


def _bookmark_of(seed: Seed, texts: Sequence[ScreenText], screen_state: ScreenState) -> Bookmark:
    dialog = screen_state.dialog.id if screen_state.dialog else ""
    return replace(Bookmark.of(texts, seed.screen), dialog=dialog)


def _with_position(bookmark: Bookmark, pane: WatchedPane) -> Bookmark:
    """Returns the bookmark with the place where the pane's recording stands now."""
    next_line = pane.reader.scanner.next_number
    return replace(
        bookmark,
        next_line=next_line,
        revisable_from=next_line,
        forgot_at=pane.output.forgot_at,
        forgotten="".join(sorted(pane.output.forgotten)),
    )


def _texts(pane: WatchedPane, seed: Seed) -> tuple[list[ScreenText] | None, ScreenState]:
    """Returns the text of each of the pane's screens, and its state.

    The texts are None while an agent shows something other than the end of its conversation.
    """
    screen, is_ignored = seed.screen, pane.screen_state.ignored
    screen_state = ScreenState() if is_ignored else pane.read(screen)
    texts = [ScreenText.behind(seed.main_screen, screen)] if screen.alternate else []
    if is_ignored and screen.alternate:
        return texts, screen_state
    if screen_state.scrolled or (lines := conversation_or_rows(screen, screen_state)) is None:
        return None, screen_state
    return [*texts, ScreenText.of(lines, screen, screen_state.is_agent)], screen_state


def _last_lines(seed: Seed, texts: Iterable[ScreenText]) -> str:
    """Returns fingerprints of all that a persistent trigger can see: lines, and rows as drawn."""
    screen = seed.screen
    reach = WINDOW_LINES + screen.height
    drawn = redacted(screen.rows[-reach:]), redacted([text for _, text in screen.lines()[-reach:]])
    return "".join([*map(fingerprints, drawn), *(text.fingerprints[-reach:] for text in texts)])
