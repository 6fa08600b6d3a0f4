"""Answers a dialog, reads its hidden options, and changes its tab."""

import asyncio
import re
import time
from collections.abc import Callable, Sequence

from agentwire_tui.agents import dialog_steps
from agentwire_tui.agents.choices import ResolvedAnswer, is_certain, is_denial, resolve_answer
from agentwire_tui.agents.dialog import GAP, Dialog
from agentwire_tui.agents.dialog_reading.menu import SUBMIT
from agentwire_tui.agents.driver import AnswerError, DialogDriver
from agentwire_tui.agents.output import output_lines
from agentwire_tui.agents.profile import MenuSpec
from agentwire_tui.agents.shell_prompt import at_shell_prompt
from agentwire_tui.agents.terminal import SETTLE_SECONDS, ReadScreen, TerminalIO
from agentwire_tui.text.screen import Screen, squeeze

__all__ = ["AnswerError", "TerminalIO", "answer", "reveal_options", "switch_tab"]

_CLASSIC_TEXT_PAUSE_SECONDS = 0.5
# A screen that fits nothing for this long is not a half-drawn frame of the same dialog.
_GONE_SECONDS = 0.6
_RESTORE_SECONDS = 2.0
_NOTE_ROWS = 16


async def answer(
    terminal: TerminalIO, read: ReadScreen, dialog: Dialog, choices: Sequence[str], text: str | None
) -> None:
    """Answers the dialog that the user saw, and returns once the screen shows that the agent has taken it."""
    driver = DialogDriver(terminal, read, dialog)
    wanted = resolve_answer(dialog, choices, text) if is_certain(dialog, choices, text) else None
    await driver.require_showing()
    if driver.screen_state.profile is None:
        await _answer_classic(driver, terminal, wanted or resolve_answer(dialog, choices, text))
        return
    is_stashed = await dialog_steps.focus_dialog(driver)
    if wanted is None:
        await _scroll_and_return(driver)
        wanted = resolve_answer(driver.dialog, choices, text)
    if driver.on_screen.letters:
        await _answer_line(driver, driver.on_screen.letters[wanted.options[0].number - 1])
    elif dialog.multi and not _needs_no_tick(driver, wanted):
        await _answer_multi(driver, wanted)
    elif wanted.free_text:
        await dialog_steps.type_text(driver, wanted.free_text.number, wanted.text)
        await _submit(driver, "Enter", lambda: _free_text_is(driver, wanted.text))
    else:
        await _pick(driver, wanted.options[0].number)
        if is_denial(wanted.options[0].label):
            await _skip_denial_note(driver)
    if is_stashed:
        await _restore_draft(driver)


async def reveal_options(terminal: TerminalIO, read: ReadScreen, dialog: Dialog) -> Dialog:
    """Returns the dialog with all its options. The pane is left as it was."""
    driver = DialogDriver(terminal, read, dialog)
    await driver.require_showing()
    if not driver.dialog.more:
        return driver.dialog
    profile, access = driver.screen_state.profile, driver.on_screen.access
    if access == "held":
        raise driver.failure("the agent's input box holds a draft, so the list cannot be scrolled")
    await dialog_steps.focus_dialog(driver)
    await _scroll_and_return(driver)
    if profile and access == "unopened" and profile.unopened.close_key:
        await driver.press(profile.unopened.close_key, lambda: driver.on_screen.access == "open", "close")
        await driver.wait(lambda: driver.screen_state.box)
    return driver.dialog


