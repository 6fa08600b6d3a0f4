"""Tells the engine when the user has looked at a finished turn in the preview."""

from collections.abc import Callable

from textual.timer import Timer

from agentwire_tui.protocol.turns import MarkSeen
from agentwire_tui.ui.services import AppServices

# A pane that the selection only passes over has not been looked at.
LINGER_SECONDS = 0.6

PreviewedTurn = tuple[str, float]  # a pane's id, and a time by which its turn had been reported


class SeenReporter:
    """Call it only for the user's own key or click. What the dashboard selects by itself is not seen."""

    def __init__(self, services: AppServices, previewed: Callable[[], PreviewedTurn | None]) -> None:
        """`previewed` returns the unseen turn that is in the preview now, if any."""
        self._services, self._previewed = services, previewed
        self._timer: Timer | None = None

    def report(self) -> None:
        self.cancel()
        if turn := self._previewed():
            self._send(turn)

    def report_if_it_stays(self) -> None:
        self.cancel()
        if turn := self._previewed():
            self._timer = self._services.app.set_timer(LINGER_SECONDS, lambda: self._send_if_still(turn))

    def cancel(self) -> None:
        if self._timer:
            self._timer.stop()
        self._timer = None

    def _send_if_still(self, turn: PreviewedTurn) -> None:
        if (now := self._previewed()) and now[0] == turn[0]:
            self._send(turn)

    def _send(self, turn: PreviewedTurn) -> None:
        self._services.send_request(MarkSeen(target=turn[0], until=turn[1]), quiet=True)
