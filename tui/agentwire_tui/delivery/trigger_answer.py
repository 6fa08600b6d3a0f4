"""Gives a trigger's keys as the answer to the dialog that it matched."""

import asyncio
import hashlib
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from agentwire_tui.agents import answering
from agentwire_tui.agents.choices import allow_once_choice, deny_choice, is_certain, is_denial, resolve_answer
from agentwire_tui.agents.dialog import Dialog
from agentwire_tui.agents.driver import AnswerError
from agentwire_tui.agents.screen_state import ScreenState
from agentwire_tui.agents.terminal import NEW_DIALOG_SECONDS, SETTLE_SECONDS, ReadScreen, TerminalIO
from agentwire_tui.delivery.message import DeliveryVerdict, Message
from agentwire_tui.delivery.snapshot import TerminalSnapshot
from agentwire_tui.text.screen import Screen

_SHORT_FOR = {"y": "yes", "n": "no"}


class RequestedAnswer(NamedTuple):
    """The choices, or the free text, that a trigger's text stands for."""

    choices: list[str]
    text: str | None = None


async def answer_dialog(
    terminal: TerminalIO, read: ReadScreen, message: Message, snapshot: TerminalSnapshot
) -> DeliveryVerdict:
    """Answers the dialog.

    The keys name the answer, and the dialog's own keys give it: a spare Enter would reach the next one.
    """
    dialog, on_screen = snapshot.screen_state.dialog, snapshot.screen_state.on_screen
    assert dialog is not None
    try:
        if dialog.is_from_program:
            raise AnswerError("no profile knows this prompt, which is left to you; nothing was sent")
        requested = requested_answer(message, dialog, on_screen.cursor if on_screen else None)
        if dialog.command and approves(requested, dialog):
            if not _shows_approved(message, dialog):
                raise AnswerError("the pane does not show the command that it allows; nothing was sent")
            read = partial(_read_approved, read, message)
        await asyncio.sleep(NEW_DIALOG_SECONDS - 2 * SETTLE_SECONDS)  # the typer has seen it that long
        message.stage = "entered"
        await answering.answer(terminal, read, dialog, *requested)
    except AnswerError as error:
        return DeliveryVerdict("unconfirmed" if error.may_be_taken else "failed", str(error))
    return DeliveryVerdict("delivered", "answered the prompt")


def command_digest(command: str) -> str:
    """Stands for a command in a stored message, which must not hold the command's secrets."""
    return hashlib.sha256(command.encode(errors="replace")).hexdigest()


def requested_answer(message: Message, dialog: Dialog, cursor: int | None = None) -> RequestedAnswer:
    """Returns the options or the free text that a message's text stands for. Raises `AnswerError`."""
    keys = message.text.strip()
    if not keys:
        return RequestedAnswer([str(cursor or 1)])
    numbers = keys.replace(",", " ").split()
    if numbers and all(number.isdecimal() for number in numbers):
        return RequestedAnswer(numbers)
    wanted = _SHORT_FOR.get(keys.casefold(), keys.casefold())
    # `Yes` also starts the options that allow for good, so an approval never goes by that word alone.
    is_approval = dialog.kind in ("permission", "plan")
    if (wanted == "allow" and (is_approval or message.is_choice)) or (wanted == "yes" and is_approval):
        return RequestedAnswer([allow_once_choice(dialog)])
    if wanted == "deny" and (is_approval or message.is_choice):
        return RequestedAnswer([deny_choice(dialog)])
    for option in dialog.options:
        if wanted in (option.label.casefold(), option.label.casefold().partition(",")[0]):
            return RequestedAnswer([str(option.number)])
    if not message.is_choice and any(option.free_text for option in dialog.options):
        return RequestedAnswer([], keys)
    return RequestedAnswer([wanted])


def approves(requested: RequestedAnswer, dialog: Dialog) -> bool:
    """Whether the answer may let the agent go ahead: any option does, unless it is known to refuse."""
    if requested.text is not None:
        return False
    if is_certain(dialog, *requested):
        return not all(is_denial(option.label) for option in resolve_answer(dialog, *requested).options)
    return not all(map(is_denial, requested.choices))


def _read_approved(read: ReadScreen, message: Message, screen: Screen) -> ScreenState:
    """Hides any other command from the driver. An id alone would not, as it outlives a resize."""
    screen_state = read(screen)
    return (
        screen_state if _shows_approved(message, screen_state.dialog) else replace(screen_state, dialog=None)
    )


def _shows_approved(message: Message, dialog: Dialog | None) -> bool:
    command = dialog.command.exact if dialog and dialog.command else None
    return command is not None and message.approved == command_digest(command)
