"""A trigger's keys as the answer to the dialog that it matched."""

import asyncio
import hashlib
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from agentwire_tui.agents import answering
from agentwire_tui.agents.choices import allowing_once, denying, is_certain, is_denial, resolve
from agentwire_tui.agents.dialog import Dialog
from agentwire_tui.agents.driver import NEW_DIALOG_SECONDS, SETTLE_SECONDS, AnswerError, Read, Terminal
from agentwire_tui.agents.reading import Reading
from agentwire_tui.delivery.message import Message, Verdict
from agentwire_tui.delivery.view import View
from agentwire_tui.text.screen import Screen

_SHORT_FOR = {"y": "yes", "n": "no"}


class Meaning(NamedTuple):
    choices: list[str]
    text: str | None = None


async def answer_dialog(terminal: Terminal, read: Read, message: Message, view: View) -> Verdict:
    """The keys name the answer, and the dialog's own keys give it: a spare Enter would reach the next one."""
    dialog, sighting = view.reading.dialog, view.reading.sighting
    assert dialog is not None
    try:
        meaning = meaning_of(message, dialog, sighting.cursor if sighting else None)
        if dialog.command and approves(meaning, dialog):
            if not _shows_approved(message, dialog):
                raise AnswerError("the pane does not show the command that it allows; nothing was sent")
            read = partial(_read_approved, read, message)
        await asyncio.sleep(NEW_DIALOG_SECONDS - 2 * SETTLE_SECONDS)  # the courier has seen it that long
        message.stage = "entered"
        await answering.answer(terminal, read, dialog, *meaning)
    except AnswerError as error:
        return Verdict("unconfirmed" if error.may_be_taken else "failed", str(error))
    return Verdict("delivered", "answered the prompt")


def fingerprint(command: str) -> str:
    """Stands for a command in a stored message, which must not hold the command's secrets."""
    return hashlib.sha256(command.encode(errors="replace")).hexdigest()


def meaning_of(message: Message, dialog: Dialog, cursor: int | None = None) -> Meaning:
    """The options or the free text that a message's text stands for. Raises `AnswerError`."""
    keys = message.text.strip()
    if not keys:
        return Meaning([str(cursor or 1)])
    numbers = keys.replace(",", " ").split()
    if numbers and all(number.isdecimal() for number in numbers):
        return Meaning(numbers)
    wanted = _SHORT_FOR.get(keys.casefold(), keys.casefold())
    # `Yes` also starts the options that allow for good, so an approval never goes by that word alone.
    is_approval = dialog.kind in ("permission", "plan")
    if (wanted == "allow" and (is_approval or message.is_choice)) or (wanted == "yes" and is_approval):
        return Meaning([allowing_once(dialog)])
    if wanted == "deny" and (is_approval or message.is_choice):
        return Meaning([denying(dialog)])
    for option in dialog.options:
        if wanted in (option.label.casefold(), option.label.casefold().partition(",")[0]):
            return Meaning([str(option.number)])
    if not message.is_choice and any(option.free_text for option in dialog.options):
        return Meaning([], keys)
    return Meaning([wanted])


def approves(meaning: Meaning, dialog: Dialog) -> bool:
    """Whether the answer may let the agent go ahead: any option does, unless it is known to refuse."""
    if meaning.text is not None:
        return False
    if is_certain(dialog, *meaning):
        return not all(is_denial(option.label) for option in resolve(dialog, *meaning).options)
    return not all(map(is_denial, meaning.choices))


def _read_approved(read: Read, message: Message, screen: Screen) -> Reading:
    """Hides any other command from the driver. An id alone would not, as it outlives a resize."""
    reading = read(screen)
    return reading if _shows_approved(message, reading.dialog) else replace(reading, dialog=None)


def _shows_approved(message: Message, dialog: Dialog | None) -> bool:
    command = dialog.command.exact if dialog and dialog.command else None
    return command is not None and message.approved == fingerprint(command)
