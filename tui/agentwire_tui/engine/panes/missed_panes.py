"""Warns of panes that opened and closed between two listings. tmux numbers its panes without gaps."""

from collections.abc import Callable, Collection

from agentwire_tui.tmux.listing import PaneListing

_MOST_NAMED = 8


class MissedPanes:
    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._newest: int | None = None  # the highest pane number; unknown until we have seen a pane open

    def follow(self, before: PaneListing, listing: PaneListing, awaited: Collection[str]) -> None:
        """Compares two listings. `awaited` has the new panes that are listed but not yet watched."""
        restarted = listing.server != before.server
        opened = {int(id[1:]) for id in listing.panes if restarted or id not in before.panes}
        missed = {int(id[1:]) for id in awaited if restarted or id not in listing.panes}
        if restarted:
            self._newest = -1
        if opened:
            first = min(opened) if self._newest is None else self._newest + 1
            missed |= set(range(first, max(opened))) - opened
            self._newest = max(first - 1, *opened)
        if missed:
            self._warn(_message(sorted(missed)))


def _message(numbers: list[int]) -> str:
    names = ", ".join(f"%{number}" for number in numbers[:_MOST_NAMED])
    more = f" and {len(numbers) - _MOST_NAMED} more" if len(numbers) > _MOST_NAMED else ""
    panes = "panes" if len(numbers) > 1 else "pane"
    return f"{panes} {names}{more} opened and closed too quickly to be watched; any output was missed"