async def switch_tab(terminal: TerminalIO, read: ReadScreen, dialog: Dialog, step: int) -> None:
    """Goes `step` tabs to the right, or to the left if it is negative."""
    driver = DialogDriver(terminal, read, dialog)
    await driver.require_showing()
    current = _current_tab(driver.dialog)
    if current is None or not 0 <= current + step < len(driver.dialog.tabs):
        raise driver.failure("there is no such tab")
    for _ in range(abs(step)):
        await dialog_steps.focus_dialog(driver)
        await dialog_steps.leave_free_text(driver)
        menus = driver.screen_state.profile.menus if driver.screen_state.profile else MenuSpec()
        key = menus.next_tab_key if step > 0 else menus.previous_tab_key
        await driver.press(key, lambda: not dialog_steps.on_free_text(driver))
        has_moved = await driver.wait(lambda: driver.screen_state.dialog and not driver.is_showing)
        if not has_moved or driver.screen_state.dialog is None:
            raise driver.failure("the tab did not change")
        driver.switch_to(driver.screen_state.dialog)
        await asyncio.sleep(SETTLE_SECONDS)


def _current_tab(dialog: Dialog) -> int | None:
    return next((position for position, tab in enumerate(dialog.tabs) if tab.current), None)


async def _scroll_and_return(driver: DialogDriver) -> None:
    origin = driver.on_screen.cursor
    await dialog_steps.scroll_through(driver)
    if origin is not None:
        await dialog_steps.move_to(driver, origin)


async def _pick(driver: DialogDriver, number: int) -> None:
    shape = driver.on_screen.shape
    if number == driver.on_screen.escape:
        await _submit(driver, "Escape", lambda: driver.on_screen.escape == number)
        return
    if shape and shape.pick == "number":
        await _enter_number(driver, str(number))
        return
    if dialog_steps.on_free_text(driver) or dialog_steps.visible_option(driver, number) is None:
        await dialog_steps.move_to(driver, number)
    if shape and shape.pick == "digit" and dialog_steps.takes_digit(driver, number):
        await _submit(driver, str(number), lambda: dialog_steps.takes_digit(driver, number))
    else:
        await dialog_steps.move_to(driver, number)
        await _submit(driver, "Enter", lambda: driver.on_screen.cursor == number)


async def _enter_number(driver: DialogDriver, number: str) -> None:
    def typed() -> str:
        row = driver.screen.top + driver.screen.cursor[1]
        return squeeze("".join(driver.screen.rows[row - 1 : row + 1]).rpartition(":")[2])

    await driver.require_showing()
    if typed():
        raise driver.failure("something is typed in the prompt already, so answer it in the pane")
    for digit in number:
        await driver.press(digit)
    await driver.await_effect(lambda: typed() == number, "the number did not show in the prompt")
    await _submit(driver, "Enter", lambda: typed() == number)


async def _skip_denial_note(driver: DialogDriver) -> None:
    """Leaves empty the field in which an agent asks for the reason of a denial, which counts only then."""
    profile = driver.screen_state.profile

    def is_asked() -> bool:
        rows = driver.screen.rows[-_NOTE_ROWS:]
        is_alone = not (driver.screen_state.box or driver.screen_state.on_screen or driver.screen.in_mode)
        return bool(profile and is_alone and any(map(profile.menus.denial_note.search, rows)))

    if is_asked():
        await driver.press_unchecked("Enter")
        if not await driver.wait(lambda: not is_asked()):
            raise driver.failure("the agent still asks for the reason")


async def _answer_line(driver: DialogDriver, letter: str) -> None:
    """Types an option's letter. Enter on an empty line, or on another text, could approve."""
    await dialog_steps.erase_line(driver)
    await driver.press(letter, lambda: not driver.on_screen.typed)
    await driver.await_effect(
        lambda: driver.on_screen.typed == letter, "the line does not hold the answer alone"
    )
    await _submit(driver, "Enter", lambda: driver.on_screen.typed == letter)


def _free_text_is(driver: DialogDriver, text: str) -> bool:
    return dialog_steps.on_free_text(driver) and dialog_steps.shows_only(driver.on_screen.typed, text)


def _needs_no_tick(driver: DialogDriver, wanted: ResolvedAnswer) -> bool:
    """Whether the answer is the last option of a multi-select that has no tick box, and acts at once."""
    profile = driver.screen_state.profile
    if profile is None or wanted.text or len(wanted.options) != 1:
        return False
    return bool(profile.menus.no_digit.search(wanted.options[0].label))


