"""Keeps count of the changed files of the pane that the preview shows."""

import asyncio
import contextlib
import time
from collections.abc import Callable

from agentwire_tui.base.errors import Refused
from agentwire_tui.protocol.events import Pane
from agentwire_tui.protocol.review import ChangesReply, ListChanges
from agentwire_tui.protocol.wire import EngineUnavailable
from agentwire_tui.ui.services import AppServices

_REST_SECONDS = 0.3  # each count runs git, so the selection must stay this long
_FRESH_SECONDS = 30.0


class ChangeCounter:
    """Counts once the selection rests on an agent, again when its state changes, and now and then."""

    def __init__(self, services: AppServices, on_counted: Callable[[], None]) -> None:
        self._services, self._on_counted = services, on_counted
        self._wanted: Pane | None = None
        self._counted: Pane | None = None
        self._changes: ChangesReply | None = None
        self._counted_at = 0.0
        self._counting: set[str] = set()  # the hosts, so that one which hangs holds up no other

    def changes_of(self, pane: Pane) -> ChangesReply | None:
        """Returns the pane's last known changes, if there are any, and has them counted if that is due."""
        self._wanted, counted = pane, self._counted
        if not (pane["agent"] and pane["branch"]):
            return None
        is_known = counted is not None and (counted["pane"], counted["folder"]) == (
            pane["pane"],
            pane["folder"],
        )
        is_fresh = (
            counted
            and counted["since"] == pane["since"]
            and time.monotonic() < self._counted_at + _FRESH_SECONDS
        )
        hosts = self._services.state.hosts
        host = hosts.name_of(pane["pane"])
        if not (host in self._counting or hosts.is_down(pane["pane"]) or (is_known and is_fresh)):
            self._counting.add(host)
            asyncio.get_running_loop().call_later(_REST_SECONDS, self._count_if_still_wanted, pane)
        return self._changes if is_known and self._changes and self._changes["count"] else None

    def _count_if_still_wanted(self, pane: Pane) -> None:
        host = self._services.state.hosts.name_of(pane["pane"])

        async def count() -> None:
            changes = None
            with contextlib.suppress(Refused, EngineUnavailable):
                changes = await self._services.engine.call(ListChanges(target=pane["pane"]))
            if self._wanted and self._wanted["pane"] == pane["pane"]:
                self._counted, self._changes, self._counted_at = pane, changes, time.monotonic()
            self._counting.discard(host)
            self._on_counted()

        if self._wanted and self._wanted["pane"] == pane["pane"] and self._services.app.is_running:
            self._services.spawn(count)
        else:
            self._counting.discard(host)
            self._on_counted()
