"""Frames of Claude Code, shown to the lanes on a clock of the test's own."""

from agentwire_tui.agents.screen_state import ScreenState
from agentwire_tui.text.screen import Screen
from agentwire_tui.triggers.matcher import Matcher
from agentwire_tui.triggers.model import Trigger
from agentwire_tui.watching.lanes import FirstLook, Lanes
from agentwire_tui.watching.scanner import Scanner
from tests.agents.screens import read, screen_of

HEIGHT = 20


def claude_with(rows, width=80, working=False):
    box = ["─" * width, "❯\xa0", "─" * width, "  esc to interrupt" * working]
    return screen_of("\n".join(["", *rows, "", "", *box]), (width, HEIGHT), alternate=True)


class ClaudePane:
    """It is also the lanes' sink. What `first` shows is old."""

    def __init__(self, pattern, first=None, width=80):
        self.hits, self.now = [], 100.0
        screen = first or Screen([""] * HEIGHT, width, HEIGHT, alternate=True)
        self.lanes = Lanes(Scanner(Matcher([Trigger("any", pattern)], print), self))
        self.lanes.begin(FirstLook(screen, read(first) if first else ScreenState()), self.now, fire=False)

    def hit(self, match, edge, line_number):
        self.hits.append(match.text)

    def record(self, first_line, block):
        pass

    revise = record

    def glimpse(self, screen):
        """The frame lasts for one capture."""
        self.lanes.feed(b"\x1b[H" + b"\n" * HEIGHT, self.now)
        self._capture(screen)
        self.now += 0.02

    def show(self, screen, seconds):
        until = self.now + seconds
        self.lanes.feed(b"\x1b[H" + b"\n" * HEIGHT, self.now)
        self.lanes.look(self.now)
        while (due := self.lanes.capture_due) is not None and due <= until:
            self.now = max(self.now, due)
            self._capture(screen)
        self.now = until
        self.lanes.tick(self.now)

    def _capture(self, screen):
        self.lanes.capture_started()
        self.lanes.show(screen, read(screen), self.now, ignored=False)
        self.lanes.tick(self.now)
