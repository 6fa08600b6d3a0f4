"""Plays an asciicast through a private tmux and the engine's lanes, on the recording's own clock.

Time stands still while tmux renders, so the machine's load has no effect, and pauses are free.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

from agentwire_tui.agents.profile import Profile
from agentwire_tui.agents.profile_files import load_profiles
from agentwire_tui.agents.screen_state import ScreenState, read_screen
from agentwire_tui.features.lab.asciicast import Cast, Size
from agentwire_tui.features.lab.document import Section
from agentwire_tui.features.lab.matching import raise_too_slow
from agentwire_tui.features.lab.scratch_pane import ScratchPane, open_scratch_pane
from agentwire_tui.store.blocks import ARRIVAL_SECONDS, Arrival
from agentwire_tui.triggers.matcher import Matcher
from agentwire_tui.triggers.model import Edge, Match
from agentwire_tui.watching.lanes import FirstLook, Lanes
from agentwire_tui.watching.notes import RecordingNote
from agentwire_tui.watching.scanner import Scanner
from agentwire_tui.watching.status import Status

# The least time between two captures, as for a live pane.
_CAPTURE_GAP_SECONDS = 0.02
_SETTLE_SECONDS = 2.0


def play(cast: Cast, profiles: Path) -> Iterator[Section | float]:
    """Yields the share that is done after each event, and at last a section with all the lines."""
    with open_scratch_pane(cast.size) as pane:
        player = _CastPlayer(pane, load_profiles(profiles)[0], cast.began)
        for index, (moment, event) in enumerate(cast.events):
            player.wait_until(moment)
            if isinstance(event, bytes):
                player.print(event)
            else:
                player.resize(event)
            yield index / len(cast.events)
        player.end()
    if player.lines:
        notes = sorted(player.notes, key=lambda note: note.line_number)
        yield Section.of(0, "\n".join(player.lines), player.arrivals).with_notes(notes)


class _CastPlayer:
    """Feeds an asciicast to the lanes as the engine would, and is the sink that records their lines."""

    def __init__(self, pane: ScratchPane, profiles: Sequence[Profile], began: float) -> None:
        self.lines: list[str] = []
        self.arrivals: list[Arrival] = []
        self.notes: list[RecordingNote] = []
        self._pane, self._profiles, self._began = pane, profiles, began
        self._now = self._captured_at = 0.0
        self._screen_state, self._status = ScreenState(), Status()
        self._lanes = Lanes(Scanner(Matcher([], raise_too_slow), self, note=self.notes.append))
        self._lanes.begin(FirstLook(pane.capture(0), self._screen_state), self._now, fire=True)

    def print(self, data: bytes) -> None:
        self._pane.write(data)
        self._lanes.feed(data, self._now)

    def resize(self, size: Size) -> None:
        self._pane.resize(size)
        self._lanes.resize(*size)
        self._lanes.look(self._now)

    def wait_until(self, moment: float) -> None:
        """Moves the clock on, and does each tick and capture that falls due on the way."""
        while True:
            due = self._lanes.capture_due
            capture_at = None if due is None else max(due, self._captured_at + _CAPTURE_GAP_SECONDS)
            times = [time for time in (self._lanes.deadline, capture_at) if time is not None]
            if not times or min(times) >= moment:
                break
            self._now = max(self._now, min(times))
            self._lanes.tick(self._now)
            if capture_at is not None and capture_at <= self._now:
                self._capture()
        self._now = moment

    def end(self) -> None:
        self.wait_until(self._now + _SETTLE_SECONDS)
        self._lanes.end(self._now)

    def _capture(self) -> None:
        lanes, now = self._lanes, self._now
        self._captured_at = now
        lanes.capture_started()
        screen = self._pane.capture(lanes.history_for(self._screen_state))
        self._screen_state = read_screen(self._profiles, screen, self._screen_state)
        lanes.show(screen, self._screen_state, now, ignored=False)
        self._follow_dialog()

    def _follow_dialog(self) -> None:
        status, lane = self._status, self._lanes.screen_lane
        before = status.dialog and status.dialog.id
        status.observe(self._screen_state, self._now, transcript_grows=False)
        if (status.dialog and status.dialog.id) != before:
            if before:
                lane.dialog_text.closed(self._now)
            if status.dialog and (lines := [line.text for line in lane.output if line.role == "dialog"]):
                lane.dialog_text.opened(lines, lane.transcript.showing, fire=True)
                self._lanes.scanner.notes.command(status.dialog, lines, self._lanes.scanner.next_number)
        if status.look_again is not None:
            self._lanes.look(status.look_again)

    def record(self, first_line: int, block: str) -> None:
        time = self._began + self._now
        if not self.arrivals or time - self.arrivals[-1].time >= ARRIVAL_SECONDS:
            self.arrivals.append(Arrival(first_line, time))
        self.lines += block.split("\n")

    def revise(self, line_number: int, text: str) -> None:
        self.lines[line_number] = text

    def hit(self, match: Match, edge: Edge, line_number: int) -> None:
        """Does nothing, as the player has no triggers."""

    def warn(self, message: str) -> None:
        """Does nothing. The lanes warn only of a full history, which does not matter here."""
