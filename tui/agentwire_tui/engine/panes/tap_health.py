"""Notices a tap that has stalled or been taken away, and decides when to tap again."""

import asyncio

from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.tmux.listing import ListedPane

# A user's `pipe-pane -o` only closes our pipe. Their next try must find the pane free.
RETAP_DELAY_SECONDS = 5.0
_STALL_SECONDS = 1.5


def _has_moved(before: ListedPane, now: ListedPane) -> bool:
    """Returns whether the cursor or the history shows that the pane has printed between two listings."""
    history_was_cleared = now.progress[0] == 0 and now.progress[1:] == before.progress[1:]
    return before.size == now.size and before.progress != now.progress and not history_was_cleared


class TapHealth:
    def __init__(self) -> None:
        self._seen: dict[str, tuple[float, ListedPane]] = {}
        self._moved_silently: dict[str, tuple[float, float]] = {}  # between which two listings
        self._reported: dict[str, float] = {}

    def forget(self, pane_id: str) -> None:
        for by_pane in (self._seen, self._moved_silently, self._reported):
            by_pane.pop(pane_id, None)

    def wants_tap(self, pane: WatchedPane) -> bool:
        if pane.tap or pane.listed.piped or pane.listed.dead:
            return False
        return (
            pane.tap_lost_at is None
            or asyncio.get_running_loop().time() - pane.tap_lost_at > RETAP_DELAY_SECONDS
        )

    def check(self, pane: WatchedPane, listed_at: float) -> None:
        """Closes the pane's tap if it has stalled, and warns once if it has been lost."""
        if pane.tap and not pane.tap.has_backlog and self._has_stalled(pane, listed_at):
            pane.tap.close()
            pane.on_tap_closed()
            pane.tap_lost_at = None
            pane.output.warn_even_if_repeated(
                "had a stalled pipe and is tapped anew; text that it overwrote meanwhile was missed"
            )
        elif pane.tap and not pane.listed.piped:
            pane.tap.drain()  # macOS does not report the end of a FIFO by itself
        lost_at = pane.tap_lost_at
        if lost_at is not None and lost_at < listed_at and self._reported.get(pane.id) != lost_at:
            self._reported[pane.id] = lost_at
            if not pane.listed.dead:
                what = "is now piped by something else" if pane.listed.piped else "had its pipe closed"
                pane.output.warn_even_if_repeated(
                    f"{what}, so it is watched by capture, which is slower and can miss brief text"
                )

    def _has_stalled(self, pane: WatchedPane, listed_at: float) -> bool:
        """Returns whether tmux says that the pane has printed, though no byte has come."""
        now = listed_at, pane.listed
        seen_at, before = self._seen.get(pane.id, now)
        self._seen[pane.id] = now
        if before is not pane.listed and _has_moved(before, pane.listed):
            self._moved_silently.setdefault(pane.id, (seen_at, listed_at))
        if pane.id not in self._moved_silently:
            return False
        if pane.tap and pane.tap.helper_is_stopped:
            del self._moved_silently[pane.id]
            return True
        since, noticed = self._moved_silently[pane.id]
        stalled = pane.printed_at < since and listed_at - noticed > _STALL_SECONDS
        if stalled or pane.printed_at >= since:
            del self._moved_silently[pane.id]
        return stalled
