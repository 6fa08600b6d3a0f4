"""Keeps each agent's count of corrections for the next engine, so that a restart repeats none."""

from collections import Counter
from typing import TypedDict

from agentwire_tui.delivery.modes import HasModes
from agentwire_tui.delivery.screen_check import NotTyped
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.features.rules.checker import CorrectionCounts
from agentwire_tui.features.rules.conversation_reader import AgentRun
from agentwire_tui.tmux.server import TmuxError

_KEY = "rule_records"
_MOST_KEPT = 200


class _Kept(TypedDict):
    agent: str
    job: int | None  # tells this run of the agent from a later one in its pane
    attempts: dict[str, int]


class SavedCounts:
    def __init__(self, context: EngineContext) -> None:
        self._store = context.store
        self._kept: dict[str, _Kept] = {}  # by recording
        self._unclaimed: set[str] = set()  # those of an earlier engine

    async def load(self) -> None:
        self._kept = await self._store.ask(lambda tables: tables.journal.kept(_KEY) or {}, {})
        self._unclaimed = set(self._kept)

    def awaits(self, run: AgentRun) -> bool:
        return run.pane.output.recording in self._unclaimed

    async def restore(self, run: AgentRun) -> None:
        if not self.awaits(run):
            return
        recording, counts = run.pane.output.recording, run.counts
        self._unclaimed.discard(recording)
        kept = self._kept[recording]
        if (kept["agent"], kept["job"]) == (run.conversation.profile.agent, await _job(run.pane)):
            counts.attempts += Counter(kept["attempts"])
            counts.injected_at = dict.fromkeys(kept["attempts"], 0) | counts.injected_at

    async def keep(self, run: AgentRun, counts: CorrectionCounts) -> None:
        pane, agent = run.pane, run.conversation.profile.agent
        kept = _Kept(agent=agent, job=await _job(pane), attempts=dict(counts.attempts))
        if not counts.is_over:
            self._kept.pop(pane.output.recording, None)
            self._kept = dict([*self._kept.items(), (pane.output.recording, kept)][-_MOST_KEPT:])
            await self._save()

    async def drop(self, recording: str) -> None:
        self._unclaimed.discard(recording)
        if self._kept.pop(recording, None):
            await self._save()

    async def _save(self) -> None:
        kept = dict(self._kept)
        await self._store.ask(lambda tables: tables.journal.keep({_KEY: kept}), False)


async def _job(pane: WatchedPane) -> int | None:
    terminal = pane.terminal()
    try:
        return (await terminal.modes()).group if isinstance(terminal, HasModes) else None
    except (TmuxError, NotTyped, OSError):
        return None
