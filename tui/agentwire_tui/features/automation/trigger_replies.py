"""Decides whether a trigger's keys reply to something that the pane asks, and whether they may allow it."""

import os
import re
from dataclasses import replace

from agentwire_tui.agents.dialog import Dialog
from agentwire_tui.agents.driver import AnswerError
from agentwire_tui.agents.gemini_chats import hides_text
from agentwire_tui.agents.output import output_lines
from agentwire_tui.delivery.closing_question import closing_question, last_sentence_start
from agentwire_tui.delivery.message import Message, MessageRejected
from agentwire_tui.delivery.processes import environment_of, foreground_group
from agentwire_tui.delivery.program_input import asking_line, input_state, is_plain_question
from agentwire_tui.delivery.snapshot import TerminalSnapshot, comparable
from agentwire_tui.delivery.trigger_answer import approves, command_digest, requested_answer
from agentwire_tui.text.redact.lines import redact
from agentwire_tui.text.screen import squeeze
from agentwire_tui.tmux.listing import ListedPane
from agentwire_tui.triggers.answers import matches_whole_command
from agentwire_tui.triggers.block_search import blocks_in
from agentwire_tui.triggers.matcher import Matcher
from agentwire_tui.triggers.model import Match, Trigger

UNKNOWN_COMMAND = "the pane does not show exactly what would run (if a long line wraps, use a wider pane)"

_TAKES_A_LETTER = re.compile(r"(?i)[\[(] *y */ *n\b")
_NUMBERED_LINE = re.compile(r"^ *\d+( |$)", re.MULTILINE)


def fits_if_command(trigger: Trigger, dialog: Dialog) -> bool:
    return not trigger.if_command or _covers_command(trigger.if_command, dialog)


def may_fit_if_command(trigger: Trigger, dialog: Dialog) -> bool:
    """Whether some guess at a command that is not exactly known would fit. This never allows anything."""
    if not trigger.if_command or dialog.command is None or dialog.command.exact is not None:
        return False
    rows = [row.strip() for row in dialog.command.drawn.split("\n")]
    guesses = (dialog.command.drawn, " ".join(rows), "".join(rows))
    return any(matches_whole_command(trigger.if_command, guess) for guess in guesses)


def address_to_dialog(message: Message, match: Match, matcher: Matcher, dialog: Dialog) -> None:
    """Makes the message this dialog's answer. Raises `MessageRejected` if the trigger may not give it."""
    trigger, command = match.trigger, dialog.command
    if dialog.is_from_program:
        raise MessageRejected("no profile knows this prompt, so no pattern answers it")
    if not fits_if_command(trigger, dialog):
        raise MessageRejected(
            _why_not_covered("if_command", dialog) if command else "the prompt has no command"
        )
    try:
        is_approval = approves(requested_answer(message, dialog), dialog)
    except AnswerError as error:
        raise MessageRejected(redact(str(error))) from None
    if is_approval and command:
        pattern = trigger.if_command or ("" if message.is_choice else trigger.pattern)
        if not pattern:
            raise MessageRejected(
                "the prompt is about a command, and to allow one the trigger needs if_command"
            )
        if command.exact is None or not matches_whole_command(pattern, command.exact):
            raise MessageRejected(_why_not_covered("its pattern", dialog))
        message.approved = command_digest(command.exact)
    elif is_approval and trigger.pattern and _is_only_in_content(match, matcher, dialog):
        raise MessageRejected("its pattern matched the text of a file or plan, and not what the prompt asks")
    message.dialog = dialog.id


def check_nothing_is_hidden(dialog: Dialog, agent: str | None, pane: ListedPane) -> None:
    """Raises `MessageRejected` if the agent's files, which this reads, have more of the command than its
    dialog.
    """
    if agent != "gemini" or dialog.command is None:
        return
    environment = environment_of(foreground_group(pane.pid) or pane.pid) or os.environ
    if hides_text(dialog.command.drawn, pane.folder, environment):
        raise MessageRejected(
            f"Gemini CLI hides a part of the command in {pane.mention}, which has control characters"
        )


def _covers_command(pattern: str, dialog: Dialog) -> bool:
    command = dialog.command.exact if dialog.command else None
    return command is not None and matches_whole_command(pattern, command)


def _why_not_covered(subject: str, dialog: Dialog) -> str:
    if dialog.command is None or dialog.command.exact is None:
        return UNKNOWN_COMMAND
    return f"{subject} does not match the whole command"


def _is_only_in_content(match: Match, matcher: Matcher, dialog: Dialog) -> bool:
    """Whether the match is in a plan or a diff, where the model can write anything, and nowhere else."""
    start = 0
    if dialog.kind != "plan":
        if dialog.kind != "permission" or not (diff := _NUMBERED_LINE.search(dialog.detail)):
            return False
        start = diff.start()
    is_in_content = comparable(_last_line(match)) in comparable(redact(dialog.detail[start:]))
    return is_in_content and not matched_dialog(match, matcher, replace(dialog, detail=dialog.detail[:start]))


def matched_question(match: Match, snapshot: TerminalSnapshot) -> str | None:
    """Returns the question with which the output ends, if the match reaches into its last sentence."""
    question, matched = closing_question(snapshot), comparable(match.text.strip().rpartition("\n")[2])
    if not (question and matched) or comparable(_last_line(match)) not in comparable(question):
        return None
    end = comparable(question).rfind(matched) + len(matched)
    return question if end > len(comparable(question[: last_sentence_start(question)])) else None


def matched_dialog(
    match: Match, matcher: Matcher, dialog: Dialog, snapshot: TerminalSnapshot | None = None
) -> bool:
    """Whether the pattern fits some part of the dialog itself, and not only the output above it."""
    options = (f"{option.number}. {option.label}" for option in dialog.options)
    command = dialog.command.drawn if dialog.command else ""
    parts = [dialog.header or "", dialog.question, dialog.detail, command, *options, *_drawn(snapshot)]
    block = redact("\n".join(parts))
    if (line := comparable(_last_line(match))) and line in map(comparable, block.split("\n")):
        return True
    # An agent prints a command and then asks about it, and only the first of the two fires.
    return any(
        again.trigger.name == match.trigger.name and squeeze(again.text) == squeeze(match.text)
        for again in (*matcher.find(block), *blocks_in(matcher, block))
    )


def matched_line(match: Match, snapshot: TerminalSnapshot) -> str | None:
    """Returns the line on which a program with no profile asks, if the match is in it."""
    if snapshot.screen_state.profile or snapshot.screen_state.box:
        return None
    line = _last_line(match)
    is_waiting = input_state(snapshot) in ("question", "password", "unclear")
    if is_waiting and comparable(line) and comparable(line) in comparable(redact(asking_line(snapshot))):
        return asking_line(snapshot)
    # Such a line has been answered meanwhile, and the recheck will say so.
    return line if is_plain_question(line) else None


def as_line_takes(text: str, line: str) -> str:
    """Shortens `yes` to `y` at a `[y/N]`, which may read one key and leave the others to the next reader."""
    is_word = text.strip().lower() in ("yes", "no")
    return text.strip()[0] if is_word and _TAKES_A_LETTER.search(line) else text


def _last_line(match: Match) -> str:
    return match.line.rstrip().rpartition("\n")[2]


def _drawn(snapshot: TerminalSnapshot | None) -> list[str]:
    if snapshot is None or snapshot.screen_state.on_screen is None:
        return []
    if lines := output_lines(snapshot.screen, snapshot.screen_state):
        return [line.text for line in lines if line.role == "dialog"]
    return [snapshot.screen.rows[row] for row in snapshot.screen_state.on_screen.rows]
