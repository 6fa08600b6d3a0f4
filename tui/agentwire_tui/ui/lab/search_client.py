"""Sends the lab's searches to the engine in the background, and keeps the latest results."""

import copy
import itertools
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from agentwire_tui.base.errors import Refused
from agentwire_tui.protocol.editing import CheckTrigger, FieldProblem, Fields
from agentwire_tui.protocol.events import Event
from agentwire_tui.protocol.lab import CloseSearch, FieldError, LabResults, SearchSource, StartSearch
from agentwire_tui.protocol.request import ReplyT, Request
from agentwire_tui.protocol.wire import EngineUnavailable
from agentwire_tui.ui.services import AppServices

# The last results stay this long into a search that has found nothing yet, so that typing does not flicker.
KEEP_RESULTS_SECONDS = 0.25
_numbers = itertools.count(1)


class _Query(NamedTuple):
    source: SearchSource
    name: str
    fields: Fields


class SearchClient:
    """The state of the lab's search. No key waits for it; it calls `on_change` when it has news."""

    def __init__(self, services: AppServices, on_change: Callable[[], None]) -> None:
        self._services, self._on_change = services, on_change
        self.results: LabResults | None = None
        self.error: FieldError | None = None  # in the pattern; `results` are then those of the last valid one
        self.problems: list[FieldProblem] = []
        self.failure = ""  # why the engine could not search
        self._wanted: _Query | None = None
        self._last_valid: tuple[SearchSource, Fields] | None = None
        self._latest_number = 0
        self._group_names: dict[int, list[str | None]] = {}
        self._first_number = next(_numbers)

    @property
    def group_names(self) -> list[str | None]:
        return self._group_names.get(self.results["search"], []) if self.results else []

    def open(self) -> None:
        self._services.events.subscribe(self._on_event)

    def close(self) -> None:
        self._services.events.unsubscribe(self._on_event)
        self._latest_number = 0
        self._services.send_request(CloseSearch(), quiet=True)

    def run(self, source: SearchSource, name: str, fields: Fields, is_searchable: bool) -> None:
        """Has the draft checked, and searched for, unless it is the same as the last time."""
        before = self._wanted
        self._wanted = wanted = _Query(source, name, copy.deepcopy(fields))
        if not before or (before.name, before.fields) != (name, fields):
            self._services.spawn(partial(self._check, name, wanted.fields))
        if is_searchable and (not before or (before.source, before.fields) != (source, fields)):
            self._start(*wanted)

    async def ask(self, request_for: Callable[[int], Request[ReplyT]]) -> ReplyT | None:
        """Sends a request for the number of the search that shows. Returns None if that has been replaced."""
        if not self.results:
            return None
        number = self.results["search"]
        try:
            reply = await self._services.engine.call(request_for(number))
        except (Refused, EngineUnavailable):
            return None
        return reply if self.results and number == self.results["search"] else None

    def _start(self, source: SearchSource, name: str, fields: Fields) -> None:
        self._latest_number = next(_numbers)
        self._services.spawn(partial(self._search, self._latest_number, source, name, fields))

    async def _search(self, number: int, source: SearchSource, name: str, fields: Fields) -> None:
        """Starts a search. If the pattern is invalid and the source is new, the last valid one is used."""

        async def attempt(fields: Fields) -> FieldError | None:
            reply = await self._services.engine.call(
                StartSearch(search=number, source=source, name=name or "lab", fields={"pattern": ""} | fields)
            )
            if not reply["error"]:
                self._group_names[number], self._last_valid = reply["group_names"], (source, fields)
            return reply["error"]

        try:
            error = await attempt(fields)
            if (
                error
                and number == self._latest_number
                and (not self._last_valid or self._last_valid[0] != source)
            ):
                await attempt(self._last_valid[1] if self._last_valid else {"pattern": ""})
            failure = ""
        except (Refused, EngineUnavailable) as refusal:
            error, failure = None, str(refusal)
        if number == self._latest_number:
            self.error, self.failure = error, failure
            if failure:
                self.results = None
            self._on_change()

    async def _check(self, name: str, fields: Fields) -> None:
        try:
            reply = await self._services.engine.call(CheckTrigger(name=name or "lab", fields=fields))
        except (Refused, EngineUnavailable):
            return
        if self._wanted and (self._wanted.name, self._wanted.fields) == (name, fields):
            self.problems = reply["problems"]
            self._on_change()

    def _on_event(self, event: Event) -> None:
        if event["type"] in ("ready", "forgot") and self._wanted:
            self._last_valid = None
            self._start(*self._wanted)
        elif event["type"] == "lab_results":
            shown = self.results["search"] if self.results else self._first_number
            early = event["state"] in ("loading", "searching") and event["seconds"] < KEEP_RESULTS_SECONDS
            would_flicker = self.results and early and not (event["count"] or event["message"])
            if event["search"] < shown or would_flicker:
                return
            self.results = event
            self._group_names = {n: names for n, names in self._group_names.items() if n >= event["search"]}
            self._on_change()
