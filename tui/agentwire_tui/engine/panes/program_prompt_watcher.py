"""Finds a prompt that no profile knows, by looking when the pane falls quiet or its frames show a dialog."""

import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import replace
from math import inf
from typing import Protocol

from agentwire_tui.agents.screen_state import ScreenState
from agentwire_tui.agents.terminal import TerminalIO
from agentwire_tui.delivery.modes import ModeMemory, PasteMode, TerminalModes, read_modes_async
from agentwire_tui.delivery.processes import has_proc
from agentwire_tui.delivery.snapshot import TerminalSnapshot
from agentwire_tui.engine.panes.services import PaneServices
from agentwire_tui.engine.panes.wrapper_link import TypingLock
from agentwire_tui.program_prompts.prompt import ProgramPrompt
from agentwire_tui.program_prompts.recognition import find_program_prompt, job_takes_no_answer, may_ask
from agentwire_tui.text.escapes import INVISIBLE
from agentwire_tui.text.screen import Screen
from agentwire_tui.tmux.listing import ListedPane
from agentwire_tui.tmux.server import TmuxError
from agentwire_tui.watching.reader import PaneReader

_QUIET_SECONDS = 0.2
_TAIL_BYTES = 1024
# A program prints nothing when it starts or stops reading, so that takes another look.
_LONGEST_RETRY_SECONDS, _OPEN_SECONDS = 5.0, 1.0
_WITH_PS_FACTOR = 5  # without /proc, each look starts a process
_ITS_CLIENTS = "#{?pane_active,#{window_active_clients_list},}"


class WatchablePane(Protocol):
    """What the watcher needs of its pane."""

    id: str
    in_tmux: bool
    printed_at: float
    reader: PaneReader
    typing: TypingLock
    paste_mode: PasteMode
    mode_memory: ModeMemory

    @property
    def listed(self) -> ListedPane: ...
    @property
    def screen_state(self) -> ScreenState: ...
    def device(self) -> tuple[str, int]: ...
    def terminal(self) -> TerminalIO: ...
    def read(self, screen: Screen) -> ScreenState: ...


