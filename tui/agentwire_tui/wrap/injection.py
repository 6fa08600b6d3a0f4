"""One message from the socket: relay-pty's timing and verification, within the shared safety holds."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from agentwire_tui.delivery.courier import Courier, NotTyped, Patience
from agentwire_tui.delivery.holds import address, has_left, obstacle, obstacle_to_enter
from agentwire_tui.delivery.message import Message, Verdict
from agentwire_tui.delivery.prompts import input_state, is_busy
from agentwire_tui.delivery.view import View, legible, look
from agentwire_tui.wrap.idleness import shows_suggestion
from agentwire_tui.wrap.keyboard import USER_QUIET_SECONDS
from agentwire_tui.wrap.observer import Observer
from agentwire_tui.wrap.options import Options
from agentwire_tui.wrap.terminal import PtyTerminal

IDLE_POLL_SECONDS = 0.05
# Then a message no longer waits for the agent to be idle.
LONGEST_WAIT_SECONDS = 10.0
_ENTER_TURN_SECONDS = 5.0
# An agent draws its input box before it reads keys.
_STARTING_SECONDS = 1.5


class Injection:
    def __init__(self, terminal: PtyTerminal, observer: Observer, options: Options) -> None:
        self._terminal, self._observer, self._options = terminal, observer, options
        self._name = options.name
        program = Path(options.program[0]).name
        # An agent that is still starting is silent, and may be about to ask whether to trust its folder.
        self._expected = next((p.agent for p in observer.profiles if p.hints.command.search(program)), None)
        retries = options.max_retries
        self._echo_seconds = (4 * options.idle_timeout * (1 + retries) + options.retry_delay * retries) / 1000
        self._last: Message | None = None

    async def look(self) -> View:
        return await look(self._terminal, self._observer.read)

    def address(self, message: Message, view: View) -> None:
        """Once an agent has been here, no message is for the shell that it may leave behind."""
        if self._terminal.child.runs_job:
            address(message, view)
        message.agent = self._observer.last_agent or self._expected

    def obstacle(self, message: Message, view: View, waited: float) -> Verdict | None:
        overdue = waited >= LONGEST_WAIT_SECONDS
        if message.typed:
            return obstacle_to_enter(message, view, self._name)
        if message.program is None:
            message.agent = self._observer.last_agent or self._expected
        if has_left(message, view):
            if not (self._observer.last_agent or message.program):
                return Verdict("held", f"{message.agent} has not shown its input box yet")
            if overdue:
                return Verdict("failed", f"{message.agent or message.program} has gone; nothing was typed")
        message.when = "now" if overdue or not view.reading.profile else "idle"
        message.forced = self._knows_better(view)
        if verdict := obstacle(message, view, self._name):
            return verdict
        if time.monotonic() - self._observer.agent_came_at < _STARTING_SECONDS:
            return Verdict("queued", f"{self._name} is starting")
        if overdue or view.reading.profile:
            return None
        if self._observer.is_idle(view.screen) and not self._is_busy(view):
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
            if not view.reading.profile and verdict.status in ("delivered", "unconfirmed"):
                return await self._verify(message, view, verdict)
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
            reading, profile = view.reading, view.reading.profile
            if reading.state in ("blocked", "unknown") or (not profile and _asks(view)):
                raise NotTyped(f"{self._name} shows a dialog, or what may be one")
            is_ours = self._last and view.box_holds(self._last.text, self._last.marker)
            if (reading.draft and not is_ours) or (not profile and self._user_is_in_a_line(view)):
                raise NotTyped(f"{self._name} has a draft of the user's")
            if not is_ours and (profile or shows_suggestion(view.screen)):
                raise NotTyped(f"no message waits for Enter in {self._name}, so it could submit a suggestion")
            at_work = reading.state == "working"
            await self._terminal.press(profile.sending.queue_key if profile and at_work else "Enter")
        finally:
            self._terminal.end_turn(typist)

    def _knows_better(self, view: View) -> bool:
        """Unlike tmux we see the user's keys, so an unfamiliar prompt is not mistaken for their draft."""
        if view.reading.profile or self._user_is_in_a_line(view) or _asks(view):
            return False
        if input_state(view) == "continued" or (self._last and view.cursor_follows(self._last.text)):
            return False
        return not view.screen.alternate or self._observer.idleness.says_ready(view.screen.width)

    def _user_is_in_a_line(self, view: View) -> bool:
        keyboard, modes = self._terminal.keyboard, view.modes
        typed_at, start = keyboard.user_typed_at, keyboard.line_start
        all_keys_show = time.monotonic() - typed_at >= USER_QUIET_SECONDS and not modes.unread
        if start and all_keys_show and not modes.hides_typing:
            line = self._observer.idleness.line_redrawn_since(start, view.screen.width)
            if line == view.before_cursor and view.cursor_line.rstrip() == view.before_cursor.rstrip():
                keyboard.forget_line(typed_at)
        return keyboard.line_start is not None

    def _is_busy(self, view: View) -> bool:
        """Silence proves nothing while it does not read: the text would answer whatever it asks next."""
        does_not_read = is_busy(view) or input_state(view) == "busy"
        return does_not_read and not self._observer.idleness.says_ready(view.screen.width)

    def _courier(self, view: View) -> Courier:
        usual, options = Patience(), self._options
        patience = replace(usual, echo=self._echo_seconds, retries=0)
        if view.reading.profile:
            pause = max(usual.enter, options.retry_delay / 1000)
            patience = Patience(max(usual.echo, self._echo_seconds), pause, options.max_retries)
        return Courier(self._terminal, self._observer.read, self._name, patience)

    async def _verify(self, message: Message, before: View, verdict: Verdict) -> Verdict:
        """For a program with no profile, whose only proof is its echo."""
        view = await self.look()
        if verdict.status == "delivered" and not before.modes.hides_typing:
            return verdict
        if verdict.status == "unconfirmed" and message.stage == "entered":
            return await self._enter_again(message, view, verdict)
        if verdict.status == "unconfirmed":
            if not message.typed or view.differs_from(before):
                return verdict
            # It does not echo. The screen is as it was for the text, so Enter is as safe as the text was.
            await self._terminal.press("Enter")
            message.stage = "entered"
        heading = legible(message.text.partition("]")[0])
        patience = self._echo_seconds if verdict.status == "delivered" else self._options.idle_timeout / 250
        deadline = time.monotonic() + patience
        limit = time.monotonic() + Patience.unread
        while _copies(heading, view := await self.look()) <= _copies(heading, before):
            if view.modes.unread and time.monotonic() < limit:
                deadline = time.monotonic() + patience
            elif time.monotonic() > deadline:
                return Verdict("unconfirmed", "the text was typed and submitted once, but never echoed")
            await asyncio.sleep(IDLE_POLL_SECONDS)
        return Verdict("delivered")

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


def _asks(view: View) -> bool:
    return input_state(view) in ("question", "password")


def _copies(heading: str, view: View) -> int:
    return legible("".join(view.screen.rows)).count(heading)
