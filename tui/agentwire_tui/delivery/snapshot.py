"""Holds one look at a terminal, and finds where a message's text shows in it."""

import re
import unicodedata
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePath

from rich.cells import cell_len

from agentwire_tui.agents.screen_state import ScreenState
from agentwire_tui.agents.terminal import ReadScreen, TerminalIO
from agentwire_tui.delivery.modes import HasModes, TerminalModes
from agentwire_tui.text.screen import Screen

_COMPARED_CHARACTERS = 24
_MOST_CAPTURES = 4
_ARGUMENT_HINT = re.compile(r"  +[\[<].*", re.DOTALL)
_CLOSE_ARGUMENT_HINT = re.compile(r" [\[<].*", re.DOTALL)  # only the cursor tells it from typed text
# Terminals and agents disagree on emoji and marks, and wrap where they like.
_UNRELIABLE_CHARACTER = re.compile(r"[^!-~\w]")


def comparable(text: str) -> str:
    """Returns the characters that any screen shows as they were typed."""
    return _UNRELIABLE_CHARACTER.sub("", unicodedata.normalize("NFC", text))


@dataclass(frozen=True)
class TerminalSnapshot:
    """A terminal's screen, what its profile reads from that, and its modes, all at one moment."""

    screen: Screen
    screen_state: ScreenState
    modes: TerminalModes = field(default_factory=TerminalModes)

    @cached_property
    def cursor_row(self) -> int:
        return min(self.screen.top + self.screen.cursor[1], len(self.screen.rows) - 1)

    @cached_property
    def command(self) -> str:
        """The foreground program's name, read in one go with the modes if possible."""
        arguments = self.modes.arguments
        return PurePath(arguments[0]).name.lstrip("-") if arguments else self.screen.command

    @cached_property
    def line_row(self) -> int:
        """The row on which the cursor's line begins."""
        row = self.cursor_row
        while row - 1 in self.screen.wrapped and not self._follows_our_line(row):
            row -= 1
        return row

    def _follows_our_line(self, row: int) -> bool:
        """Whether the row starts a new line after one that we entered.

        If a line that we entered filled its last row exactly, tmux still joins the next row to it.
        """
        ours, rows = comparable(self.modes.last_paste)[-_COMPARED_CHARACTERS:], self.screen.rows
        above = comparable(rows[row - 1])
        is_new = row == self.cursor_row and not (above + comparable(rows[row])).endswith(ours)
        return is_new and above.endswith(ours)

    def history_row_of(self, row: int) -> int:
        """Returns the row's number in the pane's whole history, which scrolling does not change."""
        return self.screen.history_size + row - self.screen.top

    @cached_property
    def row_before_cursor(self) -> str:
        """The cursor's row up to the cursor, with its spaces."""
        column = self.screen.cursor[0]
        text = self.screen.rows[self.cursor_row][:column]
        while cell_len(text) > column:
            text = text[:-1]
        return text + " " * (column - cell_len(text))

    @cached_property
    def before_cursor(self) -> str:
        """The cursor's line up to the cursor, with its spaces."""
        earlier = self.screen.rows[self.line_row : self.cursor_row]
        return (
            "".join(row + " " * (self.screen.width - cell_len(row)) for row in earlier)
            + self.row_before_cursor
        )

    @property
    def cursor_line(self) -> str:
        return next(text for first, text in reversed(self.screen.lines()) if first <= self.cursor_row)

    def differs_from(self, other: "TerminalSnapshot") -> bool:
        """Whether anything has been drawn between the two."""
        one, two = ((s.rows[s.top :], s.cursor, s.history_size) for s in (self.screen, other.screen))
        return one != two

    def copies_of(self, text: str) -> int:
        """Returns how often the end of the text shows."""
        tail = comparable(text)[-_COMPARED_CHARACTERS:]
        return comparable("".join(self.screen.rows)).count(tail) if tail else 0

    def cursor_follows(self, text: str) -> bool:
        above = self.screen.rows[max(self.cursor_row - _COMPARED_CHARACTERS, 0) : self.cursor_row]
        tail = comparable(text)[-_COMPARED_CHARACTERS:]
        shown = (comparable(self.before_cursor), comparable("".join(above) + self.before_cursor))
        return bool(self.before_cursor.strip()) and any(part.endswith(tail) for part in shown)

    @cached_property
    def marker(self) -> str:
        """The draft, if it is only a folded paste such as `[Pasted text #1]`, which could be anyone's."""
        draft, profile = " ".join(self.screen_state.draft.split()), self.screen_state.profile_or_general
        return draft if profile and profile.sending.folded.search(draft) else ""

    def box_holds(self, text: str, marker: str) -> bool:
        """Whether the agent's input box holds the text, or its own marker, and nothing else."""
        draft, profile = self.screen_state.draft, self.screen_state.profile_or_general
        if not (draft and profile):
            return False
        if profile.sending.command.search(text) and not _ARGUMENT_HINT.search(text):
            draft = _ARGUMENT_HINT.sub("", draft)
            if self.cursor_follows(text) and _CLOSE_ARGUMENT_HINT.fullmatch(draft.removeprefix(text)):
                return True
        shown, wanted = comparable(draft), comparable(text)
        # A leading `!` becomes the box's prompt, and a tall text scrolls.
        if shown in (wanted, wanted.removeprefix("!")) or (
            "\n" in draft and shown and wanted.endswith(shown)
        ):
            return True
        return bool(marker) and self.marker == marker


async def take_snapshot(terminal: TerminalIO, read: ReadScreen) -> TerminalSnapshot:
    """Reads the screen and then the modes, and again if another reader may have come between the two."""
    for _ in range(_MOST_CAPTURES):
        screen = await terminal.capture()
        modes = await terminal.modes() if isinstance(terminal, HasModes) else TerminalModes()
        if not modes.changed:
            break
    screen_state = read(screen)
    return TerminalSnapshot(screen_state.as_read(screen), screen_state, modes)