async def _answer_multi(driver: DialogDriver, wanted: ResolvedAnswer) -> None:
    assert driver.screen_state.profile is not None
    menus, ticks = driver.screen_state.profile.menus, _wanted_ticks(driver, wanted)
    for number, is_ticked in ticks.items():
        await dialog_steps.set_tick(driver, number, is_ticked)
    if free_text := next((option for option in driver.dialog.options if option.free_text), None):
        await dialog_steps.tick_free_text(driver, free_text.number, wanted.text)
        if not menus.text_in_box:
            ticks[free_text.number] = bool(wanted.text)
    # With no Submit row, the key may also take the option under the cursor, so that must be a wanted one.
    place = (wanted.free_text or wanted.options[-1]).number if menus.submit_key else SUBMIT
    await dialog_steps.move_to(driver, place)

    def is_ready() -> bool:
        as_wanted = (
            option.checked == ticks.get(option.number, option.checked) for option in driver.dialog.options
        )
        return driver.on_screen.cursor == place and all(as_wanted)

    is_only_question = not driver.dialog.tabs and not driver.dialog.question.startswith(GAP)
    await _submit(driver, menus.submit_key or "Enter", is_ready)
    following = driver.screen_state.on_screen
    if (
        is_only_question
        and following
        and following.shape
        and following.shape.review
        and not following.dialog.tabs
    ):
        driver.switch_to(driver.screen_state.dialog or following.dialog)
        await asyncio.sleep(SETTLE_SECONDS)
        await driver.require_showing()
        await _pick(driver, 1)


def _wanted_ticks(driver: DialogDriver, wanted: ResolvedAnswer) -> dict[int, bool]:
    """Returns which options must be ticked.

    An option that stands for all the others follows their ticks by itself.
    """
    assert driver.screen_state.profile is not None
    menus = driver.screen_state.profile.menus
    chosen = {option.number for option in wanted.options}
    everything = any(menus.select_all.search(option.label) for option in wanted.options)
    ticks = {}
    for option in driver.dialog.options:
        if menus.no_digit.search(option.label):
            if option.number in chosen:
                raise driver.failure(f"{option.label!r} cannot be ticked along with other answers")
        elif not option.free_text and not menus.select_all.search(option.label):
            ticks[option.number] = everything or option.number in chosen
    return ticks


async def _answer_classic(driver: DialogDriver, terminal: TerminalIO, wanted: ResolvedAnswer) -> None:
    number = (wanted.free_text or wanted.options[0]).number
    if number > 9:
        raise driver.failure(f"option {number} has no key of its own, so answer it in the pane")
    needs_enter, key = driver.screen_state.needs_enter, str(number)
    await driver.press(key)
    if needs_enter:
        await _await_echo(driver, key)
        await driver.press_unchecked(key := "Enter")
    if wanted.free_text is None:
        await _await_taken(driver, key)
        return
    await asyncio.sleep(_CLASSIC_TEXT_PAUSE_SECONDS)
    # The program may have swapped its menu for a text prompt, but must not have ended or asked anew.
    await _check_classic_text_entry(driver)
    before, text = driver.screen, " ".join(wanted.text.splitlines())
    await terminal.paste(text)
    await driver.wait(lambda: driver.screen.rows != before.rows, _CLASSIC_TEXT_PAUSE_SECONDS)
    await asyncio.sleep(SETTLE_SECONDS)
    await _check_classic_text_entry(driver)
    # A menu with echo off shows nothing of the text, and must then be exactly as it was.
    if not await driver.wait(
        lambda: driver.screen.rows == before.rows or _ends_a_line(driver.screen, before, text)
    ):
        raise driver.failure("the line does not hold the answer alone")
    await driver.press_unchecked("Enter")
    await _await_taken(driver, "Enter")


