"""Holds the screen of the previewed pane, and the last ones of far panes."""

from agentwire_tui.protocol.events import Preview
from agentwire_tui.protocol.host_names import split_host

MOST_KEPT = 50


class Screens:
    """A far pane's last screen is kept, to be shown while its host is down."""

    def __init__(self) -> None:
        self.wanted: str | None = None  # the pane whose screens were last asked for
        self._latest: Preview | None = None
        self._kept: dict[str, Preview] = {}  # oldest first

    def take(self, screen: Preview) -> None:
        """Takes a screen. A slow host may still send one of a pane that the selection has left."""
        pane = screen["pane"]
        is_far = split_host(pane)[1] is not None
        if pane == self.wanted or not is_far:
            self._latest = screen
        if is_far:
            self._kept.pop(pane, None)
            self._kept[pane] = screen
            if len(self._kept) > MOST_KEPT:
                del self._kept[next(iter(self._kept))]

    def live(self, pane: str) -> Preview | None:
        return self._latest if self._latest and self._latest["pane"] == pane else None

    def last(self, pane: str) -> Preview | None:
        return self._kept.get(pane)

    def drop(self, pane: str) -> None:
        """Drops a closed pane's screen, since a restarted tmux gives its id to another."""
        self._kept.pop(pane, None)
        if self.live(pane):
            self._latest = None

    def drop_kept(self) -> None:
        self._kept.clear()

    def clear(self) -> None:
        self._latest = None
        self.drop_kept()
