"""Takes the steps of an answer that submit nothing: reaching the dialog, moving, ticking and typing."""

import asyncio
import re
import unicodedata

from agentwire_tui.agents.dialog import GAP, DialogOption
from agentwire_tui.agents.dialog_reading.menu import SUBMIT
from agentwire_tui.agents.driver import DialogDriver
from agentwire_tui.agents.terminal import SETTLE_SECONDS
from agentwire_tui.text.screen import squeeze

_MOST_STEPS = 100
_FOLDED = re.compile(r"\[[^]]*\]")
_LONG_TEXT = 20  # a shorter one fits the narrowest dialog
_ERASE_KEYS = ("C-u", "BSpace", "C-k", "DC")
_ERASE_SECONDS = 0.5
_TOO_SMALL = "the pane is too small to show the prompt's cursor, so enlarge it or answer there"


async def focus_dialog(driver: DialogDriver) -> bool:
    """Makes the dialog the one that takes keys. Returns whether a draft was put aside for it."""
    await driver.require_showing()
    profile, access = driver.screen_state.profile, driver.on_screen.access
    if driver.on_screen.editing:  # the arrows would only move in its text
        await driver.press("Escape", lambda: driver.on_screen.editing)
        await driver.await_effect(lambda: not driver.on_screen.editing, "the text field did not close")
    if profile is None or access == "open":
        return False
    has_draft = access == "held" and bool(driver.screen_state.draft)
    if access == "unopened":
        await driver.press(profile.unopened.open_key, lambda: driver.on_screen.access == "unopened", "open")
    elif has_draft:
        if not profile.held.stash_key or profile.held.stash_taken.search("\n".join(_notice_rows(driver))):
            raise driver.failure(
                "the agent's input box holds a draft that cannot be put aside: send or clear it"
            )
        await driver.press(profile.held.stash_key, lambda: driver.screen_state.draft, "stash")
        stash_keys = " ".join(driver.keys_for(profile.held.stash_key, "stash"))
        driver.progress = f"no answer was submitted, and your draft is stashed ({stash_keys} restores it)"
    await driver.await_effect(lambda: driver.on_screen.access == "open", "the prompt did not open")
    return has_draft


def _notice_rows(driver: DialogDriver) -> list[str]:
    box = driver.screen_state.box
    return driver.screen.rows[driver.on_screen.rows.stop - 1 : box.top] if box else []


def visible_option(driver: DialogDriver, number: int | None) -> DialogOption | None:
    return next((option for option in driver.on_screen.dialog.options if option.number == number), None)


def on_free_text(driver: DialogDriver) -> bool:
    option = visible_option(driver, driver.on_screen.cursor)
    return option is not None and option.free_text


def takes_digit(driver: DialogDriver, number: int) -> bool:
    profile, option = driver.screen_state.profile, visible_option(driver, number)
    return (
        option is not None
        and number <= 9
        and driver.on_screen.access == "open"
        and number not in driver.on_screen.unnumbered
        and not on_free_text(driver)
        and driver.has_key(str(number))
        and not (profile and profile.menus.no_digit.search(option.label))
    )


async def _press_arrow(driver: DialogDriver, key: str) -> None:
    """Presses one arrow key, which in typed text of several lines may move only the text cursor."""

    def place() -> object:
        return driver.on_screen.cursor, on_free_text(
            driver
        ) and driver.on_screen.typed and _styled_dialog_rows(driver)

    before = place()
    cursor = driver.on_screen.cursor
    await driver.press(key, lambda: driver.on_screen.access == "open" and driver.on_screen.cursor == cursor)
    missing = _TOO_SMALL if driver.on_screen.cursor is None else "the cursor did not move"
    await driver.await_effect(lambda: place() != before, missing)


def _styled_dialog_rows(driver: DialogDriver) -> object:
    rows = driver.on_screen.rows
    return list(driver.screen.styled_rows[rows.start : rows.stop])


async def move_to(driver: DialogDriver, number: int) -> None:
    for _ in range(_MOST_STEPS):
        cursor = driver.on_screen.cursor
        if cursor == number:
            return
        back, forward = ("Left", "Right") if driver.on_screen.sideways else ("Up", "Down")
        await _press_arrow(driver, forward if cursor is None or _is_after(driver, number, cursor) else back)
    raise driver.failure("the cursor did not reach the option")


def _is_after(driver: DialogDriver, number: int, cursor: int) -> bool:
    """Whether the option lies after the cursor.

    The Submit row comes right after the options that can be ticked.
    """
    last = max((option.number for option in driver.dialog.options if option.free_text), default=SUBMIT)
    target, origin = (last + 0.5 if place == SUBMIT else place for place in (number, cursor))
    return target > origin


async def leave_free_text(driver: DialogDriver) -> None:
    """Moves the cursor off the free-text option, where digits and side arrows would edit the text."""
    if on_free_text(driver) and driver.on_screen.cursor:
        await move_to(driver, driver.on_screen.cursor - 1 or 2)


