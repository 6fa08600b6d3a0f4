"""Holds a small value for each of some panes, in memory and in the store."""

from typing import Any

from agentwire_tui.engine.panes.registry import PaneRegistry
from agentwire_tui.store.store import Store
from agentwire_tui.store.tables import StoreTables


class StoredMarks:
    """The values by recording, so that a new tmux server's pane with the same id has none."""

    def __init__(self, store: Store, prefix: str) -> None:
        self._store, self._prefix = store, prefix
        self._values: dict[str, Any] = {}

    async def load(self) -> None:
        def read(tables: StoreTables) -> dict[str, Any]:
            keys = tables.journal.keys(self._prefix)
            return {key.removeprefix(self._prefix): tables.journal.kept(key) for key in keys}

        self._values = await self._store.ask(read, {})

    def get(self, recording: str) -> Any:
        return self._values.get(recording)

    def set(self, recording: str, value: object) -> None:
        """Sets a pane's value, or with None removes it."""
        if value != self._values.pop(recording, None):
            self._store.keep_soon(self._prefix + recording, value)
        if value is not None:
            self._values[recording] = value

    def drop_closed(self, panes: PaneRegistry) -> None:
        """Removes the values of panes that closed while no engine ran, unless tmux has given no listing."""
        if server := panes.listing.server:
            there = {f"{server}/{id}" for id in panes.listing.panes} | set(panes.wrappers.recordings)
            for recording in self._values.keys() - there:
                self.set(recording, None)
