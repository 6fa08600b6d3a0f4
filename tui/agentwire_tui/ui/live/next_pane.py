"""Chooses the next pane that needs the user: those that ask, that may, and that are done, oldest first."""

from agentwire_tui.protocol.events import Pane
from agentwire_tui.ui.state.dashboard_state import DashboardState

_Place = tuple[int, float, str]


class NextPane:
    """Goes round the panes that need the user, so that one which stays open does not hold up the rest."""

    def __init__(self, state: DashboardState) -> None:
        self._state = state
        self._last: _Place | None = None

    def after(self, selected: Pane | None) -> str | None:
        """Returns the next pane's id. The round starts again if the user has selected another since."""
        state = self._state
        places = sorted(
            (
                0 if state.needs_user(pane) else 1 if pane.get("may_need_you") else 2,
                state.waiting_since(pane),
                pane["pane"],
            )
            for pane in state.panes.values()
            if state.is_worth_a_look(pane)
        )
        last = self._last if self._last and selected and selected["pane"] == self._last[2] else None
        later = [place for place in places if last is None or (place > last and place[2] != last[2])]
        self._last = next(iter(later or places), None)
        return self._last[2] if self._last else None