async def scroll_through(driver: DialogDriver) -> None:
    for _ in range(_MOST_STEPS):
        if not driver.dialog.more:
            return
        numbers = [option.number for option in driver.dialog.options]
        cursor = driver.on_screen.cursor or 0
        is_missing_above = any(number not in numbers for number in range(1, min(cursor, numbers[-1])))
        await _press_arrow(driver, "Up" if is_missing_above else "Down")
        if driver.on_screen.cursor == 1 and not is_missing_above and cursor > 1:
            driver.dialog = driver.whole_dialog()  # it went round
    raise driver.failure("the list of options has no end")


async def set_tick(driver: DialogDriver, number: int, wanted: bool) -> None:
    def is_set() -> bool:
        option = visible_option(driver, number)
        return option is not None and option.checked == wanted

    if visible_option(driver, number) is None:
        await move_to(driver, number)
    if not is_set():
        await leave_free_text(driver)
    if is_set():
        return
    profile = driver.screen_state.profile
    if takes_digit(driver, number) and (profile is None or profile.menus.digits_tick):
        await driver.press(str(number), lambda: takes_digit(driver, number) and not is_set())
    else:
        await move_to(driver, number)
        await driver.press(
            profile.menus.tick_key if profile else "Space",
            lambda: driver.on_screen.cursor == number and not is_set(),
        )
    await driver.await_effect(is_set, "the tick did not change")


async def erase_text(driver: DialogDriver, number: int) -> None:
    """Erases what is typed in an option, on both sides of the text cursor."""
    await move_to(driver, number)
    presses_without_effect = 0
    for _ in range(_MOST_STEPS):
        if not driver.on_screen.typed:
            return
        changed = await _press_erase_key(driver, _ERASE_KEYS[presses_without_effect % len(_ERASE_KEYS)])
        presses_without_effect = 0 if changed else presses_without_effect + 1
        if presses_without_effect > 2 * len(_ERASE_KEYS):
            break
    raise driver.failure("the text already typed in the prompt could not be erased")


async def erase_line(driver: DialogDriver) -> None:
    """Erases what is typed after a question that is one line."""
    if driver.on_screen.typed:
        await driver.press("End")
        await driver.press("C-u")
        await driver.await_effect(
            lambda: not driver.on_screen.typed, "the text already typed in the prompt could not be erased"
        )


async def _press_erase_key(driver: DialogDriver, key: str) -> bool:
    if not driver.has_key(key):
        return False
    before = _styled_dialog_rows(driver)
    await driver.press(key, lambda: on_free_text(driver))
    changed = await driver.wait(
        lambda: driver.is_showing and _styled_dialog_rows(driver) != before, _ERASE_SECONDS
    )
    await asyncio.sleep(SETTLE_SECONDS)
    await driver.require_showing()
    return changed


def text_field_opens(driver: DialogDriver) -> bool:
    return bool(driver.on_screen.shape and driver.on_screen.shape.free_text_opens)


async def _open_text_field(driver: DialogDriver, number: int) -> None:
    await move_to(driver, number)
    if driver.dialog.multi:
        await set_tick(driver, number, False)  # on a ticked row, Enter only takes the tick off
    await driver.press("Enter", lambda: driver.on_screen.cursor == number and not driver.on_screen.editing)
    await driver.await_effect(lambda: driver.on_screen.editing, "the text field did not open")


async def tick_free_text(driver: DialogDriver, number: int, text: str) -> None:
    """Makes the free-text option of a multi-select hold this text, and be ticked unless that is empty."""
    profile = driver.screen_state.profile
    is_in_box = bool(profile and profile.menus.text_in_box)  # then it shows only while it has the cursor
    if is_in_box or visible_option(driver, number) is None:
        await move_to(driver, number)
    if text:
        await type_text(driver, number, text)
    elif driver.on_screen.typed and not text_field_opens(driver):
        await erase_text(driver, number)
    if driver.on_screen.editing:
        await driver.press("Enter", lambda: driver.on_screen.editing)
        await driver.await_effect(lambda: not driver.on_screen.editing, "the text field did not close")
    if not is_in_box:
        await set_tick(driver, number, bool(text))


async def type_text(driver: DialogDriver, number: int, text: str) -> None:
    if text_field_opens(driver):
        await _open_text_field(driver, number)
    await erase_text(driver, number)
    await driver.paste(text, lambda: driver.on_screen.cursor == number and not driver.on_screen.typed)
    await driver.await_effect(
        lambda: shows_only(driver.on_screen.typed, text), "the text did not show in the prompt"
    )
    await asyncio.sleep(SETTLE_SECONDS)  # an Enter close to a paste is taken for part of it
    await driver.require_showing()


def shows_only(typed: str, text: str) -> bool:
    """Whether the row holds the text and no other key. Of a long one it shows a part, or a label."""
    parts, whole = (
        [_reliable_characters(part) for part in squeeze(typed).split(GAP)],
        _reliable_characters(text),
    )
    is_part = all(part in whole for part in parts) and (len(whole) > _LONG_TEXT or parts == [whole])
    return bool(squeeze(typed)) and (is_part or _FOLDED.fullmatch(typed.strip()) is not None)


def _reliable_characters(text: str) -> str:
    """Returns the characters that every agent shows as they were typed."""
    return re.sub(r"[^!-~\w]", "", unicodedata.normalize("NFC", text))
