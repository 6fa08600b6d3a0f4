"""Stops a working agent with its interrupt key, and checks on the screen that it has stopped."""

import asyncio
import time
from collections.abc import Callable, Sequence

from agentwire_tui.agents.keymaps.key_names import Keys
from agentwire_tui.agents.keymaps.keymap import NoKey
from agentwire_tui.agents.output import output_lines
from agentwire_tui.agents.pattern import SafePattern
from agentwire_tui.agents.screen_state import ScreenState, read_screen
from agentwire_tui.agents.terminal import POLL_SECONDS, SETTLE_SECONDS, ReadScreen, TerminalIO
from agentwire_tui.delivery.agent_keys import keys_for, press_keys
from agentwire_tui.delivery.modes import TerminalModes
from agentwire_tui.delivery.snapshot import TerminalSnapshot, take_snapshot

STOP_SECONDS = 5.0
# For what can follow a key's first effect: the stop itself, or the old prompt's return to the input box.
_AFTER_EFFECT_SECONDS = 0.6
_REST_OF_FRAME_SECONDS = 1.0
_MOST_ERASING_KEYS = 400
_MOST_PAIRS, _SECOND_PRESS_SECONDS, _PAIR_SECONDS = 5, 1.5, 1.5
_STEERING_SECONDS = 1.5  # for the key to work by itself, and then for the notice of a waiting message
_ROWS_ABOVE_BOX = 20


class NotStopped(Exception):
    """The agent was not seen to stop. The text says why, and `pressed` whether it was sent a key."""

    def __init__(self, cause: str, pressed: bool = False) -> None:
        super().__init__(cause)
        self.pressed = pressed


def why_not_interrupt(snapshot: TerminalSnapshot) -> str:
    """Returns why the interrupt key may not be pressed, or "". Elsewhere it rewinds or stops a subagent."""
    screen_state = snapshot.screen_state
    if screen_state.profile is None:
        return "shows no agent"
    if snapshot.screen.in_mode:
        return "is in copy mode"
    if screen_state.subagent:
        return "shows a subagent"
    if screen_state.waiting:
        return "only waits for its background agents"
    if screen_state.is_unfamiliar:
        return "shows an unknown screen"
    return "is not at work" if screen_state.state == "idle" else ""


def can_be_steered(snapshot: TerminalSnapshot) -> bool:
    """Whether the agent may ignore its interrupt key on this screen until a submitted message waits."""
    screen_state = snapshot.screen_state
    if not (screen_state.profile and screen_state.profile.sending.steered) or why_not_interrupt(snapshot):
        return False
    shows_status = any(map(screen_state.profile.working.line.search, _rows_above_box(snapshot)))
    return _box_has_focus(snapshot) and not (screen_state.draft or shows_status)


