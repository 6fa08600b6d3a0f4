"""Stops a working agent with its interrupt key, and checks on the screen that it has stopped."""

import asyncio
import time
from collections.abc import Callable

from agentwire_tui.agents.driver import POLL_SECONDS, SETTLE_SECONDS, Read, Terminal
from agentwire_tui.agents.output import output_lines
from agentwire_tui.agents.reading import Reading, read_screen
from agentwire_tui.delivery.view import View, look

STOP_SECONDS = 5.0
# For what can follow a key's first effect: the stop itself, or the old prompt's return to the input box.
_AFTER_EFFECT_SECONDS = 0.6
_MOST_ERASING_KEYS = 400


class NotStopped(Exception):
    """The agent was not seen to stop. The text says why, and `pressed` whether it was sent a key."""

    def __init__(self, cause: str, pressed: bool = False) -> None:
        super().__init__(cause)
        self.pressed = pressed


def obstacle_to_interrupt(view: View) -> str:
    """Why the interrupt key may not be pressed, or "". Anywhere else it rewinds, or stops a subagent."""
    reading = view.reading
    if reading.profile is None:
        return "shows no agent"
    if view.screen.in_mode:
        return "is in copy mode"
    if reading.subagent:
        return "shows a subagent"
    if reading.waiting:
        return "only waits for its background agents"
    if reading.state == "unknown":
        return "shows an unknown screen"
    return "is not at work" if reading.state == "idle" else ""


class Interrupter:
    """The caller keeps other typists out."""

    def __init__(self, terminal: Terminal, read: Read) -> None:
        self._terminal, self._read = terminal, read

    async def stop(self, before: View) -> None:
        """Press the key, and return once the turn that `before` shows has stopped. Raises `NotStopped`.

        The key is pressed a second time only if the first was seen to leave vim's insert mode instead.
        """
        if obstacle := obstacle_to_interrupt(before):
            raise NotStopped(f"it {obstacle}")
        profile = before.reading.profile
        assert profile is not None
        key, notices = profile.interrupt_key, _notices(before)

        def has_stopped(view: View) -> bool:
            reading = view.reading
            if reading.draft and not before.reading.draft:
                # The old prompt is back, so work that is only assumed to go on behind a draft does not count.
                reading = read_screen([profile], view.screen, None)
            # A message that the user had queued in the agent starts at once, and only the notice tells.
            return reading.state == "idle" or reading.waiting or _notices(view) > notices

        def has_left_insert_mode(view: View) -> bool:
            return _is_inserting(before.reading) and _has_keys(view) and not _is_inserting(view.reading)

        await self._terminal.press(key)
        view = await self._wait(lambda view: has_stopped(view) or has_left_insert_mode(view), STOP_SECONDS)
        if has_left_insert_mode(view):
            view = await self._wait(has_stopped, _AFTER_EFFECT_SECONDS)
            if not has_stopped(view) and has_left_insert_mode(view):
                await self._terminal.press(key)
            view = await self._wait(has_stopped, STOP_SECONDS)
            await asyncio.sleep(SETTLE_SECONDS)
            if has_left_insert_mode(await self._look()):
                await self._resume_inserting(profile.vim.insert_key)
        if not has_stopped(view):
            raise NotStopped(f"it did not stop at {key}", pressed=True)

    async def take_back_prompt(self, keep: Callable[[str], None]) -> View:
        """After `stop`, erase the prompt that the agent has put back in its input box, once `keep` has it."""
        profile = (await self._look()).reading.profile
        erase_key = profile.sending.erase_key if profile else ""
        if erase_key:
            await self._wait(lambda view: view.reading.draft, _AFTER_EFFECT_SECONDS)
        await asyncio.sleep(SETTLE_SECONDS)
        view = await self._look()
        if not (erase_key and view.reading.draft and _has_keys(view)):
            return view
        keep(view.reading.draft)
        for press in range(_MOST_ERASING_KEYS):
            if not (view.reading.draft and _has_keys(view)):
                break
            await self._terminal.press(_key_for_the_rest(view) if press % 2 else erase_key)
            view = await self._wait(view.differs_from, _AFTER_EFFECT_SECONDS)
        await asyncio.sleep(SETTLE_SECONDS)
        return await self._look()

    async def _resume_inserting(self, key: str) -> None:
        """Leave the mode as the user had it, or their next words would be taken for commands."""
        if key:
            await self._terminal.press(key)
            await self._wait(lambda view: _is_inserting(view.reading), STOP_SECONDS)

    async def _look(self) -> View:
        return await look(self._terminal, self._read)

    async def _wait(self, condition: Callable[[View], object], seconds: float) -> View:
        """The first view that meets the condition, else the last."""
        deadline = time.monotonic() + seconds
        while not condition(view := await self._look()) and time.monotonic() < deadline:
            await asyncio.sleep(POLL_SECONDS)
        return view


def _has_keys(view: View) -> bool:
    """Whether a key would go to the main conversation's input box."""
    return bool(view.reading.box and not view.reading.dialog and not view.screen.in_mode)


def _is_inserting(reading: Reading) -> bool:
    return bool(reading.profile and reading.box and reading.profile.vim.inserting.search(reading.box.footer))


def _key_for_the_rest(view: View) -> str:
    """The erase key leaves the line break before it, and in vim's normal mode the letter under the cursor."""
    box = view.reading.box
    is_in_draft = box is not None and box.row <= view.cursor_row <= box.row + box.draft.count("\n")
    return "DC" if is_in_draft and len(view.cursor_line) > len(view.before_cursor) > 0 else "BSpace"


def _notices(view: View) -> int:
    """How many lines say that a turn was interrupted."""
    profile, lines = view.reading.profile, output_lines(view.screen, view.reading) or ()
    return sum(bool(profile and profile.transcript.interrupted.search(line.text)) for line in lines)
