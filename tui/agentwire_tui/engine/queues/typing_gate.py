"""Every automatic key passes here: it is refused while typing is paused or rehearsed, and always logged."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, cast

from agentwire_tui.agents.terminal import TerminalIO
from agentwire_tui.base.topic import Topic
from agentwire_tui.delivery.message import HIDDEN, Message
from agentwire_tui.delivery.modes import HasModes, TerminalModes
from agentwire_tui.delivery.program_input import asks_for_secret
from agentwire_tui.delivery.screen_check import ChecksScreen, ExpectedScreen, NotTyped
from agentwire_tui.engine.panes.services import PaneServices
from agentwire_tui.protocol.automation import Keystroke, Typing, TypingMode
from agentwire_tui.store.journal import JournalEntry
from agentwire_tui.store.tables import StoreTables
from agentwire_tui.text.redact import redact
from agentwire_tui.text.screen import Screen

if TYPE_CHECKING:
    from agentwire_tui.engine.panes.pane import WatchedPane

MOST_KEYSTROKES = 2000
_LONGEST_KEYS = 4000
LONGEST_CAUSE = 500
_STREAM, _MODE_KEY, _MODE_LOST_KEY = "keystrokes", "typing", "typing.lost"
MODE_LOST = (
    "Automatic typing is paused, because the store was damaged or could not be read, and it may have held a "
    "pause. `agentwire-tui typing resume` lets triggers and rules type."
)
WAS_PAUSED = "automatic typing was paused meanwhile"
UNRECORDED = "(a line in a pane that is not recorded)"
_REASONS = {"paused": "automatic typing is paused", "dry-run": "automatic typing is in a dry run"}


class _Why(NamedTuple):
    source: str
    cause: str
    origin: str


class TypingGate:
    def __init__(self, services: PaneServices) -> None:
        self._services = services
        self.mode: TypingMode = "on"
        self.changes = 0  # what was matched before a change is not typed after it
        self.switched_off: Topic[[]] = Topic()
        # As chosen at run time. A pause lies over a dry run, and does not end it.
        self._paused = self._rehearsing = False
        self.mode_was_lost = False  # so the pause is ours, until the user chooses
        self._loaded = False
        self._unsaved: list[Keystroke] = []
        self._saving: asyncio.Task[None] | None = None

    @property
    def reason(self) -> str:
        """Why nothing is typed; empty while typing is on."""
        return _REASONS.get(self.mode, "")

    def event(self) -> Typing:
        return Typing(type="typing", time=time.time(), mode=self.mode)

    async def load(self) -> None:
        """Start paused unless the store shows that typing was on."""
        kept = await self._services.store.ask(_kept_mode, None)
        self._paused, self._rehearsing, self.mode_was_lost = kept or (True, False, True)
        self._loaded = True
        if self.mode_was_lost:
            self._services.events.warn(MODE_LOST, sticky=True)
        self.review()

    async def choose(self, choice: str) -> bool:
        """Whether the choice is on the disk. It holds at once either way."""
        if not (choice == "paused" or (choice == "resume" and self._paused)):
            self._rehearsing = choice == "dry-run"
        self._paused, self.mode_was_lost = choice == "paused", False
        self._services.events.withdraw(MODE_LOST)
        self.review()
        return await self._save_mode()

    async def save_again(self) -> None:
        """For a store that may be new. Before `load`, this engine does not know the mode."""
        if self._loaded:
            await self._save_mode()

    async def _save_mode(self) -> bool:
        kept = {_MODE_KEY: [self._paused, self._rehearsing], _MODE_LOST_KEY: self.mode_was_lost or None}
        for key, value in kept.items():
            self._services.store.keep_soon(key, value)  # which is retried while the disk is full
        return await self._services.store.ask(lambda tables: tables.journal.keep(kept), False)

    def review(self) -> None:
        """With `tui.dry_run`, nothing that is chosen at run time lets a key through."""
        rehearses = self._rehearsing or self._services.active_config.config.settings.automation.dry_run
        mode: TypingMode = "paused" if self._paused else "dry-run" if rehearses else "on"
        if mode != self.mode:
            self.mode, self.changes = mode, self.changes + 1
            self._services.events.emit(self.event())
            self.switched_off.publish()

    def allows(
        self, pane: "WatchedPane", keys: str, source: str, cause: str, is_key: bool = False, origin: str = ""
    ) -> bool:
        """If not, the log says what would have been typed. If so, type through `terminal` or the queue."""
        if self.mode != "on":
            self._log(pane, keys, is_key, _Why(source, cause, origin), self.mode)
        return self.mode == "on"

    def admits(self, pane: "WatchedPane", message: Message, origin: str) -> bool:
        return self.allows(pane, _logged(message), message.source, message.cause, origin=origin)

    def log_dropped(self, pane: "WatchedPane", message: Message, origin: str) -> None:
        """For a message that a pause has overtaken, even one that is over."""
        why = _Why(message.source, message.cause, origin)
        self._log(pane, _logged(message), False, why, "dry-run" if self.mode == "dry-run" else "paused")

    def terminal(
        self, pane: "WatchedPane", source: str, cause: str, origin: str = "", secret: bool = False
    ) -> TerminalIO:
        """The pane's terminal, which logs each key, and raises `NotTyped` once the mode has changed."""
        why, changes = _Why(source, cause, origin), self.changes

        def check(keys: str, is_key: bool) -> None:
            if not self.allows(pane, keys, source, cause, is_key, origin) or self.changes != changes:
                raise NotTyped(self.reason or WAS_PAUSED)

        return _Gated(
            pane.terminal(), check, lambda keys, is_key: self._log(pane, keys, is_key, why, "on"), secret
        )

    def _log(self, pane: "WatchedPane", keys: str, is_key: bool, why: _Why, mode: TypingMode) -> None:
        # Whether another pane is recorded is for its caller to know.
        may_quote = why.origin not in ("", pane.output.recording) or self._services.active_config.records(
            pane.listed
        )
        entry = Keystroke(
            type="keystroke",
            time=time.time(),
            pane=pane.id,
            label=pane.listed.label,
            recording=pane.output.recording,
            keys=redact(keys)[:_LONGEST_KEYS],
            is_key=is_key,
            source=why.source,
            cause=redact(why.cause)[:_LONGEST_KEYS] if may_quote else UNRECORDED,
            origin=why.origin or pane.output.recording,
            outcome="typed" if mode == "on" else mode,
        )
        self._services.events.emit(entry)
        self._unsaved.append(entry)
        del self._unsaved[:-MOST_KEYSTROKES]
        if self._saving is None or self._saving.done():
            self._saving = asyncio.create_task(self._save())

    async def recent(self, limit: int) -> list[Keystroke]:
        await self.flush()
        entries: list[JournalEntry] = await self._services.store.ask(
            lambda tables: tables.journal.latest(_STREAM, limit), []
        )
        return [cast(Keystroke, entry.fields) for entry in entries]

    async def forget(self, recordings: Sequence[str] | None) -> None:
        def is_meant(entry: JournalEntry) -> bool:
            return recordings is None or any(
                entry.fields[key] in recordings for key in ("recording", "origin")
            )

        if self.mode_was_lost:
            await self._save_mode()  # the damaged store, which is the sign of it, is about to be deleted
        await self.flush()
        await self._services.store.ask(lambda tables: tables.journal.erase(_STREAM, is_meant), None)

    async def flush(self) -> None:
        if self._saving:
            await asyncio.shield(self._saving)

    async def _save(self) -> None:
        while self._unsaved:
            entries, self._unsaved = self._unsaved, []
            await self._services.store.ask(partial(_append, entries), None)