class Interrupter:
    """The caller keeps other typists out."""

    def __init__(self, terminal: TerminalIO, read: ReadScreen) -> None:
        self._terminal, self._read = terminal, read

    async def stop(self, before: TerminalSnapshot, seconds: float | None = None) -> None:
        """Press the key, and return once the turn that `before` shows has stopped. Raises `NotStopped`.

        The key is pressed again only if the agent needs two presses, or the first has left vim's insert mode.
        """
        if obstacle := why_not_interrupt(before):
            raise NotStopped(f"it {obstacle}")
        profile = before.screen_state.profile
        assert profile is not None
        try:
            keys = keys_for(before, profile.interrupt_key, "interrupt")
        except NoKey as error:
            raise NotStopped(str(error)) from None
        if (pause := profile.working.exits_within) and _count_interruptions(before):
            before = await self._outlast_earlier_press(before, pause)
        notices = _count_interruptions(before)

        def has_stopped(snapshot: TerminalSnapshot) -> bool:
            screen_state = snapshot.screen_state
            if screen_state.draft and not before.screen_state.draft:
                # The old prompt is back, so work that is only assumed to go on behind a draft does not count.
                screen_state = read_screen([profile], snapshot.screen, None)
            # A message that the user had queued in the agent starts at once, and only the notice tells.
            return (
                screen_state.state == "idle"
                or screen_state.waiting
                or _count_interruptions(snapshot) > notices
            )

        def has_left_insert_mode(snapshot: TerminalSnapshot) -> bool:
            then, now = before.screen_state, snapshot.screen_state
            # Where the mode is not shown, the key's hint appears once the key would interrupt.
            return _box_has_focus(snapshot) and (
                (_is_inserting(then) and not _is_inserting(now))
                or (_offers_interrupt(now) and not _offers_interrupt(then))
            )

        if profile.working.interrupt_again:
            await self._press_in_pairs(keys, profile.working.interrupt_again, has_stopped)
        else:
            await press_keys(self._terminal, keys)
        snapshot = await self._wait(
            lambda snapshot: has_stopped(snapshot) or has_left_insert_mode(snapshot), seconds or STOP_SECONDS
        )
        if has_left_insert_mode(snapshot):
            snapshot = await self._wait(has_stopped, _AFTER_EFFECT_SECONDS)
            if not has_stopped(snapshot) and has_left_insert_mode(snapshot):
                await press_keys(self._terminal, keys)
            snapshot = await self._wait(has_stopped, STOP_SECONDS)
            await asyncio.sleep(SETTLE_SECONDS)
            if _is_inserting(before.screen_state) and has_left_insert_mode(await self.take_snapshot()):
                await self._resume_inserting(profile.vim.insert_key)
        await asyncio.sleep(pause and pause + _AFTER_EFFECT_SECONDS)  # nobody else may press it meanwhile
        if not has_stopped(snapshot):
            raise NotStopped(f"it did not stop at {' '.join(keys)}", pressed=True)

    async def stop_or_steer(self, before: TerminalSnapshot) -> bool:
        """Like `stop`, but returns False if the agent needs a message first. `send_steered` then follows it.

        Ctrl+C would stop it too, but would end the program if its turn ended just before the key.
        """
        if not can_be_steered(before):
            await self.stop(before)
            return True
        try:
            await self.stop(before, _STEERING_SECONDS)
        except NotStopped as error:
            if error.pressed:
                return False
            raise
        return True

    async def send_steered(self) -> bool:
        """Presses the interrupt key if a submitted message waits. Returns False if it goes on waiting."""
        snapshot = await self._wait(_shows_steered, _STEERING_SECONDS)
        profile = snapshot.screen_state.profile
        if not (profile and _shows_steered(snapshot)):
            return True
        if why_not_interrupt(snapshot) or not _box_has_focus(snapshot):
            return False
        try:
            await press_keys(self._terminal, keys_for(snapshot, profile.interrupt_key, "interrupt"))
        except NoKey:
            return False
        return not _shows_steered(await self._wait(lambda each: not _shows_steered(each), STOP_SECONDS))

    async def _press_in_pairs(
        self, keys: Keys, asks_again: SafePattern, has_stopped: Callable[[TerminalSnapshot], bool]
    ) -> None:
        """Presses the key twice, for an agent that may forget the first press in half a second.

        The second waits for the agent to ask for it, as two that are read together count as another key. A
        busy machine can make it late, so a pair that has no effect is repeated.
        """

        def is_over(snapshot: TerminalSnapshot) -> bool:
            return has_stopped(snapshot) or bool(snapshot.screen_state.dialog)

        def is_ready(snapshot: TerminalSnapshot) -> bool:
            box = snapshot.screen_state.box
            return is_over(snapshot) or bool(box and asks_again.search(box.footer))

        for _ in range(_MOST_PAIRS):
            await press_keys(self._terminal, keys)
            deadline = time.monotonic() + _SECOND_PRESS_SECONDS
            while not is_ready(snapshot := await self._glance()) and time.monotonic() < deadline:
                await asyncio.sleep(POLL_SECONDS)
            if _box_has_focus(snapshot) and not is_over(snapshot):
                await press_keys(self._terminal, keys)
            snapshot = await self._wait(is_over, _PAIR_SECONDS)
            if is_over(snapshot) or not _box_has_focus(snapshot):
                return

    async def _outlast_earlier_press(self, before: TerminalSnapshot, seconds: float) -> TerminalSnapshot:
        """Waits until a press that the screen tells of is too old to make ours a second one."""

        def has_changed(snapshot: TerminalSnapshot) -> bool:
            is_pressed_again = _count_interruptions(snapshot) > _count_interruptions(before)
            return is_pressed_again or snapshot.screen_state.state != before.screen_state.state

        if has_changed(snapshot := await self._wait(has_changed, seconds)):
            raise NotStopped("its turn ended before a second press was safe")
        if obstacle := why_not_interrupt(snapshot):
            raise NotStopped(f"it {obstacle}")
        return snapshot

    async def clear_input_box(self, keep: Callable[[str], None]) -> TerminalSnapshot:
        """Erases the prompt that the agent has put back in its input box after `stop`, once `keep` has it."""
        profile = (await self.take_snapshot()).screen_state.profile
        erase_key = profile.sending.erase_key if profile else ""
        if erase_key:
            await self._wait(lambda snapshot: snapshot.screen_state.draft, _AFTER_EFFECT_SECONDS)
        await asyncio.sleep(SETTLE_SECONDS)
        snapshot = await self.take_snapshot()
        if not (erase_key and snapshot.screen_state.draft and _box_has_focus(snapshot)):
            return snapshot
        keep(snapshot.screen_state.draft)
        for press in range(_MOST_ERASING_KEYS):
            if not (snapshot.screen_state.draft and _box_has_focus(snapshot)):
                break
            try:
                keys = keys_for(snapshot, _key_to_erase_rest(snapshot) if press % 2 else erase_key)
            except NoKey:
                continue  # the other key may do it alone; if not, the draft holds the message
            await press_keys(self._terminal, keys)
            snapshot = await self._wait(snapshot.differs_from, _AFTER_EFFECT_SECONDS)
        await asyncio.sleep(SETTLE_SECONDS)
        return await self.take_snapshot()

    async def _resume_inserting(self, key: str) -> None:
        """Puts vim's insert mode back on, or the user's next words would be taken for commands."""
        if key:
            await self._terminal.press(key)
            await self._wait(lambda snapshot: _is_inserting(snapshot.screen_state), STOP_SECONDS)

    async def _glance(self) -> TerminalSnapshot:
        """Takes a snapshot without the terminal's modes, which are slow to read."""
        screen_state = self._read(screen := await self._terminal.capture())
        return TerminalSnapshot(screen_state.as_read(screen), screen_state, TerminalModes())

    async def take_snapshot(self) -> TerminalSnapshot:
        """Looks again while the screen cannot be read, since a working agent is often caught in mid-frame."""
        deadline = time.monotonic() + _REST_OF_FRAME_SECONDS
        while (snapshot := await take_snapshot(self._terminal, self._read)).screen_state.state == "unknown":
            if not snapshot.screen_state.agent or time.monotonic() > deadline:
                break
            await asyncio.sleep(POLL_SECONDS)
        return snapshot

    async def _wait(
        self, condition: Callable[[TerminalSnapshot], object], seconds: float
    ) -> TerminalSnapshot:
        """Returns the first snapshot that meets the condition, else the last."""
        deadline = time.monotonic() + seconds
        while not condition(snapshot := await self.take_snapshot()) and time.monotonic() < deadline:
            await asyncio.sleep(POLL_SECONDS)
        return snapshot


