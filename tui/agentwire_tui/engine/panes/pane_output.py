"""Takes one pane's matches and lines, and hands them to the hit reporter, the store and the features."""

import time
from collections.abc import Callable, Iterable

from agentwire_tui.base.topic import FaultHandler, Topic
from agentwire_tui.bookmarks.bookmark import Bookmark, fingerprints
from agentwire_tui.engine.panes.identity import IdentityTracker
from agentwire_tui.engine.panes.services import PaneServices
from agentwire_tui.protocol.events import Hit
from agentwire_tui.store.recordings import NOTES
from agentwire_tui.tmux.listing import ListedPane
from agentwire_tui.triggers.model import Edge, Match, Trigger
from agentwire_tui.watching.lines.notes import REACH_LINES, RecordingNote

AWAITED = "wait --match "  # begins the name of a trigger that is only a client's wait


class TextTopics:
    """Publishes redacted lines as triggers saw them, with the first one's number in its recording."""

    def __init__(self, on_fault: FaultHandler) -> None:
        self.lines_printed: Topic[[PaneOutput, int, str]] = Topic(on_fault)
        self.line_revised: Topic[[PaneOutput, int, str]] = Topic(on_fault)


class PaneOutput:
    """Takes one pane's lines and matches, and records, reports and publishes them."""

    def __init__(self, services: PaneServices, topics: TextTopics, server: str, listed: ListedPane) -> None:
        self._services, self._topics = services, topics
        self.recording = f"{server}/{listed.id}"
        self.match_appeared: Topic[[Match]] = Topic()
        # The patterns that clients wait for. Their matches are no hits, and go only to these functions.
        self.awaited: dict[Trigger, Callable[[Match], None]] = {}
        self.catching_up = False  # true while reading what the pane showed before we came
        self.forgot_at = 0  # this and `forgotten` are explained in `Bookmark`
        self.forgotten: set[str] = set()
        self._fired_before: set[tuple[str, str]] = set()  # triggers and texts, of an earlier engine
        # By trigger, the persistent matches that show now and have not been forgotten.
        self._showing: dict[str, Match] = {}
        self.identity = IdentityTracker(lambda: self.listed, self.note)
        self.describe(listed)

    def resume(self, hits: Iterable[Hit], bookmark: Bookmark) -> None:
        """Takes over from an earlier engine, which stored these hits last."""
        latest = {hit["trigger"]: hit for hit in hits}
        self._fired_before = {(name, hit["text"]) for name, hit in latest.items() if hit["edge"] == "appear"}
        self.forgot_at, self.forgotten = bookmark.forgot_at, set(bookmark.forgotten)

    def forget(self, next_line: int, shown: str) -> None:
        """Stops storing hits of persistent triggers on the lines with these fingerprints."""
        matched = fingerprints(line for match in self._showing.values() for line in match.line.split("\n"))
        self.forgot_at, self.forgotten = next_line, {*shown, *matched}
        self._showing.clear()
        self.identity.note_again()

    def describe(self, listed: ListedPane) -> None:
        """Takes the pane's latest listing, and names its recording in the store."""
        self.listed = listed
        self._recorded = self._services.active_config.records(listed)
        self.identity.note_again()
        if self._recorded:
            self._services.store.describe(
                self.recording, pane=listed.id, session=listed.session, label=listed.label
            )

    @property
    def muted(self) -> bool:
        return self._services.hits.is_muted(self.recording)

    def is_within(self, trigger: Trigger) -> bool:
        """Whether the pane fits the trigger's `windows`, `agents` and `folders` now."""
        return not trigger.picks_panes or self.identity.now().is_within(trigger)

    def hit(self, match: Match, edge: Edge, line_number: int) -> None:
        """Reports a match, unless an earlier engine has reported it already."""
        if match.trigger.name.startswith(AWAITED):
            if on_match := self.awaited.get(match.trigger):  # a match that could still grow may come later
                on_match(match)
            return
        if not self._services.hits.is_on(match.trigger, self.listed, self.recording):
            return
        if match.trigger.picks_panes and not self.identity.of_new_lines().is_within(match.trigger):
            return
        if edge == "appear" and match.origin.source == "screen":
            self.match_appeared.publish(match)
        is_forgotten = match.trigger.persistent and self._follow_persistent(match, edge)
        is_known = is_forgotten or (match.trigger.name, match.text) in self._fired_before
        if not (self.catching_up and is_known):
            keep = self._recorded and not is_forgotten
            self._services.hits.fire(self.listed, self.recording, match, edge, line_number, keep)

    def _follow_persistent(self, match: Match, edge: Edge) -> bool:
        """Notes that a persistent match has come or gone. Returns whether its text is forgotten."""
        lines = set(fingerprints(match.line.split("\n"))) if self.forgotten else set()
        if edge == "disappear":
            self.forgotten -= lines
            return self._showing.pop(match.trigger.name, None) is None and self.forgot_at > 0
        if lines and lines <= self.forgotten:
            return True
        self._showing[match.trigger.name] = match
        return False

    def record(self, first_line: int, block: str) -> None:
        if self.forgotten:  # a line that is printed again is new, and the others scroll out of reach
            lines = block.split("\n", REACH_LINES)
            in_reach = first_line + len(lines) < self.forgot_at + REACH_LINES
            self.forgotten = self.forgotten - set(fingerprints(lines)) if in_reach else set()
        self.record_unshown(first_line, block)
        self._topics.lines_printed.publish(self, first_line, block)

    def record_unshown(self, first_line: int, block: str) -> None:
        """Records lines that are not from the screen. No feature gets them, so none sends them on."""
        if self._recorded:
            self._services.store.record(self.recording, first_line, block, time.time())
        self.identity.lines_recorded(first_line)  # after them: the store drops notes that have no lines

    def revise(self, line_number: int, text: str) -> None:
        if self._recorded:
            self._services.store.revise(self.recording, line_number, text)
        self._topics.line_revised.publish(self, line_number, text)

    def note(self, note: RecordingNote) -> None:
        if self._recorded:
            self._services.store.record(self.recording + NOTES, 0, note.written(), time.time())

    def warn(self, message: str) -> None:
        """Warns about this pane. The message continues a sentence that begins with the pane's name."""
        self._services.events.warn(f"{self.listed.mention} {message}", pane=self.listed.id)

    def warn_even_if_repeated(self, message: str) -> None:
        """Warns even if the same message was shown in the last 30 s, as it tells of a new gap."""
        self._services.events.withdraw(f"{self.listed.mention} {message}")
        self.warn(message)
