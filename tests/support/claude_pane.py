"""Frames of Claude Code, drawn for a reader on a clock of the test's own."""

from tests.agents.screens import screen_of
from tests.support.reader_pane import ReaderPane

HEIGHT = 20


def claude_with(rows, width=80, working=False):
    box = ["─" * width, "❯\xa0", "─" * width, "  esc to interrupt" * working]
    return screen_of("\n".join(["", *rows, "", "", *box]), (width, HEIGHT), alternate=True)


class ClaudePane(ReaderPane):
    def __init__(self, pattern, first=None, width=80):
        super().__init__(pattern, size=(width, HEIGHT), alternate=True, first=first)

    def glimpse(self, screen):
        self.show(screen, 0.02)

    def show(self, screen, seconds):
        rows = "".join(f"\x1b[{number}H\x1b[2K{row}" for number, row in enumerate(screen.styled_rows, 1))
        self.feed(f"\x1b[?2026h{rows}\x1b[{screen.cursor[1] + 1}H\x1b[?2026l")
        self.wait(seconds)
