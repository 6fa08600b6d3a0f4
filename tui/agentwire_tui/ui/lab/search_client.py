"""The lab's conversation with the engine. Nothing here makes a key wait."""

import copy
import itertools
from collections.abc import Callable
from functools import partial

from agentwire_tui.base.errors import Refused
from agentwire_tui.protocol.editing import FieldProblem, Fields
from agentwire_tui.protocol.events import Event
from agentwire_tui.protocol.lab import FieldError, LabResults, Source
from agentwire_tui.protocol.wire import EngineUnavailable, Json
from agentwire_tui.ui.services import AppServices

# The last results stay this long into a search that has found nothing yet, so that typing does not flicker.
PATIENCE_SECONDS = 0.25
_numbers = itertools.count(1)


class SearchClient:
    def __init__(self, services: AppServices, changed: Callable[[], None]) -> None:
        self._services, self._changed = services, changed
        self.results: LabResults | None = None
        self.error: FieldError | None = None  # in the pattern; the results are then of the last good one
        self.problems: list[FieldProblem] = []
        self.failure = ""
        self._wanted: tuple[Source, str, Fields] | None = None
        self._good: tuple[Source, Fields] | None = None
        self._latest = 0
        self._group_names: dict[int, list[str | None]] = {}
        self._first = next(_numbers)

    @property
    def group_names(self) -> list[str | None]:
        return self._group_names.get(self.results["search"], []) if self.results else []

    def open(self) -> None:
        self._services.events.subscribe(self._on_event)

    def close(self) -> None:
        self._services.events.unsubscribe(self._on_event)
        self._latest = 0
        self._services.send("lab_close", quiet=True)

    def run(self, source: Source, name: str, fields: Fields, has_pattern: bool) -> None:
        before, self._wanted = self._wanted, (source, name, copy.deepcopy(fields))
        if not before or before[1:] != self._wanted[1:]:
            self._services.spawn(partial(self._check, *self._wanted[1:]))
        if has_pattern and (not before or before[::2] != self._wanted[::2]):
            self._start(*self._wanted)

    async def ask(self, request: str, **fields: object) -> Json | None:
        """About the search whose results show. None if it has been replaced meanwhile."""
        if not self.results:
            return None
        number = self.results["search"]
        try:
            reply = await self._services.engine.request(request, search=number, **fields)
        except (Refused, EngineUnavailable):
            return None
        return reply if self.results and number == self.results["search"] else None

    def _start(self, source: Source, name: str, fields: Fields) -> None:
        self._latest = next(_numbers)
        self._services.spawn(partial(self._search, self._latest, source, name, fields))

    async def _search(self, number: int, source: Source, name: str, fields: Fields) -> None:
        async def attempt(fields: Fields) -> FieldError | None:
            reply = await self._services.engine.request(
                "lab_search",
                search=number,
                source=source,
                name=name or "lab",
                fields={"pattern": ""} | fields,
            )
            if not reply["error"]:
                self._group_names[number], self._good = reply["group_names"], (source, fields)
            return reply["error"]  # type: ignore[no-any-return]

        try:
            error = await attempt(fields)
            if error and number == self._latest and (not self._good or self._good[0] != source):
                await attempt(self._good[1] if self._good else {"pattern": ""})
            failure = ""
        except (Refused, EngineUnavailable) as refusal:
            error, failure = None, str(refusal)
        if number == self._latest:
            self.error, self.failure = error, failure
            if failure:
                self.results = None
            self._changed()

    async def _check(self, name: str, fields: Fields) -> None:
        try:
            reply = await self._services.engine.request("check_trigger", name=name or "lab", fields=fields)
        except (Refused, EngineUnavailable):
            return
        if self._wanted and self._wanted[1:] == (name, fields):
            self.problems = reply["problems"]
            self._changed()

    def _on_event(self, event: Event) -> None:
        if event["type"] in ("ready", "forgot") and self._wanted:
            self._good = None
            self._start(*self._wanted)
        elif event["type"] == "lab_results":
            shown = self.results["search"] if self.results else self._first
            early = event["state"] in ("loading", "searching") and event["seconds"] < PATIENCE_SECONDS
            if event["search"] < shown or (
                self.results and early and not (event["count"] or event["message"])
            ):
                return
            self.results = event
            self._group_names = {n: names for n, names in self._group_names.items() if n >= event["search"]}
            self._changed()
