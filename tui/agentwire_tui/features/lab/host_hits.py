"""Gets the hits of a pattern on a host's recordings, for `test`. The host searches them."""

import json
import time
from typing import cast

from agentwire_tui.base.errors import Refused
from agentwire_tui.protocol.client import Client
from agentwire_tui.protocol.editing import Fields
from agentwire_tui.protocol.events import Hit
from agentwire_tui.protocol.lab import GetMatches, LabMatch, LabResults, SearchSource, StartSearch
from agentwire_tui.protocol.wire import EngineLeft, Json, unwrap
from agentwire_tui.triggers.model import Trigger

_PAGE_MATCHES = 200


class HostSearch:
    """One search, on a connection of its own. It is started at once, so several hosts work side by side."""

    def __init__(self, client: Client, source: SearchSource, trigger: Trigger) -> None:
        fields: Fields = {"pattern": trigger.pattern, "mode": trigger.mode, "action": "log"}
        fields |= {"on": trigger.on} if trigger.persistent else {}
        self._client, self._name = client, trigger.name
        self.warnings: list[str] = []
        client.send(StartSearch(search=1, source=source, name=trigger.name, fields=fields, count=0))

    def hits(self) -> list[Hit]:
        """Returns the hits, oldest first. Raises `Refused` if the host could not be searched to its end."""
        results = self._final_results()
        if results["state"] != "done":
            raise Refused(results["message"])
        self.warnings = [each["message"] for each in results["warnings"] if each["kind"] == "source"]
        found: dict[str, LabMatch] = {}
        last = None
        while True:  # by id and not by offset, as the panes may go on printing
            self._client.send(GetMatches(search=1, match=last, count=_PAGE_MATCHES))
            new = [match for match in self._next("reply")["matches"] if match["id"] not in found]
            if not new:
                return [_as_hit(match, self._name) for match in reversed(found.values())]
            found |= {match["id"]: match for match in new}
            last = new[-1]["id"]

    def _final_results(self) -> LabResults:
        has_started, results = False, None
        while not (has_started and results and results["state"] not in ("loading", "searching")):
            message = self._next("reply", "lab_results")
            has_started |= message["type"] == "reply"
            results = results if message["type"] == "reply" else cast(LabResults, message)
        return results

    def _next(self, *types: str) -> Json:
        for line in self._client.event_lines():
            if (message := json.loads(line))["type"] in types:
                return unwrap(message) if message["type"] == "reply" else cast(Json, message)
        raise EngineLeft("the engine stopped before it answered")


def _as_hit(match: LabMatch, trigger: str) -> Hit:
    return Hit(
        type="hit",
        time=match["time"] or time.time(),
        pane=match["pane"],
        session=match["session"],
        label=match["label"],
        trigger=trigger,
        text=match["text"],
        line=match["line"],
        start=match["start"],
        groups=match["groups"],
        named=match["named"],
        edge=match["edge"],
        recording=match["recording"],
        line_number=match["line_number"],
        muted=False,
        source=match["source"],
    )
