"""Lets a terminal refuse a key if the screen has changed since the look that allowed it.

A look and the key after it are separate steps. tmux, or a wrapper, makes this last check in the same step
as the key, so a dialog or a person's key that came in between does not get our Enter.
"""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from agentwire_tui.agents.general.box import GeneralBox
from agentwire_tui.delivery.snapshot import TerminalSnapshot
from agentwire_tui.text.screen import Screen


class NotTyped(Exception):
    """A terminal raises this when it is certain that it sent nothing. The text says why."""


class ScreenChanged(NotTyped):
    """The screen was not the expected one, so the key was not pressed."""

    def __init__(self, reason: str = "the screen changed just before the key") -> None:
        super().__init__(reason)


@dataclass(frozen=True)
class ExpectedScreen:
    """What the screen must still show."""

    row: str = ""  # anywhere, since an agent's input box moves while it writes
    cursor: str = ""  # its column, its row and the size of the history
    column: int | None = None  # the cursor's column alone

    def is_met(self, screen: Screen) -> bool:
        has_row = not self.row or self.row in screen.rows[screen.top :]
        return has_row and self.cursor in ("", _cursor(screen)) and self.column in (None, screen.cursor[0])


@runtime_checkable
class ChecksScreen(Protocol):
    """A terminal that can check the screen and press a key in one step."""

    def expect(self, expected: ExpectedScreen) -> None:
        """Makes the next key or paste raise `ScreenChanged` unless the screen is as expected."""


def expected_from(snapshot: TerminalSnapshot) -> ExpectedScreen:
    if (live := snapshot.screen_state.live) and not (live.floats or snapshot.screen.cursor_visible):
        return ExpectedScreen(row=snapshot.screen.as_drawn.rows[live.marked_row])
    if box := snapshot.screen_state.box:
        screen = snapshot.screen.as_drawn
        # A dialog that leaves the box in view takes the cursor away.
        column = screen.cursor[0] if isinstance(box, GeneralBox) and screen.cursor_visible else None
        return ExpectedScreen(row=screen.rows[box.row + box.draft.count("\n")], column=column)
    return ExpectedScreen(cursor=_cursor(snapshot.screen) if snapshot.screen.cursor_visible else "")


def _cursor(screen: Screen) -> str:
    column, row = screen.cursor
    return f"{column} {row} {screen.history_size}"
