"""Delivering one message in a closed loop. The text is typed once; only Enter is ever tried again."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Protocol, runtime_checkable

from agentwire_tui.agents.driver import POLL_SECONDS, SETTLE_SECONDS, Read, Terminal
from agentwire_tui.delivery import evidence
from agentwire_tui.delivery.guard import ChecksScreen, Expected, ScreenChanged, expected_from
from agentwire_tui.delivery.guard import NotTyped as NotTyped
from agentwire_tui.delivery.holds import has_lost_addressee, is_left_over, obstacle, obstacle_to_enter
from agentwire_tui.delivery.interrupt import Interrupter, NotStopped, obstacle_to_interrupt
from agentwire_tui.delivery.message import Message, Verdict
from agentwire_tui.delivery.replies import answer_dialog
from agentwire_tui.delivery.typed_line import line_holds, was_changed_before_enter
from agentwire_tui.delivery.view import View, look
from agentwire_tui.text.redact import redact

_SLOWEST_POLL_SECONDS = 0.25
_MOST_REPRINTS = 3
_MOST_REFUSED_KEYS = 5
_REPRINT_SECONDS = 0.3
_MIXED = Verdict(
    "unconfirmed", "another key came just before Enter, so more than the text may have been submitted"
)
_LEFT_TO_SHELL = Verdict("unconfirmed", "its reader ended just as Enter came, and the shell got the line")

# Awaited before the first key, to record `injecting`. If it returns False, nothing is typed.
BeforeTyping = Callable[[], Awaitable[bool]]


@runtime_checkable
class KnowsStillness(Protocol):
    def still_for(self) -> float:
        """Seconds since anything was printed or typed."""


@dataclass(frozen=True)
class Patience:
    echo: float = 20.0  # for the text to show, and again for Enter to have an effect
    enter: float = 2.0  # between two Enters
    retries: int = 3  # of Enter
    unread: float = 600.0  # for a busy program to read what waits in its terminal's input


class Courier:
    """The caller keeps other typists out while `deliver` runs, and lets them in between calls."""

    def __init__(self, terminal: Terminal, read: Read, name: str, patience: Patience | None = None) -> None:
        self._terminal, self._read, self._name = terminal, read, name
        self._patience = patience or Patience()
        self._saw_work = False
        self._refusals = 0
        self.expect_echo: Callable[[str], None] = lambda text: None  # told when the text will show once more

    async def look(self) -> View:
        view = await look(self._terminal, self._read)
        self._saw_work |= view.reading.state == "working"
        return view

    async def deliver(self, message: Message, before_typing: BeforeTyping) -> Verdict:
        """One try. After `queued` or `held`, call it again later: `message.stage` says where to go on."""
        self._saw_work = False
        try:
            # An agent can look idle for a frame between two steps.
            for _ in range(2):
                if verdict := obstacle(message, await self.look(), self._name):
                    return verdict
                if self._has_been_still():
                    break
                await asyncio.sleep(SETTLE_SECONDS)
            if not await before_typing():
                return message.verdict
            return await self._type(message)
        except NotTyped as refusal:
            return Verdict("held", f"typed, but not submitted: {refusal}" if message.typed else str(refusal))
        except Exception as error:  # each transport has errors of its own
            reason = f"{self._name} could not be reached: {error}"
            return Verdict("unconfirmed" if message.typed else "held", reason)

    def _has_been_still(self) -> bool:
        """Then earlier looks would have shown the same screen."""
        return isinstance(self._terminal, KnowsStillness) and self._terminal.still_for() >= 2 * SETTLE_SECONDS

    async def _type(self, message: Message) -> Verdict:
        view = await self.look()
        if verdict := obstacle(message, view, self._name):
            return verdict
        if message.dialog is not None:
            return await answer_dialog(self._terminal, self._read, message, view)
        if message.typed:
            return await self._submit(message, None)
        message.agent = message.agent or view.reading.agent
        if is_left_over(message, view):
            message.stage = "pasted"
            return await self._submit(message, None)
        if message.when == "interrupt" and not obstacle_to_interrupt(view):
            try:
                view = await self.interrupt(message, view)
            except NotStopped as error:
                return Verdict(
                    "failed", f"{self._name} was not interrupted, as {error}; the text was not sent"
                )
            if verdict := obstacle(message, view, self._name):
                return verdict
        text = evidence.as_typed(message.text, view)
        tries_one_key = evidence.may_take_one_key(message, view)
        stage, message.stage, message.marker = message.stage, "pasted", ""
        message.line_start = None if view.reading.profile else view.before_cursor
        try:
            if text:
                self._guard_next_key(view)
                await self._terminal.paste(text[0] if tries_one_key else text)
        except ScreenChanged:
            message.stage = stage
            self._refusals += 1
            return await self._type(message)
        except NotTyped:
            message.stage = stage
            raise
        if tries_one_key and (verdict := await self._paste_rest(message, view)):
            return verdict
        return await self._submit(message, view)

    async def _paste_rest(self, message: Message, before: View) -> Verdict | None:
        """Goes on only if the question wants more than its first key. The next reader would get the rest."""
        first = replace(message, text=message.text[0])
        view = await self._await_text(first, before)
        if evidence.taken_as_key(first, before, view):
            message.stage = "entered"
            return Verdict("unconfirmed", "the prompt took only the first character, so no more was typed")
        if obstacle_to_enter(first, view, self._name) or not evidence.awaits_enter(first, before, view):
            return Verdict("unconfirmed", f"only the first character was typed, as {self._name} changed then")
        await self._terminal.paste(message.text[1:])
        return None

    async def _submit(self, message: Message, before: View | None) -> Verdict:
        """`before` is the terminal before the paste, unless an earlier call made that."""
        view = await self._await_text(message, before)
        if evidence.taken_as_key(message, before, view):
            message.stage = "entered"
            return Verdict("delivered", "the prompt took it without Enter")
        if before and has_lost_addressee(message, view) and (verdict := await self._take_back(message)):
            return verdict
        if verdict := obstacle_to_enter(message, view, self._name):
            return verdict
        if evidence.awaits_enter(message, before, view):
            try:
                return await self._press_enter(message, view)
            except ScreenChanged:
                self._refusals += 1
                return await self._submit(message, before)
        if before is None:
            return Verdict("unconfirmed", f"the text was typed, and {self._name} no longer shows it waiting")
        if view.reading.draft or evidence.has_arrived(message, before, view):
            where = "input box" if view.reading.box else "line"
            return Verdict("unconfirmed", f"the {where} holds other text too, so Enter was not pressed")
        return Verdict("unconfirmed", f"the text did not show in {self._name}, so Enter was not pressed")

    async def _await_text(self, message: Message, before: View | None) -> View:
        """Waits until the pasted text is ready for Enter, or will plainly not be."""

        def shows(view: View) -> bool:
            return evidence.awaits_enter(message, before, view)

        def decided(view: View) -> bool:
            # Only now is a marker known to be ours: the box was empty, and we have watched it since.
            if before and view.marker and not message.marker:
                message.marker = view.marker
            is_over = shows(view) or evidence.taken_as_key(message, before, view)
            return is_over or obstacle_to_enter(message, view, self._name) is not None

        def arrived(view: View) -> bool:
            return decided(view) or (before is not None and evidence.has_arrived(message, before, view))

        view = await self._wait(arrived, self._patience.echo if before else self._patience.enter)
        limit = time.monotonic() + self._patience.unread
        while not decided(view) and view.modes.unread and time.monotonic() < limit:
            view = await self._wait(decided, self._patience.enter)
        for _ in range(_MOST_REPRINTS):
            if before and not decided(view) and evidence.is_hidden_by_output(message, before, view):
                await self._reprint(message)
                view = await self._wait(decided, _REPRINT_SECONDS)
        if before and not decided(view) and arrived(view):
            view = await self._wait(decided, self._patience.enter)
        if (shows(view) and not view.modes.cooked) or evidence.taken_as_key(message, before, view):
            # A program drops an Enter on the heels of a paste, or takes it for a line break.
            await asyncio.sleep(SETTLE_SECONDS)
            view = await self._wait(decided, self._patience.enter)
        return view

    async def _reprint(self, message: Message) -> None:
        """Has the terminal driver draw the unfinished line again, on a new row. No program gets this key."""
        self.expect_echo(message.text.rpartition("\n")[2])
        await self._terminal.press("C-r")
        message.line_start = ""

    async def _take_back(self, message: Message) -> Verdict | None:
        """Erases a text that its addressee left unread, before the user's next Enter has a shell run it."""

        def is_at_prompt(view: View) -> bool:
            is_free = not (view.reading.profile or view.screen.in_mode)
            return is_free and bool(message.text) and line_holds(message.text, None, view)

        view = await self._wait(lambda view: is_at_prompt(view) or view.screen.dead, self._patience.enter)
        if view.screen.dead or not is_at_prompt(view):
            return None
        await self._terminal.press("C-u")
        if is_at_prompt(await self._wait(lambda view: not is_at_prompt(view), self._patience.enter)):
            return None
        message.stage = "new"
        return Verdict("failed", f"its reader left {self._name} just then, so the text was erased again")

    async def _press_enter(self, message: Message, ready: View) -> Verdict:
        def taken(view: View) -> bool:
            return evidence.was_taken(message, ready, view)

        def decided(view: View) -> bool:
            return taken(view) or bool(view.reading.dialog) or view.screen.dead

        deadline = time.monotonic() + self._patience.echo
        limit = time.monotonic() + self._patience.unread
        view, presses = ready, 0
        while True:
            if not presses or (
                presses <= self._patience.retries and evidence.ignored_enter(message, ready, view)
            ):
                if not presses:
                    self._guard_next_key(view)
                await self._terminal.press(self._submit_key(view))
                message.stage, presses = "entered", presses + 1
            view = await self._wait(decided, self._patience.enter)
            if taken(view):
                message.marker = ""  # the agent may use it again for another paste
                if has_lost_addressee(message, view) and evidence.shows_as_command(message, ready, view):
                    return _LEFT_TO_SHELL
                is_mixed = was_changed_before_enter(ready, view)
                return _MIXED if is_mixed else Verdict("delivered", _note(message, ready))
            if verdict := obstacle_to_enter(message, view, self._name):
                return verdict
            if view.modes.unread and time.monotonic() < limit:
                # It will still be read, so a sender who was told of a failure would double it.
                deadline = time.monotonic() + self._patience.echo
            elif time.monotonic() > deadline:
                return Verdict("unconfirmed", f"Enter was pressed, but {self._name} has not taken the text")

    def _guard_next_key(self, view: View) -> None:
        """Output can keep moving the cursor's row. Its column still shows a key of somebody else's."""
        if self._refusals >= 2 * _MOST_REFUSED_KEYS:
            raise NotTyped(f"{self._name} changes each time just before the key")
        if isinstance(self._terminal, ChecksScreen):
            is_restless = self._refusals >= _MOST_REFUSED_KEYS
            column = view.screen.cursor[0]
            self._terminal.expect(Expected(column=column) if is_restless else expected_from(view))

    def _submit_key(self, view: View) -> str:
        profile = view.reading.profile
        is_working = self._saw_work and view.reading.box
        return profile.sending.queue_key if profile and is_working else "Enter"

    async def interrupt(self, message: Message, view: View) -> View:
        """Stop the agent and clear its input box for the message. Raises `NotStopped`."""

        def keep(prompt: str) -> None:
            message.displaced = prompt

        interrupter = Interrupter(self._terminal, self._read)
        await interrupter.stop(view)
        message.when = "now"  # a second press, on a later try, would stop another turn
        self._saw_work = False
        return await interrupter.take_back_prompt(keep)

    async def _wait(self, condition: Callable[[View], object], seconds: float) -> View:
        """The first view that meets the condition, else the last."""
        began = time.monotonic()
        while not condition(view := await self.look()) and (waited := time.monotonic() - began) < seconds:
            await asyncio.sleep(min(POLL_SECONDS + waited / 10, _SLOWEST_POLL_SECONDS))
        return view


def _note(message: Message, ready: View) -> str:
    if message.displaced:
        return f"the interrupted prompt was taken out of the input box: {redact(message.displaced)}"
    if ready.reading.waiting:
        return "the agent has it, and its background agents work on"
    return "the agent has it, and reads it when it can" if ready.reading.state == "working" else ""
