"""Records what was done about each broken rule, in the store and as `intervention` events."""

import secrets
import time
from collections.abc import Sequence
from typing import cast

from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.features.rules.checker import Violation
from agentwire_tui.protocol.rules import Intervention, InterventionOutcome
from agentwire_tui.store.journal import JournalEntry

MOST_INTERVENTIONS = 500
_STREAM = "interventions"


class InterventionLog:
    def __init__(self, context: EngineContext) -> None:
        self._context = context

    async def add(
        self,
        pane: WatchedPane,
        violation: Violation,
        outcome: InterventionOutcome,
        reason: str,
        attempt: int,
        delivery: str | None,
    ) -> None:
        """Stores and emits an intervention. The matched text is stored only if the pane is recorded."""
        event = Intervention(
            type="intervention",
            time=time.time(),
            id=secrets.token_hex(4),
            pane=pane.id,
            session=pane.listed.session,
            label=pane.listed.label,
            recording=pane.output.recording,
            rule=violation.rule.name,
            path=violation.rule.path,
            source=violation.item.source,
            tool=violation.item.head.tool or None,
            text=violation.text,
            line=violation.line,
            outcome=outcome,
            reason=reason,
            attempt=attempt,
            delivery=delivery,
        )
        kept = event if self._context.active_config.records(pane.listed) else event | {"text": "", "line": ""}
        await self._context.store.ask(
            lambda tables: tables.journal.append(_STREAM, kept, MOST_INTERVENTIONS), None
        )
        self._context.events.emit(event)

    async def recent(self, limit: int) -> list[Intervention]:
        entries: list[JournalEntry] = await self._context.store.ask(
            lambda tables: tables.journal.latest(_STREAM, limit), []
        )
        return [cast(Intervention, entry.fields) for entry in entries]

    async def forget(self, recordings: Sequence[str] | None) -> None:
        """Erases the interventions in these recordings, or all of them for None."""

        def is_forgotten(entry: JournalEntry) -> bool:
            return recordings is None or entry.fields["recording"] in recordings

        await self._context.store.ask(lambda tables: tables.journal.erase(_STREAM, is_forgotten), None)
