"""One message from the socket: relay-pty's timing and verification, within the shared safety holds."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from agentwire_tui.delivery import addressee
from agentwire_tui.delivery.courier import Courier, NotTyped, Patience
from agentwire_tui.delivery.holds import obstacle, obstacle_to_bare_enter, obstacle_to_enter
from agentwire_tui.delivery.message import Message, Verdict
from agentwire_tui.delivery.modes import Modes
from agentwire_tui.delivery.prompts import shell_has_keys
from agentwire_tui.delivery.view import View, look
from agentwire_tui.text.screen import Screen
from agentwire_tui.wrap.idleness import shows_suggestion
from agentwire_tui.wrap.keyboard import USER_QUIET_SECONDS
from agentwire_tui.wrap.observer import Observer
from agentwire_tui.wrap.options import Options
from agentwire_tui.wrap.terminal import PtyTerminal

IDLE_POLL_SECONDS = 0.05
# Then a message no longer waits for silence or for an agent's turn to end. The holds still apply.
LONGEST_WAIT_SECONDS = 10.0
_ENTER_TURN_SECONDS = 5.0
# An agent draws its input box before it reads keys.
_STARTING_SECONDS = 1.5


class _WatchedTerminal:
    """Adds to the PTY's modes what only a wrapper knows: the user's keys, and relay-pty's signs."""

    def __init__(self, terminal: PtyTerminal, observer: Observer) -> None:
        self._terminal, self._observer = terminal, observer
        self.look, self.press, self.paste = terminal.look, terminal.press, terminal.paste
        self.expect, self.still_for = terminal.expect, terminal.still_for

    async def modes(self) -> Modes:
        modes, idleness = await self._terminal.modes(), self._observer.idleness
        screen = self._observer.emulator.screen(0)
        return replace(
            modes,
            user_in_line=self._user_is_in_a_line(screen, modes),
            shows_own_prompt=idleness.matches_prompt_pattern(screen.width),
            says_ready=idleness.printed_ready_sign(screen.width),
        )

    def _user_is_in_a_line(self, screen: Screen, modes: Modes) -> bool:
        keyboard = self._terminal.keyboard
        typed_at, start = keyboard.user_typed_at, keyboard.line_start
        all_keys_show = time.monotonic() - typed_at >= USER_QUIET_SECONDS and not modes.unread
        if start and all_keys_show and not modes.hides_typing:
            line = self._observer.idleness.line_redrawn_since(start, screen.width)
            view = View(screen, self._observer.reading)
            if line == view.before_cursor and view.cursor_line.rstrip() == view.before_cursor.rstrip():
                keyboard.forget_line(typed_at)
        return keyboard.line_start is not None


class Injection:
    def __init__(self, terminal: PtyTerminal, observer: Observer, options: Options) -> None:
        self._terminal, self._observer, self._options = terminal, observer, options
        self._watched = _WatchedTerminal(terminal, observer)
        self._name = options.name
        program = Path(options.program[0]).name
        # An agent that is still starting is silent, and may be about to ask whether to trust its folder.
        self._expected = next((p.agent for p in observer.profiles if p.hints.command.search(program)), None)
        retries = options.max_retries
        self._echo_seconds = (4 * options.idle_timeout * (1 + retries) + options.retry_delay * retries) / 1000
        self._last: Message | None = None

    async def look(self) -> View:
        return await look(self._watched, self._observer.read)

    def address(self, message: Message, view: View) -> None:
        """Once an agent has been here, no message is for the shell that it may leave behind."""
        addressee.address(message, view, self._observer.profiles)
        if message.agent:
            return
        is_wrapped_program = not (self._terminal.child.runs_job or shell_has_keys(view))
        if agent := self._observer.last_agent or self._expected:
            message.agent, message.job, message.question = agent, None, None
        elif message.question is not None and is_wrapped_program and not message.secret:
            message.question = None  # it stands for an agent, whose messages wait out its questions

    def obstacle(self, message: Message, view: View, waited: float) -> Verdict | None:
        overdue = waited >= LONGEST_WAIT_SECONDS
        if message.typed:
            return obstacle_to_enter(message, view, self._name)
        addressee.follow(message, view)
        if addressee.has_left(message, view) and message.question is None:
            if message.agent and not self._observer.last_agent:
                return Verdict("held", f"{message.agent} has not shown its input box yet")
            if overdue:
                return Verdict("failed", f"{message.agent or message.program} has gone; nothing was typed")
        message.when = "now" if overdue and view.reading.profile else "idle"
        if verdict := obstacle(message, view, self._name):
            return verdict
        if time.monotonic() - self._observer.agent_came_at < _STARTING_SECONDS:
            return Verdict("queued", f"{self._name} is starting")
        if overdue or view.reading.profile or self._observer.is_idle(view.screen):
            return None
        return Verdict("queued", f"{self._name} is not idle")

    async def attempt(self, message: Message, view: View, on_injecting: Callable[[], None]) -> Verdict:
        async def before_typing() -> bool:
            self._last = message
            on_injecting()
            return True

        try:
            await self._terminal.take_turn(self, 0)
        except NotTyped as refusal:
            return Verdict("held", str(refusal))
        try:
            verdict = await self._courier(view).deliver(message, before_typing)
            if not view.reading.profile and verdict.status == "unconfirmed" and message.stage == "entered":
                return await self._enter_again(message, await self.look(), verdict)
            return verdict
        except NotTyped as refusal:
            return Verdict("unconfirmed", f"typed, but perhaps not submitted: {refusal}")
        finally:
            self._terminal.end_turn(self)

    async def send_enter(self) -> None:
        """Raises `NotTyped` where Enter would answer a dialog or submit a text that is not ours."""
        typist = object()
        await self._terminal.take_turn(typist, _ENTER_TURN_SECONDS)
        try:
            view = await self.look()
            if reason := obstacle_to_bare_enter(self._last, view, self._name):
                raise NotTyped(reason)
            if not view.reading.profile and shows_suggestion(view.screen):
                raise NotTyped(f"Enter could submit the suggestion that {self._name} shows")
            profile, at_work = view.reading.profile, view.reading.state == "working"
            await self._terminal.press(profile.sending.queue_key if profile and at_work else "Enter")
        finally:
            self._terminal.end_turn(typist)

    def _courier(self, view: View) -> Courier:
        usual, options = Patience(), self._options
        patience = replace(usual, echo=self._echo_seconds, retries=0)
        if view.reading.profile:
            pause = max(usual.enter, options.retry_delay / 1000)
            patience = Patience(max(usual.echo, self._echo_seconds), pause, options.max_retries)
        courier = Courier(self._watched, self._observer.read, self._name, patience)
        courier.expect_echo = self._observer.commands.expect_echo
        return courier

    async def _enter_again(self, message: Message, ignored: View, verdict: Verdict) -> Verdict:
        seconds = self._options.auto_enter_timeout
        if not seconds or ignored.modes.unread or not ignored.cursor_follows(message.text):
            return verdict
        deadline = time.monotonic() + seconds - self._observer.silent_for
        while time.monotonic() < deadline:
            await asyncio.sleep(IDLE_POLL_SECONDS)
            if (view := await self.look()).differs_from(ignored):
                return verdict if view.cursor_follows(message.text) else Verdict("delivered")

        async def agreed() -> bool:
            return True

        return await self._courier(ignored).deliver(message, agreed)