def _ends_a_line(screen: Screen, before: Screen, text: str) -> bool:
    """Whether a line now ends with the text, after nothing but what some line began with before."""
    earlier = [squeeze(line) for _, line in before.lines()]
    new = (squeeze(line) for _, line in screen.lines() if squeeze(line) not in earlier)
    labels = [line.removesuffix(squeeze(text)) for line in new if line.endswith(squeeze(text))]
    return any(line.startswith(label) for label in labels for line in earlier)


async def _await_echo(driver: DialogDriver, key: str) -> None:
    """Raises unless the program's line comes to hold the key that was just pressed, and nothing else."""
    asked = driver.screen
    if not await driver.wait(
        lambda: driver.screen.rows != asked.rows and _shows_only_an_echo(driver.screen, asked, key)
    ):
        raise driver.failure("the line does not hold the answer alone")


async def _check_classic_text_entry(driver: DialogDriver) -> None:
    command = driver.screen.command
    await driver.refresh()
    seen = driver.screen_state.dialog
    if seen and seen.question != driver.dialog.question:
        raise driver.failure("the pane shows another prompt now")
    if at_shell_prompt(driver.screen) or driver.screen.command != command:
        raise driver.failure("the program ended before it took the text")


async def _submit(driver: DialogDriver, key: str, allowed: Callable[[], object] = lambda: True) -> None:
    """Presses the one key that gives the answer. It is never sent twice."""
    await driver.press(key, allowed)
    await _await_taken(driver, key)


async def _await_taken(driver: DialogDriver, key: str) -> None:
    """Waits until the program has reacted to `key`, which was pressed right after the driver's last look."""
    driver.progress = "the answer was sent, but may not have been taken"
    driver.may_be_taken = True
    before, asked = _dialog_position(driver), driver.screen
    last_seen = time.monotonic()

    def has_moved_on() -> bool:
        nonlocal last_seen
        if driver.is_showing:
            last_seen = time.monotonic()
            return _dialog_position(driver) != before
        if _shows_only_an_echo(driver.screen, asked, key):
            return False
        return driver.screen_state.state != "unknown" or time.monotonic() - last_seen > _GONE_SECONDS

    if not await driver.wait(has_moved_on):
        raise driver.failure("the same prompt is still showing")


def _shows_only_an_echo(screen: Screen, before: Screen, key: str) -> bool:
    """Whether all that has changed is what a terminal draws by itself for a key that nothing reads."""
    if screen.dead or screen.command != before.command:
        return False
    column, row = before.cursor
    echo, rows = "" if key == "Enter" else key, before.rows[before.top :]
    rows[row] = rows[row][:column] + echo + rows[row][column + len(echo) :]
    return squeeze("".join(screen.rows)).endswith(squeeze("".join(rows)))


def _dialog_position(driver: DialogDriver) -> object:
    """Returns what tells a dialog from an identical one that follows it, without the numbers that tick."""
    if not driver.is_showing:
        return None
    if driver.screen_state.profile is None:
        return driver.screen.history_size + driver.on_screen.rows.start - driver.screen.top
    if driver.dialog.kind != "permission":
        return _current_tab(driver.on_screen.dialog), driver.on_screen.access
    lines = output_lines(driver.screen, driver.screen_state) or []
    return [re.sub(r"\d+", "", line.text) for line in lines if line.role != "dialog"]


async def _restore_draft(driver: DialogDriver) -> None:
    """Brings back the draft that was put aside.

    If another dialog has followed, the agent itself restores the draft after the next message.
    """
    profile = driver.screen_state.profile
    if profile is None or not await driver.wait(lambda: driver.screen_state.box, _RESTORE_SECONDS):
        return
    await asyncio.sleep(SETTLE_SECONDS)
    await driver.refresh()
    if driver.screen_state.box and not driver.screen_state.draft:
        await driver.press_unchecked(profile.held.stash_key, "stash")
        await driver.wait(lambda: driver.screen_state.draft, _RESTORE_SECONDS)
