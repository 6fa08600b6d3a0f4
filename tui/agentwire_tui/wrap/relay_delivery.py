"""Delivers one message from the socket, with relay-pty's timing and the shared safety holds."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from agentwire_tui.delivery import addressee
from agentwire_tui.delivery.agent_keys import press_keys, submit_keys
from agentwire_tui.delivery.holds import why_not_deliver, why_not_press_enter, why_not_submit
from agentwire_tui.delivery.message import DeliveryVerdict, Message
from agentwire_tui.delivery.modes import TerminalModes
from agentwire_tui.delivery.program_input import shell_is_in_foreground
from agentwire_tui.delivery.screen_check import NotTyped
from agentwire_tui.delivery.snapshot import TerminalSnapshot, take_snapshot
from agentwire_tui.delivery.typer import MessageTyper, TypingTimeouts
from agentwire_tui.text.screen import Screen
from agentwire_tui.wrap.agent_input import USER_QUIET_SECONDS
from agentwire_tui.wrap.idle_detector import shows_suggestion
from agentwire_tui.wrap.options import WrapOptions
from agentwire_tui.wrap.output_follower import OutputFollower
from agentwire_tui.wrap.terminal import PtyTerminal

IDLE_POLL_SECONDS = 0.05
# Then a message no longer waits for silence or for an agent's turn to end. The holds still apply.
LONGEST_WAIT_SECONDS = 10.0
_ENTER_LOCK_SECONDS = 5.0
# An agent draws its input box before it reads keys.
_STARTING_SECONDS = 1.5


class _TerminalWithWrapperModes:
    """Adds to the PTY's modes what only a wrapper knows: the user's keys, and relay-pty's signs."""

    def __init__(self, terminal: PtyTerminal, follower: OutputFollower) -> None:
        self._terminal, self._follower = terminal, follower
        self.capture, self.press, self.paste = terminal.capture, terminal.press, terminal.paste
        self.expect, self.quiet_seconds = terminal.expect, terminal.quiet_seconds

    async def modes(self) -> TerminalModes:
        modes, idle_detector = await self._terminal.modes(), self._follower.idle_detector
        screen = self._follower.emulator.screen(0)
        return replace(
            modes,
            user_in_line=self._user_is_in_a_line(screen, modes),
            shows_own_prompt=idle_detector.matches_prompt_pattern(screen.width),
            says_ready=idle_detector.printed_ready_sign(screen.width),
        )

    def _user_is_in_a_line(self, screen: Screen, modes: TerminalModes) -> bool:
        agent_input = self._terminal.agent_input
        typed_at, start = agent_input.user_typed_at, agent_input.line_start
        all_keys_show = time.monotonic() - typed_at >= USER_QUIET_SECONDS and not modes.unread
        if start and all_keys_show and not modes.hides_typing:
            line = self._follower.idle_detector.line_redrawn_since(start, screen.width)
            snapshot = TerminalSnapshot(screen, self._follower.screen_state)
            if (
                line == snapshot.before_cursor
                and snapshot.cursor_line.rstrip() == snapshot.before_cursor.rstrip()
            ):
                agent_input.forget_line(typed_at)
        return agent_input.line_start is not None


