"""Answers a dialog that has no mark to move, with the letter that it shows for the option."""

import asyncio

from agentwire_tui.agents.general.focus import has_drawn_cursor
from agentwire_tui.agents.general.grid import Grid
from agentwire_tui.agents.terminal import SETTLE_SECONDS
from agentwire_tui.program_prompts.keyboard import PromptKeyboard
from agentwire_tui.text.screen import squeeze


async def press_letter(keyboard: PromptKeyboard, letter: str) -> None:
    """Presses the letter, and Enter only if it lands in a field. `keyboard` has just seen the prompt."""
    asked = keyboard.snapshot
    live = asked.screen_state.live
    assert live is not None
    row = live.marked_row - asked.screen.top
    line = squeeze(asked.screen.rows[live.marked_row])

    def is_in_field() -> bool:
        grid = Grid(keyboard.snapshot.screen)
        at = grid.visible.start + row
        has_cursor = grid.cursor[0] == at if grid.screen.cursor_visible else has_drawn_cursor(grid, at)
        return has_cursor and squeeze(grid.screen.rows[at]).replace(line.rstrip("│"), "").strip("│") == letter

    def has_gone() -> bool:
        shown = keyboard.snapshot.screen_state.dialog
        return shown is None or shown.id != live.dialog.id

    await (keyboard.press if len(letter) == 1 else keyboard.paste)(letter)
    keyboard.note_submitted()
    if not await keyboard.wait(has_gone):
        raise keyboard.failure("the same prompt is still showing")
    await asyncio.sleep(2 * SETTLE_SECONDS)
    await keyboard.look()
    if keyboard.has_same_job and keyboard.snapshot.screen.height == asked.screen.height and is_in_field():
        await keyboard.submit()
        if not await keyboard.wait(lambda: not is_in_field()):
            raise keyboard.failure("the same prompt is still showing")
