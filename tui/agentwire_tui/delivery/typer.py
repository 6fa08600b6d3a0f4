"""Delivers one message in a closed loop. The text is typed once; only Enter is ever tried again."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Protocol, runtime_checkable

from agentwire_tui.agents.general.box import GeneralBox
from agentwire_tui.agents.terminal import POLL_SECONDS, SETTLE_SECONDS, ReadScreen, TerminalIO
from agentwire_tui.base.errors import TerminalError
from agentwire_tui.base.topic import Topic
from agentwire_tui.delivery import evidence
from agentwire_tui.delivery.agent_keys import press_keys, submit_keys
from agentwire_tui.delivery.holds import (
    has_lost_addressee,
    is_left_from_earlier_try,
    why_not_deliver,
    why_not_submit,
)
from agentwire_tui.delivery.interrupt import Interrupter, NotStopped, why_not_interrupt
from agentwire_tui.delivery.message import DeliveryVerdict, Message
from agentwire_tui.delivery.program_input import input_state
from agentwire_tui.delivery.screen_check import (
    ChecksScreen,
    ExpectedScreen,
    NotTyped,
    ScreenChanged,
    expected_from,
)
from agentwire_tui.delivery.snapshot import TerminalSnapshot, take_snapshot
from agentwire_tui.delivery.trigger_answer import answer_dialog
from agentwire_tui.delivery.typed_line import line_holds, was_changed_before_enter
from agentwire_tui.delivery.vi_mode import INSERT_MODE_KEYS, may_be_in_vi_normal_mode
from agentwire_tui.text.redact.lines import redact

_SLOWEST_POLL_SECONDS = 0.25
_MOST_REPRINTS = 3
_MOST_SCREEN_CHANGES = 5
_REPRINT_SECONDS = 0.3
_BLINK_SECONDS = 0.7  # longer than a caret stays off
_FAULT = "agentwire-tui met a fault while typing; its log has the details"
_MIXED_WITH_OTHER_KEYS = DeliveryVerdict(
    "unconfirmed", "another key came just before Enter, so more than the text may have been submitted"
)
_LEFT_TO_SHELL = DeliveryVerdict(
    "unconfirmed", "the program ended just as Enter was pressed, and the shell got the line"
)
_NOT_STOPPED = DeliveryVerdict(
    "delivered", "the agent did not stop; it has the text, and reads it when it can"
)

# Awaited before the first key, to record `injecting`. If it returns False, nothing is typed.
BeforeTyping = Callable[[], Awaitable[bool]]

log = logging.getLogger(__name__)


@runtime_checkable
class ReportsQuietTime(Protocol):
    """A terminal that knows when it was last used."""

    def quiet_seconds(self) -> float:
        """Returns the seconds since anything was printed or typed."""


@dataclass(frozen=True)
class TypingTimeouts:
    """How long each step of a delivery may take, and how often Enter is tried."""

    echo: float = 20.0  # for the text to show, and again for Enter to have an effect
    enter: float = 2.0  # between two Enters
    retries: int = 3  # of Enter
    unread: float = 600.0  # for a busy program to read what waits in its terminal's input


class MessageTyper:
    """Types one message into a terminal, and checks that it was taken.

    The caller keeps other typists out while `deliver` runs, and lets them in between calls.
    """

    def __init__(
        self, terminal: TerminalIO, read: ReadScreen, name: str, timeouts: TypingTimeouts | None = None
    ) -> None:
        self._terminal, self._read, self._name = terminal, read, name
        self._timeouts = timeouts or TypingTimeouts()
        self._saw_work = False
        self._screen_changes = 0
        self.echo_expected: Topic[[str]] = Topic()  # a line of the message is about to show once more

    async def take_snapshot(self) -> TerminalSnapshot:
        """Looks at the terminal, and for a little longer if a drawn caret may be blinking."""
        snapshot, until = await take_snapshot(self._terminal, self._read), time.monotonic() + _BLINK_SECONDS
        while _may_blink(snapshot) and time.monotonic() < until:
            await asyncio.sleep(SETTLE_SECONDS)
            snapshot = await take_snapshot(self._terminal, self._read)
        self._saw_work |= snapshot.screen_state.state == "working"
        return snapshot

    async def deliver(self, message: Message, before_typing: BeforeTyping) -> DeliveryVerdict:
        """Makes one try.

        After `queued` or `held`, call it again later: `message.stage` says where to go on.
        """
        self._saw_work = False
        try:
            # An agent can look idle for a frame between two steps.
            for _ in range(2):
                if verdict := why_not_deliver(message, await self.take_snapshot(), self._name):
                    return verdict
                if self._has_been_quiet():
                    break
                await asyncio.sleep(SETTLE_SECONDS)
            if not await before_typing():
                return message.verdict
            return await self._type(message)
        except NotTyped as refusal:
            return DeliveryVerdict(
                "held", f"typed, but not submitted: {refusal}" if message.typed else str(refusal)
            )
        except (TerminalError, OSError) as error:
            return _verdict_after_error(message, f"{self._name} could not be reached: {error}")
        except Exception:
            # A bug. It still gets a verdict, because only this code knows whether another try is safe.
            verdict = _verdict_after_error(message, _FAULT)
            if verdict != message.verdict:  # a held message is tried again several times a second
                log.exception("typing message %s into %s failed", message.id, self._name)
            return verdict

    def _has_been_quiet(self) -> bool:
        """Whether the terminal has been still for so long that earlier looks would have shown the same
        screen.
        """
        return (
            isinstance(self._terminal, ReportsQuietTime)
            and self._terminal.quiet_seconds() >= 2 * SETTLE_SECONDS
        )

    async def _type(self, message: Message) -> DeliveryVerdict:
        snapshot = await self.take_snapshot()
        if verdict := why_not_deliver(message, snapshot, self._name):
            return verdict
        if message.dialog is not None:
            return await answer_dialog(self._terminal, self._read, message, snapshot)
        if message.typed:
            return await self._submit(message, None)
        message.agent = message.agent or snapshot.screen_state.agent
        if is_left_from_earlier_try(message, snapshot):
            message.stage = "pasted"
            return await self._submit(message, None)
        try:
            snapshot = await self._make_ready(message, snapshot)
            return why_not_deliver(message, snapshot, self._name) or await self._paste(message, snapshot)
        except NotStopped as error:
            return DeliveryVerdict(
                "failed", f"{self._name} was not interrupted, as {error}; the text was not sent"
            )
        except ScreenChanged:
            if message.typed:
                raise
            self._screen_changes += 1
            return await self._type(message)

    async def _make_ready(self, message: Message, snapshot: TerminalSnapshot) -> TerminalSnapshot:
        """Presses the keys that the reader needs before a paste, and returns the terminal after them."""
        if message.when == "interrupt" and not why_not_interrupt(snapshot):
            return await self.interrupt(message, snapshot)
        if message.text and may_be_in_vi_normal_mode(snapshot):
            self._expect_screen(snapshot)
            await self._terminal.press(INSERT_MODE_KEYS)
            return await self._wait(_is_at_empty_prompt, self._timeouts.enter)
        return snapshot

    async def _paste(self, message: Message, snapshot: TerminalSnapshot) -> DeliveryVerdict:
        """Pastes the text and submits it. If the terminal refuses the paste, the message stays as it was."""
        text = evidence.text_to_paste(message.text, snapshot)
        tries_one_key = evidence.may_take_one_key(message, snapshot)
        stage, message.stage, message.marker = message.stage, "pasted", ""
        message.line_start = None if snapshot.screen_state.is_agent else snapshot.before_cursor
        try:
            if text:
                self._expect_screen(snapshot)
                await self._terminal.paste(text[0] if tries_one_key else text)
        except NotTyped:
            message.stage = stage
            raise
        if tries_one_key and (verdict := await self._paste_rest(message, snapshot)):
            return verdict
        return await self._submit(message, snapshot)

    async def _paste_rest(self, message: Message, before: TerminalSnapshot) -> DeliveryVerdict | None:
        """Goes on only if the question wants more than its first key. The next reader would get the rest."""
        first = replace(message, text=message.text[0])
        snapshot = await self._await_text(first, before)
        if evidence.taken_as_key(first, before, snapshot):
            message.stage = "entered"
            return DeliveryVerdict(
                "unconfirmed", "the prompt took only the first character, so no more was typed"
            )
        if why_not_submit(first, snapshot, self._name) or not evidence.awaits_enter(first, before, snapshot):
            return DeliveryVerdict(
                "unconfirmed", f"only the first character was typed, as {self._name} changed then"
            )
        await self._terminal.paste(message.text[1:])
        return None

    async def _submit(self, message: Message, before: TerminalSnapshot | None) -> DeliveryVerdict:
        """Waits for the text to show, and presses Enter.

        `before` is the terminal before the paste, unless an earlier call made that.
        """
        snapshot = await self._await_text(message, before)
        if evidence.taken_as_key(message, before, snapshot):
            message.stage = "entered"
            return DeliveryVerdict("delivered", "the prompt took it without Enter")
        if (
            before
            and has_lost_addressee(message, snapshot)
            and (verdict := await self._erase_unread_text(message))
        ):
            return verdict
        if verdict := why_not_submit(message, snapshot, self._name):
            return verdict
        if evidence.awaits_enter(message, before, snapshot):
            try:
                return await self._press_enter(message, snapshot)
            except ScreenChanged:
                self._screen_changes += 1
                return await self._submit(message, before)
        if before is None:
            return DeliveryVerdict(
                "unconfirmed", f"the text was typed, and {self._name} no longer shows it waiting"
            )
        if snapshot.screen_state.draft or evidence.has_arrived(message, before, snapshot):
            where = "input box" if snapshot.screen_state.box else "line"
            return DeliveryVerdict(
                "unconfirmed", f"the {where} holds other text too, so Enter was not pressed"
            )
        return DeliveryVerdict(
            "unconfirmed", f"the text did not show in {self._name}, so Enter was not pressed"
        )

    async def _await_text(self, message: Message, before: TerminalSnapshot | None) -> TerminalSnapshot:
        """Waits until the pasted text is ready for Enter, or will plainly not be."""

        def awaits_enter(snapshot: TerminalSnapshot) -> bool:
            return evidence.awaits_enter(message, before, snapshot)

        def is_decided(snapshot: TerminalSnapshot) -> bool:
            # Only now is a marker known to be ours: the box was empty, and we have watched it since.
            if before and snapshot.marker and not message.marker:
                message.marker = snapshot.marker
            is_over = awaits_enter(snapshot) or evidence.taken_as_key(message, before, snapshot)
            return is_over or why_not_submit(message, snapshot, self._name) is not None

        def has_arrived(snapshot: TerminalSnapshot) -> bool:
            return is_decided(snapshot) or (
                before is not None and evidence.has_arrived(message, before, snapshot)
            )

        snapshot = await self._wait(has_arrived, self._timeouts.echo if before else self._timeouts.enter)
        limit = time.monotonic() + self._timeouts.unread
        while not is_decided(snapshot) and snapshot.modes.unread and time.monotonic() < limit:
            snapshot = await self._wait(is_decided, self._timeouts.enter)
        for _ in range(_MOST_REPRINTS):
            if (
                before
                and not is_decided(snapshot)
                and evidence.is_hidden_by_output(message, before, snapshot)
            ):
                await self._reprint(message)
                snapshot = await self._wait(is_decided, _REPRINT_SECONDS)
        if before and not is_decided(snapshot) and has_arrived(snapshot):
            snapshot = await self._wait(is_decided, self._timeouts.enter)
        if (awaits_enter(snapshot) and not snapshot.modes.cooked) or evidence.taken_as_key(
            message, before, snapshot
        ):
            # A program drops an Enter on the heels of a paste, or takes it for a line break.
            await asyncio.sleep(SETTLE_SECONDS)
            snapshot = await self._wait(is_decided, self._timeouts.enter)
        return snapshot

    async def _reprint(self, message: Message) -> None:
        """Has the terminal driver draw the unfinished line again, on a new row. No program gets this key."""
        self.echo_expected.publish(message.text.rpartition("\n")[2])
        await self._terminal.press("C-r")
        message.line_start = ""

    async def _erase_unread_text(self, message: Message) -> DeliveryVerdict | None:
        """Erases a text that its addressee left unread, before the user's next Enter has a shell run it."""

        def is_at_prompt(snapshot: TerminalSnapshot) -> bool:
            is_free = not (snapshot.screen_state.is_agent or snapshot.screen.in_mode)
            return is_free and bool(message.text) and line_holds(message.text, None, snapshot)

        snapshot = await self._wait(
            lambda snapshot: is_at_prompt(snapshot) or snapshot.screen.dead, self._timeouts.enter
        )
        if snapshot.screen.dead or not is_at_prompt(snapshot):
            return None
        await self._terminal.press("C-u")
        if is_at_prompt(await self._wait(lambda snapshot: not is_at_prompt(snapshot), self._timeouts.enter)):
            return None
        message.stage = "new"
        return DeliveryVerdict(
            "failed", f"the program in {self._name} ended just then, so the text was erased again"
        )

    async def _press_enter(self, message: Message, before_enter: TerminalSnapshot) -> DeliveryVerdict:
        def was_submitted(snapshot: TerminalSnapshot) -> bool:
            return evidence.was_submitted(message, before_enter, snapshot)

        def is_decided(snapshot: TerminalSnapshot) -> bool:
            return was_submitted(snapshot) or bool(snapshot.screen_state.dialog) or snapshot.screen.dead

        deadline = time.monotonic() + self._timeouts.echo
        limit = time.monotonic() + self._timeouts.unread
        snapshot, presses = before_enter, 0
        while True:
            if not presses or (
                presses <= self._timeouts.retries and evidence.ignored_enter(message, before_enter, snapshot)
            ):
                if not presses:
                    self._expect_screen(snapshot)
                is_working = self._saw_work and snapshot.screen_state.box is not None
                await press_keys(self._terminal, submit_keys(snapshot, is_working and not message.steers))
                message.stage, presses = "entered", presses + 1
            snapshot = await self._wait(is_decided, self._timeouts.enter)
            if was_submitted(snapshot):
                message.marker = ""  # the agent may use it again for another paste
                if has_lost_addressee(message, snapshot) and evidence.shows_as_command(
                    message, before_enter, snapshot
                ):
                    return _LEFT_TO_SHELL
                if message.steers and not await Interrupter(self._terminal, self._read).send_steered():
                    return _NOT_STOPPED
                is_mixed = was_changed_before_enter(before_enter, snapshot)
                return (
                    _MIXED_WITH_OTHER_KEYS
                    if is_mixed
                    else DeliveryVerdict("delivered", _delivery_note(message, before_enter))
                )
            if verdict := why_not_submit(message, snapshot, self._name):
                return verdict
            if snapshot.modes.unread and time.monotonic() < limit:
                # It will still be read, so a sender who was told of a failure would double it.
                deadline = time.monotonic() + self._timeouts.echo
            elif time.monotonic() > deadline:
                return DeliveryVerdict(
                    "unconfirmed", f"Enter was pressed, but {self._name} has not taken the text"
                )

    def _expect_screen(self, snapshot: TerminalSnapshot) -> None:
        """Makes the next key depend on the screen staying as it is.

        Output can keep moving the cursor's row. Its column still shows a key of somebody else's.
        """
        if self._screen_changes >= 2 * _MOST_SCREEN_CHANGES:
            raise NotTyped(f"{self._name} changes each time just before the key")
        if isinstance(self._terminal, ChecksScreen):
            keeps_changing = self._screen_changes >= _MOST_SCREEN_CHANGES
            column = snapshot.screen.cursor[0]
            self._terminal.expect(
                ExpectedScreen(column=column) if keeps_changing else expected_from(snapshot)
            )

    async def interrupt(self, message: Message, snapshot: TerminalSnapshot) -> TerminalSnapshot:
        """Stops the agent and clears its input box for the message. Raises `NotStopped`."""

        def keep(prompt: str) -> None:
            message.displaced = prompt

        interrupter = Interrupter(self._terminal, self._read)
        message.steers = not await interrupter.stop_or_steer(snapshot)
        message.when = "now"  # a second press, on a later try, would stop another turn
        self._saw_work = False
        return await (self.take_snapshot() if message.steers else interrupter.clear_input_box(keep))

    async def _wait(
        self, condition: Callable[[TerminalSnapshot], object], seconds: float
    ) -> TerminalSnapshot:
        """Returns the first snapshot that meets the condition, else the last."""
        began = time.monotonic()
        while (
            not condition(snapshot := await self.take_snapshot())
            and (waited := time.monotonic() - began) < seconds
        ):
            await asyncio.sleep(min(POLL_SECONDS + waited / 10, _SLOWEST_POLL_SECONDS))
        return snapshot


def _may_blink(snapshot: TerminalSnapshot) -> bool:
    """Whether an input box that nothing covers shows no caret."""
    box, is_clear = snapshot.screen_state.box, snapshot.screen_state.state in ("idle", "working")
    return isinstance(box, GeneralBox) and is_clear and not (box.has_keys or snapshot.screen.cursor_visible)


def _is_at_empty_prompt(snapshot: TerminalSnapshot) -> bool:
    return not snapshot.modes.unread and input_state(snapshot) == "ready"


def _verdict_after_error(message: Message, reason: str) -> DeliveryVerdict:
    """Holds a message for another try only if none of it can have been typed."""
    return DeliveryVerdict("unconfirmed" if message.typed else "held", reason)


def _delivery_note(message: Message, before_enter: TerminalSnapshot) -> str:
    if message.displaced:
        return f"the interrupted prompt was taken out of the input box: {redact(message.displaced)}"
    if before_enter.screen_state.waiting:
        return "the agent has it, and its background agents work on"
    return (
        "the agent has it, and reads it when it can" if before_enter.screen_state.state == "working" else ""
    )