class ProgramPromptWatcher:
    """Keeps `prompt` up to date.

    Each step costs more than the one before, and most panes stop at the first: the end of the output, the
    terminal's modes with the mirror's screen, and a capture. A pane that prints or rests costs no step.
    """

    def __init__(self, pane: WatchablePane, services: PaneServices, on_change: Callable[[], None]) -> None:
        self._pane, self._services, self._on_change = pane, services, on_change
        self._loop = asyncio.get_running_loop()
        self.prompt: ProgramPrompt | None = None
        self.has_user = False  # the keys of an attached client go to the pane
        self._tail = b""  # the end of the output
        self._timer: asyncio.TimerHandle | None = None
        self._due = inf
        self._task: asyncio.Task[None] | None = None
        self._has_changed = False  # since the last look
        self._retry_seconds = _QUIET_SECONDS
        self._asking_modes: object = None
        self._last_reading: object = (False, None)
        self._is_stopped = False

    def note_output(self, data: bytes) -> None:
        self._tail = data[-_TAIL_BYTES:] if len(data) >= _TAIL_BYTES else (self._tail + data)[-_TAIL_BYTES:]
        if not self._follows_frames:
            self.look_soon()

    def look_soon(self) -> None:
        """Has the pane looked at once it is quiet, as its screen or its program may have changed."""
        if not self._has_changed:
            self._has_changed, self._retry_seconds = True, _QUIET_SECONDS
            self._look_in(_QUIET_SECONDS)

    def follow_reading(self) -> None:
        """Looks again if an agent, a dialog, an editor or the setting has come or gone."""
        live = self._pane.reader.status.live
        reading = self._is_plain, live and (live.dialog.id, live.dialog.options, live.place)
        if reading != self._last_reading:
            self._last_reading = reading
            self.look_soon()
            if live or self.prompt:
                self._look_in(0)

    def answered(self) -> None:
        """Drops the prompt. If the same one shows now, it is a new one."""
        self.prompt = None
        self.look_soon()

    def options_revealed(self, prompt: ProgramPrompt) -> None:
        self.prompt = prompt
        self._on_change()

    async def caught_up(self) -> None:
        """Waits for the look that is due, if that may open or close a prompt."""
        if self._has_changed and self._is_plain and (self.prompt or self._may_ask()):
            await asyncio.sleep(max(0, self._until_quiet))
            if self._task:
                await asyncio.wait([self._task])
            if self._has_changed:
                self._on_timer()
        if self._task:
            await asyncio.wait([self._task])

    def stop(self) -> None:
        self._is_stopped = True
        for pending in (self._timer, self._task):
            if pending:
                pending.cancel()

    @property
    def is_wanted(self) -> bool:
        """Whether the settings let this pane's program ask. An agent with a profile always may."""
        return self._services.active_config.settings.program_prompts or bool(self._pane.reader.status.agent)

    @property
    def _is_plain(self) -> bool:
        """Whether no profile accounts for what the pane shows."""
        pane, status = self._pane, self._pane.reader.status
        is_known = status.dialog or (status.agent and not status.live)
        return self.is_wanted and not (is_known or pane.screen_state.ignored or pane.listed.dead)

    @property
    def _follows_frames(self) -> bool:
        """Whether the frames show a dialog. They tell of its changes, and a spinner may never fall quiet."""
        reader = self._pane.reader
        return reader.status.live is not None and not reader.is_streaming

    @property
    def _until_quiet(self) -> float:
        return 0 if self._follows_frames else self._pane.printed_at + _QUIET_SECONDS - self._loop.time()

    def _look_in(self, seconds: float) -> None:
        if (due := self._loop.time() + seconds) < self._due and not self._is_stopped:
            if self._timer:
                self._timer.cancel()
            self._timer, self._due = self._loop.call_at(due, self._on_timer), due

    def _on_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer, self._due, pane = None, inf, self._pane
        if not self._is_plain:
            self._has_changed = False
            self._show(None)
            return
        until_quiet = self._until_quiet
        is_printing = until_quiet > 0.001 and self.prompt is None
        if self._task or is_printing or pane.typing.locked() or pane.reader.awaits_program:
            self._look_in(until_quiet if is_printing else _QUIET_SECONDS)
            return
        has_changed, self._has_changed = self._has_changed, False
        if self.prompt or self._may_ask():
            self._task = asyncio.create_task(self._look(has_changed))

    def _may_ask(self) -> bool:
        reader = self._pane.reader
        if reader.status.live:
            return True
        if reader.is_streaming and self._tail.count(b"\n") > 1:
            return may_ask(INVISIBLE.sub("", self._tail.decode(errors="replace")))
        screen = self._screen()
        row = screen.top + screen.cursor[1]
        rows = "\n".join([*screen.rows[screen.top : row], screen.rows[row].ljust(screen.cursor[0])])
        return may_ask(rows) or (any(screen.rows[row + 1 :]) and may_ask("\n".join(screen.rows).rstrip()))

    def _screen(self) -> Screen:
        reader = self._pane.reader
        if not reader.is_streaming:
            return reader.frame.screen
        return reader.mirror.screen(command=reader.program.command)

    async def _look(self, has_changed: bool) -> None:
        try:
            with self._services.faults.guard("looking for a prompt"), contextlib.suppress(TmuxError):
                await self._update(has_changed)
        finally:
            self._task = None
        if self.prompt:
            self._look_in(_OPEN_SECONDS * (1 if has_proc() else _WITH_PS_FACTOR))

    async def _update(self, has_changed: bool) -> None:
        pane, modes = self._pane, await self._modes()
        if self.prompt and not has_changed and _way_of_reading(modes) == self._asking_modes:
            if pane.listed.in_use != self.has_user:
                self.has_user = await self._ask_for_user()
                self._on_change()
            return
        printed_at, prompt = pane.printed_at, None
        if self.prompt or self._is_worth_a_capture(modes):
            screen, modes = await pane.terminal().capture(), await self._modes()
            snapshot = TerminalSnapshot(screen, self._read(screen), modes)
            prompt = find_program_prompt(snapshot)
            if self._is_only_repainted(snapshot):
                prompt = self.prompt
            if prompt and not (self.prompt and self.prompt.is_same(prompt)):
                is_false = await asyncio.to_thread(job_takes_no_answer, pane.device()[0], snapshot)
                self.has_user = await self._ask_for_user()
                has_moved_on = pane.printed_at != printed_at and not self._follows_frames
                prompt = None if is_false or has_moved_on else prompt
                if prompt and snapshot.screen_state.agent not in (None, pane.reader.status.agent):
                    pane.reader.doubt_program()  # the agent has started since the last listing
                    self._look_in(_QUIET_SECONDS)
                    prompt = None
        if pane.typing.locked() or (self._has_changed and self.prompt is None):
            self.look_soon()  # an answer or more output has overtaken this look
            return
        self._asking_modes = _way_of_reading(modes)
        self._show(prompt)
        if prompt is None and (self._follows_frames or not modes.reading):
            self._retry()

    def _is_only_repainted(self, snapshot: TerminalSnapshot) -> bool:
        """Whether one capture lacks the open dialog, though the frames still have it, as after a resize."""
        live, shown, modes = self._pane.reader.status.live, snapshot.screen_state.dialog, snapshot.modes
        if not (self.prompt and live and self._follows_frames) or modes.cooked or modes.busy:
            return False
        is_open = live.dialog.id == self.prompt.dialog.id and modes.group == self.prompt.group
        return is_open and (shown is None or shown.id != live.dialog.id)

    def _read(self, screen: Screen) -> ScreenState:
        screen_state = self._pane.screen_state
        return screen_state if screen_state.ignored else self._pane.read(replace(screen, is_moving=False))

    def _is_worth_a_capture(self, modes: TerminalModes) -> bool:
        if modes.busy:
            return False
        screen = self._screen()
        # A numbered list may begin above the rows that are at hand.
        is_cooked_read = modes.cooked and modes.reading and screen.cursor[0] > 0
        screen_state = ScreenState() if modes.cooked else self._read(screen.as_drawn)
        return is_cooked_read or bool(find_program_prompt(TerminalSnapshot(screen, screen_state, modes)))

    def _retry(self) -> None:
        """Looks again, less and less often, at a question whose program may yet begin to read."""
        if has_proc() or self._retry_seconds < _LONGEST_RETRY_SECONDS:
            self._look_in(self._retry_seconds)
            self._retry_seconds = min(2 * self._retry_seconds, _LONGEST_RETRY_SECONDS)

    def _show(self, prompt: ProgramPrompt | None) -> None:
        known = self.prompt
        if known and prompt and known.is_same(prompt):
            self.prompt = _with_known_options(prompt, known)
        else:
            if known and prompt:  # it may be an equal one, which must open anew
                self.prompt = None
                self._on_change()
            self.prompt = prompt
        if self.prompt != known:
            self._on_change()

    async def _modes(self) -> TerminalModes:
        modes = await read_modes_async(*self._pane.device(), self._pane.paste_mode.bracketed)
        return replace(modes, last_paste=self._pane.mode_memory.last_paste)

    async def _ask_for_user(self) -> bool:
        """Asks tmux whether the user is in the pane. The last listing may be from before they came."""
        if not self._pane.in_tmux:
            return False
        tmux = self._services.tmux
        return tmux.has_user(
            (await tmux.run(["display-message", "-p", "-t", self._pane.id, _ITS_CLIENTS])).strip()
        )


def _way_of_reading(modes: TerminalModes) -> object:
    return modes.group, modes.cooked, modes.echo, modes.busy


def _with_known_options(prompt: ProgramPrompt, known: ProgramPrompt) -> ProgramPrompt:
    """Returns the prompt with the options that have been revealed, and the ticks that show now."""
    if prompt.live is None or known.dialog.more:
        return prompt
    ticks = {option.label: option.checked for option in prompt.dialog.options}
    options = (replace(each, checked=ticks.get(each.label, each.checked)) for each in known.dialog.options)
    return replace(prompt, dialog=replace(known.dialog, options=tuple(options)))
