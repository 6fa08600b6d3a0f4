"""Refuses automatic keys while typing is paused or in a dry run, and logs every automatic key."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, cast

from agentwire_tui.agents.terminal import TerminalIO
from agentwire_tui.base.topic import Topic
from agentwire_tui.delivery.message import HIDDEN, Message
from agentwire_tui.delivery.modes import HasModes, TerminalModes
from agentwire_tui.delivery.program_input import asks_for_secret
from agentwire_tui.delivery.screen_check import ChecksScreen, ExpectedScreen, NotTyped
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.engine.panes.services import PaneServices
from agentwire_tui.protocol.automation import Keystroke, Typing, TypingMode
from agentwire_tui.store.journal import JournalEntry
from agentwire_tui.store.tables import StoreTables
from agentwire_tui.text.redact.lines import redact
from agentwire_tui.text.screen import Screen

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


class _KeySource(NamedTuple):
    """Who typed a key and why, as in the `keystroke` event."""

    source: str
    cause: str
    origin: str


class TypingGate:
    """Holds the typing mode and the keystroke log. Every key of a trigger or a rule passes through it."""

    def __init__(self, services: PaneServices) -> None:
        self._services = services
        self.mode: TypingMode = "on"
        self.changes = 0  # of the mode; what was matched before a change is not typed after it
        self.mode_changed: Topic[[]] = Topic()
        # As chosen at run time. A pause does not end a dry run, which goes on afterwards.
        self._paused = self._dry_run = False
        self.mode_was_lost = False  # the engine paused typing itself, until the user chooses a mode
        self.hub_modes: list[tuple[str, TypingMode]] = []  # the hubs that have switched typing off, by name
        self.unreached: list[str] = []  # the hosts that do not have `own_mode` yet
        self._loaded = False
        self._unsaved: list[Keystroke] = []
        self._saving: asyncio.Task[None] | None = None

    @property
    def reason(self) -> str:
        """The reason why nothing is typed, or an empty string while typing is on."""
        return _REASONS.get(self.mode, "")

    @property
    def own_mode(self) -> TypingMode:
        """The mode that this engine's user and config ask for. `mode` also heeds the hubs."""
        is_dry_run = self._dry_run or self._services.active_config.config.settings.dry_run
        return "paused" if self._paused else "dry-run" if is_dry_run else "on"

    @property
    def held_by_hubs(self) -> str:
        """Says which hubs have switched typing off here, if any."""
        names = " and ".join(dict.fromkeys(name for name, _ in self.hub_modes))
        return f"automatic typing is switched off from {names}; resume it there" if names else ""

    def event(self) -> Typing:
        event = Typing(type="typing", time=time.time(), mode=self.mode)
        if self.unreached:
            event["unreached"] = self.unreached
        return event

    async def load(self) -> None:
        """Loads the stored mode. Typing starts paused unless the store shows that it was on."""
        kept = await self._services.store.ask(_stored_mode, None)
        self._paused, self._dry_run, self.mode_was_lost = kept or (True, False, True)
        self._loaded = True
        if self.mode_was_lost:
            self._services.events.warn(MODE_LOST, sticky=True)
        self.review()

    async def choose(self, choice: str) -> bool:
        """Switches the mode at once, and returns whether the choice is on the disk."""
        if not (choice == "paused" or (choice == "resume" and self._paused)):
            self._dry_run = choice == "dry-run"
        self._paused, self.mode_was_lost = choice == "paused", False
        self._services.events.withdraw(MODE_LOST)
        self.review()
        return await self._save_mode()

    async def save_again(self) -> None:
        """Writes the mode to a store that may have been replaced. Before `load` it does nothing."""
        if self._loaded:
            await self._save_mode()

    async def _save_mode(self) -> bool:
        kept = {_MODE_KEY: [self._paused, self._dry_run], _MODE_LOST_KEY: self.mode_was_lost or None}
        for key, value in kept.items():
            self._services.store.keep_soon(key, value)  # which is retried while the disk is full
        return await self._services.store.ask(lambda tables: tables.journal.keep(kept), False)

    def review(self) -> None:
        """Works out the mode from the user's choice, the config and the hubs, and announces a change.

        With `tui.dry_run`, nothing that is chosen at run time lets a key through.
        """
        wishes = {self.own_mode, *(mode for _, mode in self.hub_modes)}
        mode: TypingMode = "paused" if "paused" in wishes else "dry-run" if "dry-run" in wishes else "on"
        if mode != self.mode:
            self.mode, self.changes = mode, self.changes + 1
            self._services.events.emit(self.event())
            self.mode_changed.publish()

    def allows(
        self, pane: WatchedPane, keys: str, source: str, cause: str, is_key: bool = False, origin: str = ""
    ) -> bool:
        """Returns whether typing is on. If it is not, logs what would have been typed.

        If it is, the caller types through `terminal` or the queue, which log the keys.
        """
        if self.mode != "on":
            self._log(pane, keys, is_key, _KeySource(source, cause, origin), self.mode)
        return self.mode == "on"

    def allows_message(self, pane: WatchedPane, message: Message, origin: str) -> bool:
        """Does what `allows` does, for a whole message."""
        return self.allows(pane, _text_for_log(message), message.source, message.cause, origin=origin)

    def log_dropped(self, pane: WatchedPane, message: Message, origin: str) -> None:
        """Logs a message that was cancelled because typing was paused, even if that pause is over."""
        why = _KeySource(message.source, message.cause, origin)
        self._log(pane, _text_for_log(message), False, why, "dry-run" if self.mode == "dry-run" else "paused")

    def terminal(
        self, pane: WatchedPane, source: str, cause: str, origin: str = "", secret: bool = False
    ) -> TerminalIO:
        """Returns a terminal that logs each key, and raises `NotTyped` once the mode has changed."""
        why, changes = _KeySource(source, cause, origin), self.changes

        def check(keys: str, is_key: bool) -> None:
            if not self.allows(pane, keys, source, cause, is_key, origin) or self.changes != changes:
                raise NotTyped(self.reason or WAS_PAUSED)

        return _GatedTerminal(
            pane.terminal(), check, lambda keys, is_key: self._log(pane, keys, is_key, why, "on"), secret
        )

    def _log(self, pane: WatchedPane, keys: str, is_key: bool, why: _KeySource, mode: TypingMode) -> None:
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
        """Erases the logged keys that went to or came from these recordings (None: all)."""

        def is_forgotten(entry: JournalEntry) -> bool:
            return recordings is None or any(
                entry.fields[key] in recordings for key in ("recording", "origin")
            )

        if self.mode_was_lost:
            await self._save_mode()  # the damaged store, which is the sign of it, is about to be deleted
        await self.flush()
        await self._services.store.ask(lambda tables: tables.journal.erase(_STREAM, is_forgotten), None)

    async def flush(self) -> None:
        """Waits until the logged keys are on the disk."""
        if self._saving:
            await asyncio.shield(self._saving)

    async def _save(self) -> None:
        while self._unsaved:
            entries, self._unsaved = self._unsaved, []
            await self._services.store.ask(partial(_append, entries), None)


def _stored_mode(tables: StoreTables) -> tuple[bool, bool, bool] | None:
    """Returns whether typing is paused, is a dry run, and was paused for a lost mode, or None."""
    match tables.journal.kept(_MODE_KEY):
        case [bool(paused), bool(dry_run)]:
            return paused, dry_run, bool(tables.journal.kept(_MODE_LOST_KEY))
        case None if not tables.may_lack_data:
            return False, False, False
    return None


def _text_for_log(message: Message) -> str:
    """Returns the message's text, or a placeholder if it answers a password prompt.

    While typing is off a message has no addressee, so only the line that matched can show that.
    """
    return HIDDEN if asks_for_secret(message.cause) else message.shown_text


def _append(entries: list[Keystroke], tables: StoreTables) -> None:
    tables.journal.extend(_STREAM, entries, MOST_KEYSTROKES)


@dataclass
class _GatedTerminal:
    """A terminal that asks `check` before each key or paste, and tells `log` afterwards."""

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
