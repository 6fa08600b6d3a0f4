"""Presses keys in a pane for the user. Each function reads the screen again first, or raises `Refused`."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Sequence
from functools import partial

from agentwire_tui.agents import answering
from agentwire_tui.agents.dialog import Dialog
from agentwire_tui.agents.terminal import NEW_DIALOG_SECONDS
from agentwire_tui.base.errors import OutcomeUnknown, Refused
from agentwire_tui.delivery.interrupt import Interrupter, NotStopped, why_not_interrupt
from agentwire_tui.delivery.modes import discard_unread_input
from agentwire_tui.delivery.screen_check import NotTyped
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.program_prompts import answering as program_answering
from agentwire_tui.tmux.server import TmuxError, TmuxTimeout


async def answer(pane: WatchedPane, id: str | None, choices: Sequence[str], text: str | None) -> None:
    """Answers the open prompt with these options or this text. With an `id`, it refuses any other prompt."""
    if pane.typing.locked() and id is None:
        raise Refused(f"{pane.listed.mention} is being answered already; nothing was sent")
    async with _keyboard(pane) as terminal:
        dialog = _open_dialog(pane, id)
        if dialog.is_from_program:
            await answer_program(pane, pane.terminal(for_secret=dialog.kind == "secret"), choices, text)
            return
        await _let_dialog_settle(pane)
        await answering.answer(terminal, pane.read, dialog, choices, text)
        pane.prompt_answered()


async def answer_program(
    pane: WatchedPane, terminal: answering.TerminalIO, choices: Sequence[str], text: str | None
) -> None:
    """Answers an ordinary program's prompt, or raises `AnswerError`. The caller holds `pane.typing`."""
    prompt, echoes = pane.program_prompt.prompt, pane.reader.scanner.echoes
    if prompt is None:
        raise answering.AnswerError("the prompt has gone; nothing was sent")
    if text and prompt.dialog.kind == "text":
        echoes.expect(text)
    try:
        discard_input = partial(discard_unread_input, pane.device()[0])
        await program_answering.answer(terminal, pane.read, prompt, choices, text, discard_input)
    finally:
        echoes.expect_no_more()
    pane.prompt_answered()


async def reveal(pane: WatchedPane, id: str | None) -> None:
    """Scrolls through a list that does not fit the screen, so that the prompt has all its options."""
    async with _keyboard(pane) as terminal:
        dialog, watcher = _open_dialog(pane, id), pane.program_prompt
        if dialog.more and dialog.is_from_program and watcher.prompt:
            watcher.options_revealed(
                await program_answering.reveal_options(terminal, pane.read, watcher.prompt)
            )
        elif dialog.more:
            await _let_dialog_settle(pane)
            pane.options_revealed(await answering.reveal_options(terminal, pane.read, dialog))


async def switch_tab(pane: WatchedPane, id: str | None, step: int) -> None:
    """Moves `step` tabs on in a prompt that asks several questions."""
    async with _keyboard(pane) as terminal:
        dialog = _open_dialog(pane, id)
        if dialog.is_from_program:
            raise answering.AnswerError("there is no such tab; nothing was sent")
        await _let_dialog_settle(pane)
        await answering.switch_tab(terminal, pane.read, dialog, step)
        pane.prompt.handled()


async def interrupt(pane: WatchedPane) -> None:
    """Stops the agent's turn with its interrupt key."""
    async with _keyboard(pane) as terminal:
        await _let_dialog_settle(pane)
        interrupter = Interrupter(terminal, pane.read)
        snapshot = await interrupter.take_snapshot()
        if obstacle := why_not_interrupt(snapshot):
            raise Refused(f"{pane.listed.mention} {obstacle}; nothing was sent")
        try:
            await interrupter.stop(snapshot)
        except NotStopped as error:
            raise Refused(f"{pane.listed.mention} was not interrupted, as {error}") from error


def refuse_if_closed(pane: WatchedPane, serial: int | None) -> None:
    """Raises `Refused` if a request names a prompt by its `serial`, and that one is not open."""
    if serial is not None and not pane.prompt.is_still(serial):
        raise Refused(f"that prompt in {pane.listed.mention} has closed; nothing was sent")


async def _let_dialog_settle(pane: WatchedPane) -> None:
    """Waits until a new dialog takes keys. An agent drops those that come right after it."""
    serial = pane.prompt.serial
    if pane.prompt.dialog:
        age = time.time() - pane.prompt.event["time"] if pane.prompt.event else 0
        await asyncio.sleep(NEW_DIALOG_SECONDS - max(age, 0))
        _refuse_if_replaced(pane, serial)


def _refuse_if_replaced(pane: WatchedPane, serial: int | None) -> None:
    if pane.prompt.dialog and not pane.prompt.is_still(serial):
        raise Refused(f"the prompt in {pane.listed.mention} has changed; nothing was sent")


def _open_dialog(pane: WatchedPane, id: str | None) -> Dialog:
    dialog = pane.prompt.dialog
    if dialog is None:
        raise Refused(f"{pane.listed.mention} shows no prompt; nothing was sent")
    if id is not None and id != dialog.id:
        raise Refused(f"{pane.listed.mention} shows another prompt now ({dialog.id}); nothing was sent")
    return dialog


@contextlib.asynccontextmanager
async def _keyboard(pane: WatchedPane) -> AsyncIterator[answering.TerminalIO]:
    """Waits for the pane's keyboard, and refuses if another prompt has opened during the wait."""
    serial = pane.prompt.serial
    try:
        async with pane.typing:
            _refuse_if_replaced(pane, serial)
            yield pane.terminal()
    except (answering.AnswerError, NotTyped, TmuxError) as error:
        may_be_taken = isinstance(error, answering.AnswerError) and error.may_be_taken
        kind = OutcomeUnknown if may_be_taken or isinstance(error, TmuxTimeout) else Refused
        raise kind(f"{pane.listed.mention}: {error}") from error
    finally:
        pane.look()