def _kept_mode(tables: StoreTables) -> tuple[bool, bool, bool] | None:
    """Whether typing is paused, is a dry run, and was paused for a lost mode. None if that is unknown."""
    match tables.journal.kept(_MODE_KEY):
        case [bool(paused), bool(rehearsing)]:
            return paused, rehearsing, bool(tables.journal.kept(_MODE_LOST_KEY))
        case None if not tables.may_lack_data:
            return False, False, False
    return None


def _logged(message: Message) -> str:
    """While typing is off a message has no addressee, so only the line that matched shows a password."""
    return HIDDEN if asks_for_secret(message.cause) else message.shown_text


def _append(entries: list[Keystroke], tables: StoreTables) -> None:
    tables.journal.extend(_STREAM, entries, MOST_KEYSTROKES)


@dataclass
class _Gated:
    terminal: TerminalIO
    check: Callable[[str, bool], None]
    log: Callable[[str, bool], None]
    secret: bool  # what is pasted is a password

    async def capture(self) -> Screen:
        return await self.terminal.capture()

    async def modes(self) -> TerminalModes:
        return await self.terminal.modes() if isinstance(self.terminal, HasModes) else TerminalModes()

    def expect(self, expected: ExpectedScreen) -> None:
        if isinstance(self.terminal, ChecksScreen):
            self.terminal.expect(expected)

    async def press(self, key: str) -> None:
        await self._send(self.terminal.press, key, is_key=True)

    async def paste(self, text: str) -> None:
        await self._send(self.terminal.paste, text, is_key=False)

    async def _send(self, send: Callable[[str], Awaitable[None]], keys: str, is_key: bool) -> None:
        logged = HIDDEN if self.secret and not is_key else keys
        self.check(logged, is_key)
        may_have_arrived = True
        try:
            await send(keys)
        except NotTyped:
            may_have_arrived = False
            raise
        finally:
            if may_have_arrived:
                self.log(logged, is_key)
