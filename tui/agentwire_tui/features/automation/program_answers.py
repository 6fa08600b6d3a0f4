"""Lets a trigger on `blocked` refuse, or give a text to, a prompt that no profile knows. It approves none."""

from collections.abc import Sequence
from typing import NamedTuple

from agentwire_tui.agents.dialog import Dialog
from agentwire_tui.agents.driver import AnswerError
from agentwire_tui.delivery.message import Message, MessageRejected
from agentwire_tui.engine.answering import answer_program
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.program_prompts.answering import checked_text, chosen_options, is_certain_denial
from agentwire_tui.text.redact.lines import redact
from agentwire_tui.tmux.server import TmuxError
from agentwire_tui.triggers.model import Trigger

_GONE = "the prompt that it matched has gone"
LEFT_TO_USER = "no profile knows this prompt, so a trigger may only deny it, and only where a No is certain"


class _Answer(NamedTuple):
    choices: Sequence[str]
    text: str | None


def fires_on(trigger: Trigger, dialog: Dialog) -> bool:
    """Whether the prompt is of a kind that counts for the trigger.

    One that types, runs a program or posts must name an ordinary program's kinds. It may have been written
    with only agents in mind.
    """
    if trigger.prompts:
        return dialog.kind in trigger.prompts
    return not (dialog.is_from_program and any(action.acts_outside for action in trigger.actions))


def waits_until_user_leaves(trigger: Trigger, pane: WatchedPane) -> bool:
    """Whether the trigger would only tell the user of a prompt that they are looking at."""
    answers = any(action.kind in ("answer", "send_keys") for action in trigger.actions)
    return pane.prompt.attended and not answers


def answer_in(message: Message, pane: WatchedPane, dialog: Dialog) -> _Answer:
    """Returns what the trigger's text stands for, or raises `MessageRejected` if it may not be given."""
    prompt = pane.program_prompt.prompt
    if dialog.kind == "secret":
        raise MessageRejected("a trigger on `blocked` never answers a password prompt")
    if dialog.options and not any(map(is_certain_denial, dialog.options)):
        raise MessageRejected(LEFT_TO_USER)
    if prompt is None or prompt.dialog.id != dialog.id:
        raise MessageRejected(_GONE)
    if message.is_choice and not dialog.options:
        raise MessageRejected("the prompt has no options; give it a text with send_keys")
    if not dialog.options and message.text.strip().casefold() in ("y", "yes"):
        raise MessageRejected(LEFT_TO_USER)  # as to `Type yes to go on:`
    try:
        if not dialog.options:
            return _Answer((), checked_text((), message.text))
        chosen = chosen_options(prompt, [message.text.strip()]) if message.text.strip() else ()
    except AnswerError as error:
        raise MessageRejected(redact(str(error))) from None
    if dialog.multi or not chosen or not all(map(is_certain_denial, chosen)):
        raise MessageRejected(LEFT_TO_USER)
    return _Answer([chosen[0].label if dialog.more else str(chosen[0].number)], None)


async def give_answer(
    context: EngineContext, message: Message, pane: WatchedPane, dialog: Dialog, serial: int | None
) -> None:
    """Answers the prompt that had this `serial`, through the gate that pauses and logs automatic keys."""
    delivery, recording = context.delivery, pane.output.recording
    async with pane.typing:
        if not pane.prompt.is_still(serial):
            raise MessageRejected(_GONE)
        answer = answer_in(message, pane, dialog)
        if not delivery.typing.allows_message(pane, message, recording):
            return
        delivery.loops.note_typed((message.source, recording), message.text)
        try:
            await answer_program(pane, delivery.typing.terminal(pane, message.source, message.cause), *answer)
        except (AnswerError, TmuxError) as error:
            raise MessageRejected(redact(str(error))) from None