def _box_has_focus(snapshot: TerminalSnapshot) -> bool:
    """Whether a key would go to the main conversation's input box."""
    return bool(
        snapshot.screen_state.box and not snapshot.screen_state.dialog and not snapshot.screen.in_mode
    )


def _rows_above_box(snapshot: TerminalSnapshot) -> Sequence[str]:
    box, screen = snapshot.screen_state.box, snapshot.screen
    return screen.rows[max(box.top - _ROWS_ABOVE_BOX, screen.top) : box.top] if box else []


def _shows_steered(snapshot: TerminalSnapshot) -> bool:
    profile = snapshot.screen_state.profile
    return bool(profile and any(map(profile.sending.steered.search, _rows_above_box(snapshot))))


def _is_inserting(screen_state: ScreenState) -> bool:
    return bool(
        screen_state.profile
        and screen_state.box
        and screen_state.profile.vim.inserting.search(screen_state.box.footer)
    )


def _offers_interrupt(screen_state: ScreenState) -> bool:
    profile, box = screen_state.profile, screen_state.box
    return bool(profile and box and profile.vim.inserting and profile.key_hints.interrupt.search(box.footer))


def _key_to_erase_rest(snapshot: TerminalSnapshot) -> str:
    """Returns the key that erases what is left.

    The erase key leaves the line break before it, and in vim's normal mode the letter under the cursor.
    """
    box = snapshot.screen_state.box
    is_in_draft = box is not None and box.row <= snapshot.cursor_row <= box.row + box.draft.count("\n")
    return "DC" if is_in_draft and len(snapshot.cursor_line) > len(snapshot.before_cursor) > 0 else "BSpace"


def _count_interruptions(snapshot: TerminalSnapshot) -> int:
    """Returns how many lines say that a turn was interrupted."""
    profile, lines = snapshot.screen_state.profile, output_lines(snapshot.screen, snapshot.screen_state) or ()
    return sum(bool(profile and profile.transcript.interrupted.search(line.text)) for line in lines)
