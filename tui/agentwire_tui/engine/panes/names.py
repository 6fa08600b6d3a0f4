"""Keeps the panes' names, and those that the user has given, from one engine to the next."""

from collections.abc import Collection, Mapping

from agentwire_tui.base.errors import Refused
from agentwire_tui.engine.panes.naming import LONGEST_NAME, PANE_ID, choose_names, clean_name
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.engine.panes.targets import answers_to
from agentwire_tui.store.store import Store
from agentwire_tui.store.stored_log import StoredLog
from agentwire_tui.tmux.listing import ListedPane

_KEY = "panes.names"


class PaneNames:
    """The names by recording, so that a pane of a later tmux server with the same id inherits none."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._given: dict[str, str] = {}
        self._held: dict[str, str] = {}

    async def load(self) -> None:
        stored = await StoredLog(self._store).kept(_KEY) or {}
        self._given, self._held = stored.get("given", {}), stored.get("held", {})

    def assign(self, panes: Mapping[str, ListedPane], wrap_names: Mapping[str, str]) -> None:
        """Writes each pane's name into its listing. `panes` is by recording, and `wrap_names` by pane id."""

        def by_id(names: Mapping[str, str]) -> dict[str, str]:
            return {panes[recording].id: name for recording, name in names.items() if recording in panes}

        chosen = choose_names(panes.values(), by_id(self._given), by_id(self._held), wrap_names)
        for listed in panes.values():
            listed.naming = chosen[listed.id]
        held = {recording: listed.name for recording, listed in panes.items()}
        if held and held != self._held:
            self._held = held
            self.save()

    def keep_only(self, recordings: Collection[str]) -> None:
        """Drops the given names of panes that have closed."""
        if gone := self._given.keys() - recordings:
            self._given = {key: name for key, name in self._given.items() if key not in gone}
            self.save()

    async def give(self, pane: WatchedPane, text: str, panes: Collection[WatchedPane]) -> None:
        """Gives a pane a name for the next `assign`, or raises `Refused`. An empty one takes it back."""
        name = clean_name(text)
        if len(text.strip()) > LONGEST_NAME:
            raise Refused(f"a name can have at most {LONGEST_NAME} characters")
        if PANE_ID.fullmatch(name) or name.startswith("-") or "@" in name:
            raise Refused("a name cannot look like a pane id, start with - or have an @ in it")
        rival = next((other for other in panes if other is not pane and answers_to(other, name)), None)
        if name and rival:
            raise Refused(f"{name!r} already stands for {rival.listed.label}")
        self._given.pop(pane.output.recording, None)
        if name:
            self._given[pane.output.recording] = name
        self.save()
        await StoredLog(self._store).keep({_KEY: self._stored()})

    def save(self) -> None:
        self._store.keep_soon(_KEY, self._stored())

    def _stored(self) -> dict[str, dict[str, str]]:
        return {"given": dict(self._given), "held": dict(self._held)}
