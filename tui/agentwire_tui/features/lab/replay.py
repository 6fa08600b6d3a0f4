"""Plays an asciicast through the reader that live panes have, on the recording's own clock."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from agentwire_tui.agents.profile import Profile
from agentwire_tui.agents.profile_files import load_profiles
from agentwire_tui.agents.screen_state import read_screen
from agentwire_tui.features.lab.asciicast import Cast, Size
from agentwire_tui.features.lab.document import Section
from agentwire_tui.features.lab.matching import raise_too_slow
from agentwire_tui.mirror.mirror import Mirror
from agentwire_tui.mirror.seed import blank_seed
from agentwire_tui.store.blocks import ARRIVAL_SECONDS, Arrival
from agentwire_tui.triggers.matcher import Matcher
from agentwire_tui.triggers.model import Edge, Match
from agentwire_tui.watching.frame_reader import Program
from agentwire_tui.watching.lines.notes import RecordingNote
from agentwire_tui.watching.lines.scanner import Scanner
from agentwire_tui.watching.reader import PaneReader

_SETTLE_SECONDS = 2.0
_ANY_PROGRAM = Program()


def play(cast: Cast, profiles: Path) -> Iterator[Section | float]:
    """Yields the share that is done after each event, and at last a section with all the lines."""
    player = CastPlayer(cast, load_profiles(profiles)[0])
    for index, (moment, event) in enumerate(cast.events):
        player.play(moment, event)
        yield index / len(cast.events)
    player.end()
    if player.lines:
        notes = sorted(player.notes, key=lambda note: note.line_number)
        yield Section.of(0, "\n".join(player.lines), player.arrivals).with_notes(notes)


class CastPlayer:
    """Keeps the reader's clock, and is the sink that records its lines."""

    def __init__(
        self, cast: Cast, profiles: Sequence[Profile], program: Program = _ANY_PROGRAM, title: str = ""
    ) -> None:
        self.lines: list[str] = []
        self.arrivals: list[Arrival] = []
        self.notes: list[RecordingNote] = []
        self._began, self._now = cast.began, 0.0
        seed = blank_seed(cast.size, title)
        self.reader: PaneReader = PaneReader(
            Scanner(Matcher([], raise_too_slow), self, note=self.notes.append),
            Mirror(seed),
            lambda screen: read_screen(profiles, screen, self.reader.frame.screen_state, program.script),
            on_frame=lambda frame: None,
        )
        self.reader.begin(seed, program, self._now)

    def play(self, moment: float, event: bytes | Size) -> None:
        self.wait_until(moment)
        if isinstance(event, bytes):
            self.reader.feed(event, moment)
        else:
            self.reader.resize(*event, moment)

    def wait_until(self, moment: float) -> None:
        """Moves the clock on, and does each tick that falls due on the way."""
        while (deadline := self.reader.deadline) < moment:
            self._now = max(self._now, deadline)
            self.reader.tick(self._now)
        self._now = moment

    def end(self) -> None:
        self.wait_until(self._now + _SETTLE_SECONDS)
        self.reader.end(self._now)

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
        """Does nothing. The reader warns only of a full history, which does not matter here."""