class RelayDelivery:
    """Makes the attempts at one message, with the same code that the engine types with."""

    def __init__(self, terminal: PtyTerminal, follower: OutputFollower, options: WrapOptions) -> None:
        self._terminal, self._follower, self._options = terminal, follower, options
        self._wrapper_terminal = _TerminalWithWrapperModes(terminal, follower)
        self._name = options.name
        program = Path(options.program[0]).name
        # An agent that is still starting is silent, and may be about to ask whether to trust its folder.
        self._expected_agent = next(
            (p.agent for p in follower.profiles if p.hints.command.search(program)), None
        )
        retries = options.max_retries
        self._echo_seconds = (4 * options.idle_timeout * (1 + retries) + options.retry_delay * retries) / 1000
        self._last_typed: Message | None = None

    async def take_snapshot(self) -> TerminalSnapshot:
        return await take_snapshot(self._wrapper_terminal, self._follower.read)

    def set_addressee(self, message: Message, snapshot: TerminalSnapshot) -> None:
        """Fixes whom the message is for.

        Once an agent has been here, no message is for the shell that it may leave behind.
        """
        addressee.set_addressee(message, snapshot, self._follower.profiles)
        if message.agent:
            return
        is_wrapped_program = not (self._terminal.child.runs_job or shell_is_in_foreground(snapshot))
        if agent := self._follower.last_agent or self._expected_agent:
            message.agent, message.job, message.question = agent, None, None
        elif message.question is not None and is_wrapped_program and not message.secret:
            message.question = None  # it stands for an agent, whose messages wait out its questions

    def why_not_deliver(
        self, message: Message, snapshot: TerminalSnapshot, waited: float
    ) -> DeliveryVerdict | None:
        overdue = waited >= LONGEST_WAIT_SECONDS
        if message.typed:
            return why_not_submit(message, snapshot, self._name)
        addressee.update_addressee(message, snapshot)
        if addressee.has_left(message, snapshot) and message.question is None:
            if message.agent and not self._follower.last_agent:
                return DeliveryVerdict("held", f"{message.agent} has not shown its input box yet")
            if overdue:
                return DeliveryVerdict(
                    "failed", f"{message.agent or message.program} has gone; nothing was typed"
                )
        message.when = "now" if overdue and snapshot.screen_state.is_agent else "idle"
        if verdict := why_not_deliver(message, snapshot, self._name):
            return verdict
        if time.monotonic() - self._follower.agent_appeared_at < _STARTING_SECONDS:
            return DeliveryVerdict("queued", f"{self._name} is starting")
        if overdue or snapshot.screen_state.is_agent or self._follower.is_idle(snapshot.screen):
            return None
        return DeliveryVerdict("queued", f"{self._name} is not idle")

    async def attempt(
        self, message: Message, snapshot: TerminalSnapshot, on_injecting: Callable[[], None]
    ) -> DeliveryVerdict:
        async def before_typing() -> bool:
            self._last_typed = message
            on_injecting()
            return True

        try:
            await self._terminal.lock_typing(self, 0)
        except NotTyped as refusal:
            return DeliveryVerdict("held", str(refusal))
        try:
            verdict = await self._make_typer(snapshot).deliver(message, before_typing)
            if (
                not snapshot.screen_state.is_agent
                and verdict.status == "unconfirmed"
                and message.stage == "entered"
            ):
                return await self._enter_again(message, await self.take_snapshot(), verdict)
            return verdict
        except NotTyped as refusal:
            return DeliveryVerdict("unconfirmed", f"typed, but perhaps not submitted: {refusal}")
        finally:
            self._terminal.unlock_typing(self)

    async def send_enter(self) -> None:
        """Raises `NotTyped` where Enter would answer a dialog or submit a text that is not ours."""
        lock_owner = object()
        await self._terminal.lock_typing(lock_owner, _ENTER_LOCK_SECONDS)
        try:
            snapshot = await self.take_snapshot()
            if reason := why_not_press_enter(self._last_typed, snapshot, self._name):
                raise NotTyped(reason)
            if not snapshot.screen_state.is_agent and shows_suggestion(snapshot.screen):
                raise NotTyped(f"Enter could submit the suggestion that {self._name} shows")
            await press_keys(self._terminal, submit_keys(snapshot, snapshot.screen_state.state == "working"))
        finally:
            self._terminal.unlock_typing(lock_owner)

    def _make_typer(self, snapshot: TerminalSnapshot) -> MessageTyper:
        usual, options = TypingTimeouts(), self._options
        timeouts = replace(usual, echo=self._echo_seconds, retries=0)
        if snapshot.screen_state.is_agent:
            pause = max(usual.enter, options.retry_delay / 1000)
            timeouts = TypingTimeouts(max(usual.echo, self._echo_seconds), pause, options.max_retries)
        typer = MessageTyper(self._wrapper_terminal, self._follower.read, self._name, timeouts)
        typer.echo_expected.subscribe(self._follower.commands.expect_echo)
        return typer

    async def _enter_again(
        self, message: Message, ignored: TerminalSnapshot, verdict: DeliveryVerdict
    ) -> DeliveryVerdict:
        seconds = self._options.auto_enter_timeout
        if not seconds or ignored.modes.unread or not ignored.cursor_follows(message.text):
            return verdict
        deadline = time.monotonic() + seconds - self._follower.silent_for
        while time.monotonic() < deadline:
            await asyncio.sleep(IDLE_POLL_SECONDS)
            if (snapshot := await self.take_snapshot()).differs_from(ignored):
                return verdict if snapshot.cursor_follows(message.text) else DeliveryVerdict("delivered")

        async def always_allow() -> bool:
            return True

        return await self._make_typer(ignored).deliver(message, always_allow)
