"""Where one pane's hits and lines go."""

import time
from collections.abc import Callable

from agentwire_tui.engine.services import Services
from agentwire_tui.store.recordings import NOTES
from agentwire_tui.tmux.listing import ListedPane
from agentwire_tui.triggers.model import Edge, Match
from agentwire_tui.watching.notes import Note


class PaneOutput:
    def __init__(self, services: Services, server: str, listed: ListedPane) -> None:
        self._services = services
        self.recording = f"{server}/{listed.id}"
        self.on_appear: Callable[[Match], None] = lambda _: None
        self.catching_up = False  # on what the pane showed before we came
        self.describe(listed)

    def describe(self, listed: ListedPane) -> None:
        self.listed = listed
        self._recorded = self._services.rules.records(listed)
        if self._recorded:
            self._services.store.describe(
                self.recording, pane=listed.id, session=listed.session, label=listed.label
            )

    @property
    def muted(self) -> bool:
        return self._services.hits.is_muted(self.recording)

    def hit(self, match: Match, edge: Edge, line_number: int) -> None:
        if not self._services.hits.is_on(match.trigger, self.listed, self.recording):
            return
        if edge == "appear":
            self.on_appear(match)
        if not self.is_known(match):
            self._services.hits.fire(self.listed, self.recording, match, edge, line_number, self._recorded)

    def is_known(self, match: Match) -> bool:
        return self.catching_up and self._services.hits.fired_before_restart(self.recording, match)

    def record(self, first_line: int, block: str) -> None:
        if self._recorded:
            self._services.store.record(self.recording, first_line, block, time.time())
        for follow in self._services.feeds.lines:
            follow(self, first_line, block)

    def revise(self, line_number: int, text: str) -> None:
        if self._recorded:
            self._services.store.revise(self.recording, line_number, text)
        for follow in self._services.feeds.revisions:
            follow(self, line_number, text)

    def note(self, note: Note) -> None:
        if self._recorded:
            self._services.store.record(self.recording + NOTES, 0, note.written(), time.time())

    def warn(self, message: str) -> None:
        self._services.audience.warn(f"{self.listed.label} {message}", pane=self.listed.id)

    def warn_anew(self, message: str) -> None:
        """Of a new gap, which the same words a moment ago did not cover."""
        self._services.audience.withdraw(f"{self.listed.label} {message}")
        self.warn(message)
