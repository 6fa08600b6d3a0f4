"""A trigger's keys as the answer to the dialog that it matched."""

import asyncio

from agentwire_tui.agents import answering
from agentwire_tui.agents.dialog import Dialog
from agentwire_tui.agents.driver import NEW_DIALOG_SECONDS, SETTLE_SECONDS, Read, Terminal
from agentwire_tui.delivery.message import Message, Verdict
from agentwire_tui.delivery.view import View

_SHORT_FOR = {"y": "yes", "n": "no"}


async def answer_dialog(terminal: Terminal, read: Read, message: Message, view: View) -> Verdict:
    """The keys name the answer, and the dialog's own keys give it: a spare Enter would reach the next one."""
    dialog, sighting = view.reading.dialog, view.reading.sighting
    assert dialog is not None
    choices, text = _meaning(message.text.strip(), dialog, sighting.cursor if sighting else None)
    await asyncio.sleep(NEW_DIALOG_SECONDS - 2 * SETTLE_SECONDS)  # the courier has seen it that long
    message.stage = "entered"
    try:
        await answering.answer(terminal, read, dialog, choices, text)
    except answering.AnswerError as error:
        return Verdict("unconfirmed" if error.may_be_taken else "failed", str(error))
    return Verdict("delivered", "answered the prompt")


def _meaning(keys: str, dialog: Dialog, cursor: int | None) -> tuple[list[str], str | None]:
    if not keys:
        return [str(cursor or 1)], None
    numbers = keys.replace(",", " ").split()
    if numbers and all(number.isdecimal() for number in numbers):
        return numbers, None
    wanted = _SHORT_FOR.get(keys.casefold(), keys.casefold())
    for option in dialog.options:
        if wanted in (option.label.casefold(), option.label.casefold().partition(",")[0]):
            return [str(option.number)], None
    return ([], keys) if any(option.free_text for option in dialog.options) else ([keys], None)
