"""A `PaneReader` on a clock of the test's own."""

from agentwire_tui.bookmarks.resuming import Resumption
from agentwire_tui.mirror.mirror import Mirror
from agentwire_tui.mirror.seed import Seed
from agentwire_tui.text.screen import Screen
from agentwire_tui.triggers.matcher import Matcher
from agentwire_tui.triggers.model import Trigger
from agentwire_tui.watching.frame_reader import Program
from agentwire_tui.watching.lines.scanner import Scanner
from agentwire_tui.watching.reader import PaneReader
from tests.agents.screens import read


class ReaderPane:
    """It is also the reader's sink. What `first` shows is old."""

    def __init__(self, *patterns, size=(80, 8), alternate=False, first=None, bookmark=None):
        self.hits, self.recording, self.warnings, self.frames, self.now = [], {}, [], [], 100.0
        self.notes = []
        triggers = [
            Trigger(f"t{n}", each) if isinstance(each, str) else each for n, each in enumerate(patterns)
        ]
        matcher = Matcher(triggers, lambda _, message: self.warn(message))
        seed = Seed(first or Screen([""] * size[1], *size, alternate=alternate))
        self.reader = PaneReader(
            Scanner(matcher, self, note=self.notes.append), Mirror(seed), self.read_screen, self.frames.append
        )
        self.reader.begin(seed, Program(), self.now, Resumption(bookmark) if first else None)

    def read_screen(self, screen):
        return read(screen, self.reader.frame.screen_state)

    def hit(self, match, edge, line_number):
        self.hits.append(match.text)

    def record(self, first_line, block):
        self.recording |= dict(enumerate(block.split("\n"), first_line))

    def revise(self, line_number, text):
        self.recording[line_number] = text

    def warn(self, message):
        self.warnings.append(message)

    def feed(self, *chunks):
        for chunk in chunks:
            self.reader.feed(chunk.encode() if isinstance(chunk, str) else chunk, self.now)

    def paint(self, *rows, seconds=0.02):
        """Draws a whole screen, which stays for this long."""
        self.feed(frame_of(rows))
        self.wait(seconds)

    def wait(self, seconds):
        until = self.now + seconds
        while (deadline := self.reader.deadline) <= until:
            self.now = max(self.now, deadline)
            self.reader.tick(self.now)
        self.now = until

    def end(self):
        self.reader.end(self.now)


def frame_of(rows):
    return "\x1b[H\x1b[2K" + "\r\n\x1b[2K".join(rows) + "\x1b[J"
