"""Keeps the number of taps within the descriptors that the tmux server can spare."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.engine.panes.services import PaneServices
from agentwire_tui.tmux.descriptors import ASSUMED_LIMIT, descriptor_limit, most_taps
from agentwire_tui.tmux.listing import PaneListing


class TapBudget:
    def __init__(self, services: PaneServices, folder: Path) -> None:
        self._services, self._folder = services, folder
        self._server: str | None = None
        self._limit = ASSUMED_LIMIT
        self._warning: str | None = None

    async def spare_taps(self, listing: PaneListing, watched: Mapping[str, WatchedPane]) -> int:
        """Returns how many more taps there may be. Below zero, that many have to be closed."""
        if listing.server and listing.server != self._server:
            self._limit = await descriptor_limit(self._services.tmux, self._folder)
            self._server = listing.server
        ours = {id for id, pane in watched.items() if pane.tap}
        other_pipes = sum(listed.piped for id, listed in listing.panes.items() if id not in ours)
        return most_taps(self._limit, len(listing.panes), other_pipes) - len(ours)

    def warn_of_shortage(self, is_short: bool) -> None:
        """Keeps a sticky warning up for as long as some panes cannot be tapped."""
        if is_short and not self._warning:
            self._warning = (
                f"tmux may open only {self._limit} files, so some panes are watched by capture, which is "
                "slower and can miss brief text; raise `ulimit -n` in the shell that starts tmux"
            )
            self._services.events.warn(self._warning, sticky=True)
        elif self._warning and not is_short:
            self._services.events.withdraw(self._warning)
            self._warning = None


def least_needed_taps(panes: Iterable[WatchedPane]) -> list[WatchedPane]:
    """Returns the tapped panes: first those with no agent, and of them the longest silent."""
    tapped = [pane for pane in panes if pane.tap]
    return sorted(tapped, key=lambda pane: (pane.status.is_agent, pane.printed_at))
