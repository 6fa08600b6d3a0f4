"""Counts the corrections that each agent has had, and stores the counts so that a restart repeats none."""

from collections import Counter
from typing import TypedDict

from agentwire_tui.config.rule_settings import RuleSettings
from agentwire_tui.delivery.modes import HasModes
from agentwire_tui.delivery.screen_check import NotTyped
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.features.rules.rule import Rule
from agentwire_tui.store.store import Store
from agentwire_tui.tmux.server import TmuxError

_STORE_KEY = "rule_records"
_MOST_SAVED = 200


class CorrectionCounts:
    """Counts the corrections for each rule in one session of an agent."""

    def __init__(self) -> None:
        self.attempts: Counter[str] = Counter()
        self.typed_at: dict[str, int] = {}  # by rule: the message count when its correction was typed
        self.session_ended = False

    def reason_to_skip(self, rule: Rule, settings: RuleSettings, message_count: int) -> str:
        """Returns why the rule may not fire again, or "" if it may."""
        if rule.name in self.typed_at:
            if (rule.repeat_mode or settings.repeat_mode) == "once":
                return "the rule has been given once, and repeatMode is once"
            # A call that only its dialog shows is a message too.
            if (passed := max(message_count - self.typed_at[rule.name], 1)) < settings.repeat_gap:
                return f"only {passed} of the {settings.repeat_gap} messages of repeatGap have passed"
        if self.attempts[rule.name] >= settings.max_retries:
            return f"the retry limit of {settings.max_retries} is reached"
        return ""


class _SavedEntry(TypedDict):
    """One agent's counts. The keys are the store's format."""

    agent: str
    job: int | None  # its process group, which tells this run of the agent from a later one in the pane
    attempts: dict[str, int]


class SavedCounts:
    """Keeps each agent's `CorrectionCounts` in the store, for the next engine."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._entries: dict[str, _SavedEntry] = {}  # by recording
        self._to_restore: set[str] = set()  # the recordings whose entries an earlier engine saved

    async def load(self) -> None:
        self._entries = await self._store.ask(lambda tables: tables.journal.kept(_STORE_KEY) or {}, {})
        self._to_restore = set(self._entries)

    def can_restore(self, pane: WatchedPane) -> bool:
        return pane.output.recording in self._to_restore

    async def restore(self, pane: WatchedPane, agent: str, counts: CorrectionCounts) -> None:
        """Adds an earlier engine's counts to `counts`, if the same agent process still runs in the pane."""
        if not self.can_restore(pane):
            return
        self._to_restore.discard(pane.output.recording)
        saved = self._entries[pane.output.recording]
        if (saved["agent"], saved["job"]) == (agent, await _foreground_group(pane)):
            counts.attempts += Counter(saved["attempts"])
            counts.typed_at = dict.fromkeys(saved["attempts"], 0) | counts.typed_at

    async def save(self, pane: WatchedPane, agent: str, counts: CorrectionCounts) -> None:
        entry = _SavedEntry(agent=agent, job=await _foreground_group(pane), attempts=dict(counts.attempts))
        if not counts.session_ended:
            self._entries.pop(pane.output.recording, None)
            self._entries = dict([*self._entries.items(), (pane.output.recording, entry)][-_MOST_SAVED:])
            await self._write()

    async def delete(self, recording: str) -> None:
        self._to_restore.discard(recording)
        if self._entries.pop(recording, None):
            await self._write()

    async def _write(self) -> None:
        entries = dict(self._entries)
        await self._store.ask(lambda tables: tables.journal.keep({_STORE_KEY: entries}), False)


async def _foreground_group(pane: WatchedPane) -> int | None:
    """Returns the process group in the pane's foreground, or None if it cannot be read."""
    terminal = pane.terminal()
    try:
        return (await terminal.modes()).group if isinstance(terminal, HasModes) else None
    except (TmuxError, NotTyped, OSError):
        return None
