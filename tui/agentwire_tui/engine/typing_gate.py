"""Every automatic key passes here: it is refused while typing is paused or rehearsed, and always logged."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING, cast, get_args

from agentwire_tui.agents.driver import Terminal
from agentwire_tui.delivery.courier import NotTyped
from agentwire_tui.delivery.modes import HasModes, Modes
from agentwire_tui.engine.services import Services
from agentwire_tui.protocol.automation import Keystroke, Typing, TypingMode
from agentwire_tui.store.journal import Entry
from agentwire_tui.store.tables import Tables
from agentwire_tui.text.redact import redact
from agentwire_tui.text.screen import Screen

if TYPE_CHECKING:
    from agentwire_tui.engine.pane import WatchedPane

MOST_KEYSTROKES = 2000
CHOICES = (*get_args(TypingMode), "resume")
_LONGEST_KEYS = 4000
LONGEST_CAUSE = 500
_STREAM, _MODE_KEY = "keystrokes", "typing"
_REASONS = {"paused": "automatic typing is paused", "dry-run": "automatic typing is in a dry run"}


class TypingGate:
    def __init__(self, services: Services) -> None:
        self._services = services
        self.mode: TypingMode = "on"
        self.changes = 0  # what was matched before a change is not typed after it
        self.on_change: Callable[[], None] = lambda: None
        # As chosen at run time. A pause lies over a dry run, and does not end it.
        self._paused = self._rehearsing = False
        self._unsaved: list[Keystroke] = []
        self._saving: asyncio.Task[None] | None = None

    @property
    def reason(self) -> str:
        """Why nothing is typed; empty while typing is on."""
        return _REASONS.get(self.mode, "")

    def event(self) -> Typing:
        return Typing(type="typing", time=time.time(), mode=self.mode)

    async def load(self) -> None:
        kept = await self._services.store.ask(lambda tables: tables.journal.kept(_MODE_KEY), None)
        self._paused, self._rehearsing = kept or (False, False)
        self.review()

    async def choose(self, choice: str) -> bool:
        """Whether the choice is on the disk. It holds at once either way."""
        if not (choice == "paused" or (choice == "resume" and self._paused)):
            self._rehearsing = choice == "dry-run"
        self._paused = choice == "paused"
        self.review()
        kept = {_MODE_KEY: [self._paused, self._rehearsing]}
        return await self._services.store.ask(lambda tables: tables.journal.keep(kept), False)

    def review(self) -> None:
        """With `tui.dry_run`, nothing that is chosen at run time lets a key through."""
        rehearses = self._rehearsing or self._services.rules.config.settings.automation.dry_run
        mode: TypingMode = "paused" if self._paused else "dry-run" if rehearses else "on"
        if mode != self.mode:
            self.mode, self.changes = mode, self.changes + 1
            self._services.audience.emit(self.event())
            self.on_change()

    def allows(self, pane: "WatchedPane", keys: str, source: str, cause: str, is_key: bool = False) -> bool:
        """If not, the log says what would have been typed. If so, type through `terminal` or the queue."""
        if self.mode != "on":
            self.log(pane, keys, source, cause, is_key, self.mode)
        return self.mode == "on"

    def terminal(self, pane: "WatchedPane", source: str, cause: str) -> Terminal:
        """The pane's terminal, which logs each key, and raises `NotTyped` unless typing is on."""
        return _Gated(self, pane, source, cause)

    def log(
        self, pane: "WatchedPane", keys: str, source: str, cause: str, is_key: bool, mode: TypingMode
    ) -> None:
        entry = Keystroke(
            type="keystroke",
            time=time.time(),
            pane=pane.id,
            label=pane.listed.label,
            recording=pane.output.recording,
            keys=redact(keys)[:_LONGEST_KEYS],
            is_key=is_key,
            source=source,
            cause=redact(cause)[:LONGEST_CAUSE],
            outcome="typed" if mode == "on" else mode,
        )
        self._services.audience.emit(entry)
        self._unsaved.append(entry)
        del self._unsaved[:-MOST_KEYSTROKES]
        if self._saving is None or self._saving.done():
            self._saving = asyncio.create_task(self._save())

    async def recent(self, limit: int) -> list[Keystroke]:
        await self.flush()
        entries: list[Entry] = await self._services.store.ask(
            lambda tables: tables.journal.latest(_STREAM, limit), []
        )
        return [cast(Keystroke, entry.fields) for entry in entries]

    async def forget(self, recordings: Sequence[str] | None) -> None:
        def is_meant(entry: Entry) -> bool:
            return recordings is None or entry.fields["recording"] in recordings

        await self.flush()
        await self._services.store.ask(lambda tables: tables.journal.erase(_STREAM, is_meant), None)

    async def flush(self) -> None:
        if self._saving:
            await asyncio.shield(self._saving)

    async def _save(self) -> None:
        while self._unsaved:
            entries, self._unsaved = self._unsaved, []
            await self._services.store.ask(partial(_append, entries), None)


def _append(entries: list[Keystroke], tables: Tables) -> None:
    tables.journal.extend(_STREAM, entries, MOST_KEYSTROKES)


class _Gated:
    def __init__(self, gate: TypingGate, pane: "WatchedPane", source: str, cause: str) -> None:
        self._gate, self._pane, self._source, self._cause = gate, pane, source, cause
        self._terminal, self._changes = pane.terminal(), gate.changes

    async def look(self) -> Screen:
        return await self._terminal.look()

    async def modes(self) -> Modes:
        return await self._terminal.modes() if isinstance(self._terminal, HasModes) else Modes()

    async def press(self, key: str) -> None:
        await self._send(self._terminal.press, key, is_key=True)

    async def paste(self, text: str) -> None:
        await self._send(self._terminal.paste, text, is_key=False)

    async def _send(self, send: Callable[[str], Awaitable[None]], keys: str, is_key: bool) -> None:
        if not self._gate.allows(self._pane, keys, self._source, self._cause, is_key):
            raise NotTyped(self._gate.reason)
        if self._gate.changes != self._changes:
            raise NotTyped("automatic typing was paused meanwhile")
        may_have_arrived = True
        try:
            await send(keys)
        except NotTyped:
            may_have_arrived = False
            raise
        finally:
            if may_have_arrived:
                self._gate.log(self._pane, keys, self._source, self._cause, is_key, "on")
