"""The top row: the name, and who needs the user."""

from typing import ClassVar

from textual.content import Content
from textual.widget import Widget

from agentwire_tui.ui.state.board import Board
from agentwire_tui.ui.theme import FAINT, MUTED
from agentwire_tui.ui.wording import count, spread

# The engine knows a dashboard's pane by this start of its top row.
NAME = " agentwire "
_TROUBLE = {
    "connecting": ("connecting…", MUTED),
    "lost": ("engine lost, restarting…", "bold $error"),
    "stopped": ("engine stopped", "bold $warning"),
    "failed": ("engine failed", "bold $error"),
}


class TopBar(Widget):
    ALLOW_SELECT: ClassVar[bool] = False
    DEFAULT_CSS = "TopBar { height: 1; background: $surface; text-wrap: nowrap; text-overflow: clip; }"

    def __init__(self, board: Board) -> None:
        super().__init__()
        self._board = board

    def render(self) -> Content:
        name = Content.assemble((NAME, "bold $background on $primary"), "  ")
        width = self.size.width - name.cell_length - 1
        facts, notices = self._facts(), self._notices()
        while True:
            left, right = _dotted(facts), _dotted(notices)
            if left.cell_length + right.cell_length < width or len(facts) + len(notices) <= 1:
                return name + spread(left, right, width)
            (facts if len(facts) > 1 else notices).pop()

    def _facts(self) -> list[Content]:
        """The most important first."""
        board = self._board
        if not board.connected:
            return [Content.styled(*_TROUBLE[board.connection])]
        if board.overview and not board.overview["tmux_running"]:
            return [Content.styled("tmux is not running", "bold $warning")]
        panes = board.panes.values()
        waiting = sum(map(board.needs_user, panes))
        working = sum(p["state"] == "working" and bool(p["agent"]) and not board.needs_user(p) for p in panes)
        facts = []
        if waiting:
            facts.append(Content.styled(f"◆ {waiting} need{'s' * (waiting == 1)} you", "bold $warning"))
        if working:
            facts.append(Content.styled(f"● {working} working", "$success"))
        return [*facts, Content.styled(count(len(panes), "pane"), MUTED)]

    def _notices(self) -> list[Content]:
        board = self._board
        notices = []
        if board.unread_warnings:
            notices.append(Content.styled("▲ " + count(len(board.unread_warnings), "warning"), "$error"))
        mutes = sum(p["muted"] for p in board.panes.values()) + sum(t["muted"] for t in board.triggers)
        if mutes:
            notices.append(Content.styled(f"{mutes} muted", MUTED))
        return notices


def _dotted(parts: list[Content]) -> Content:
    return Content.styled(" · ", FAINT).join(parts)
