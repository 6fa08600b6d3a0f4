"""Decides whether a message may be pasted or submitted now, for the engine and for `wrap` alike.

A key needs positive evidence that its addressee will get it. Anything less is an obstacle.
"""

from collections.abc import Iterable

from agentwire_tui.agents.profile import Profile
from agentwire_tui.agents.shell import at_shell_prompt
from agentwire_tui.delivery import addressee
from agentwire_tui.delivery.closing_question import closing_question
from agentwire_tui.delivery.jobs import may_leave_lines
from agentwire_tui.delivery.message import Message, Verdict
from agentwire_tui.delivery.modes import LONGEST_COOKED_LINE
from agentwire_tui.delivery.prompts import (
    Input,
    asking_line,
    asks_for_secret,
    at_own_prompt,
    input_state,
    is_busy,
    last_prompt,
)
from agentwire_tui.delivery.typed_line import line_holds
from agentwire_tui.delivery.view import View, legible

BEHIND = Verdict("queued", "waits for the messages before it")
_ASKS = {
    "question": "is asking a question",
    "permission": "is asking for permission",
    "plan": "is asking about a plan",
    "trust": "is asking whether to trust its folder",
}


def choose(
    messages: Iterable[Message], view: View, name: str
) -> tuple[Message | None, dict[Message, Verdict]]:
    """The message to deliver now, if any, and why each of the others waits or has failed."""
    chosen, blocked = None, False
    verdicts: dict[Message, Verdict] = {}
    for message in messages:
        if chosen or (blocked and not (message.is_reply or is_left_over(message, view))):
            verdicts[message] = BEHIND
        elif verdict := obstacle(message, view, name):
            verdicts[message] = verdict
            blocked |= not verdict.passable and verdict.status != "failed"
        else:
            chosen = message
    return chosen, verdicts


def obstacle(message: Message, view: View, name: str) -> Verdict | None:
    """None if the courier may go on. `name` is what the user calls the terminal."""
    if message.typed:
        return obstacle_to_enter(message, view, name)
    if view.screen.dead:
        return Verdict("failed", f"the program in {name} has gone")
    if verdict := _absence(message, view, name):
        return verdict
    if (message.is_reply or message.closing_question) and not _still_asks(message, view):
        return Verdict("failed", "the prompt that the trigger matched has gone; nothing was sent")
    if view.screen.in_mode:
        return Verdict("held", f"{name} is in copy mode")
    if message.is_reply:
        # Until the program reads, a question on the line above may be one that has been answered.
        is_early = "\n" in (message.line or "") and is_busy(view)
        return Verdict("queued", f"{name} is not reading yet", passable=True) if is_early else None
    if dialog := view.reading.dialog:
        return Verdict("held", f"{name} {_ASKS[dialog.kind]}")
    profile = view.reading.profile
    return _in_agent(message, view, profile, name) if profile else _in_program(message, view, name)


def obstacle_to_enter(message: Message, view: View, name: str) -> Verdict | None:
    """For a message whose text has been pasted."""
    if view.screen.dead or has_lost_addressee(message, view):
        gone = message.agent or message.program or "the program"
        return Verdict("unconfirmed", f"{gone} has gone from {name} while the text was being typed")
    if dialog := view.reading.dialog:
        return Verdict("held", f"typed, but not submitted: {name} {_ASKS[dialog.kind]}")
    if view.screen.in_mode:
        return Verdict("held", f"typed, but not submitted: {name} is in copy mode")
    if view.reading.subagent:
        return Verdict("held", f"typed, but not submitted: {name} shows a subagent")
    if view.marker and not view.box_holds(message.text, message.marker):
        return Verdict("held", f"typed, but not submitted: {name} shows a folded paste, which may be yours")
    return None


def obstacle_to_bare_enter(last: Message | None, view: View, name: str) -> str | None:
    """Why an Enter on request may not be pressed. It may submit the `last` message, or an empty line."""
    reading, state = view.reading, input_state(view)
    if reading.state in ("blocked", "unknown") or (not reading.profile and state in ("question", "password")):
        return f"{name} shows a dialog, or what may be one"
    if reading.profile:
        if last and view.box_holds(last.text, last.marker):
            verdict = obstacle_to_enter(last, view, name)
            return verdict.reason if verdict else None
        if reading.draft:
            return f"{name} has a draft of the user's"
        return f"no message waits for Enter in {name}, so it could submit a suggestion"
    if last and line_holds(last.text, last.line_start, view) and not view.modes.user_in_line:
        verdict = obstacle_to_enter(last, view, name)
    else:
        verdict = _in_program(Message(""), view, name)
    return verdict.reason if verdict else None


def has_lost_addressee(message: Message, view: View) -> bool:
    """Whether text that has been pasted now waits for another reader than the one it is for."""
    if message.question is not None and message.job is not None and at_own_prompt(view):
        # The shell's own `read` has ended. A `read` that edits its line looks the same, but for the prompt.
        return at_shell_prompt(view.screen) or addressee.has_left(message, view)
    return addressee.has_left(message, view) or addressee.shell_is_replaced(message, view)


def _absence(message: Message, view: View, name: str) -> Verdict | None:
    """Why the addressee would not get the text."""
    has_left = addressee.has_left(message, view)
    if addressee.question_has_gone(message, view):
        return Verdict("failed", f"the question in {name} that it was for has gone; nothing was sent")
    if has_left and message.is_reply and not message.agent:
        return Verdict("failed", "the prompt that the trigger matched has gone; nothing was sent")
    if has_left and addressee.is_starting(message, view):
        return Verdict("held", f"{message.agent} has not shown its input box yet")
    if has_left:
        gone = message.agent or message.program
        return Verdict("held", f"{gone} has gone from {name}: it has exited or is suspended", passable=True)
    if addressee.shell_is_replaced(message, view) and not message.is_reply:
        reader = view.reading.agent or view.command
        return Verdict(
            "failed", f"it was for the shell in {name}, where {reader} reads now; nothing was sent"
        )
    return None


def is_left_over(message: Message, view: View) -> bool:
    """Whether an earlier try left the text waiting for its Enter."""
    if message.stage != "doubtful":
        return False
    if view.reading.profile:
        return view.box_holds(message.text, message.marker)
    return bool(legible(message.text)) and line_holds(message.text, message.line_start, view)


def _still_asks(message: Message, view: View) -> bool:
    if message.dialog is not None:
        return view.reading.dialog is not None and view.reading.dialog.id == message.dialog
    if message.closing_question:
        is_same = legible(closing_question(view) or "") == legible(message.closing_question)
        # An unknown screen tells nothing yet, and holds the message unless that is forced.
        return is_same or (view.reading.state == "unknown" and not message.forced)
    # Only the question counts: the bare prompt under it may be printed later.
    now, then = (line.partition("\n") for line in (asking_line(view), message.line or ""))
    return view.reading.profile is None and (legible(now[0]), now[1]) == (legible(then[0]), then[1])


def _doubt(message: Message, reason: str) -> Verdict | None:
    return None if message.forced else Verdict("held", reason, forceable=True)


def _in_agent(message: Message, view: View, profile: Profile, name: str) -> Verdict | None:
    reading = view.reading
    if not message.text.strip():
        return Verdict("failed", f"{name} asks nothing, so Enter alone would do nothing")
    if reading.subagent:
        return Verdict("held", f"{name} shows a subagent or their list; go back to its main conversation")
    if reading.state == "unknown":
        return _doubt(message, f"{name} shows an unknown screen, which may be a dialog")
    if reading.draft and not is_left_over(message, view):
        return Verdict("held", f"{name} has a draft in its input box")
    if (
        reading.box
        and profile.sending.shell_mode.search(view.screen.rows[reading.box.row])
        and not reading.draft
    ):
        return Verdict("held", f"{name} is in shell mode, and would run the text")
    if profile.sending.command.search(message.text) and not message.forced:
        return _doubt(message, f"{name} would run this as a command, not read it")
    if reading.state == "working" and message.when == "idle":
        return Verdict("queued", f"{name} is working", passable=True)
    return None


def _in_program(message: Message, view: View, name: str) -> Verdict | None:
    state: Input = "ready" if is_left_over(message, view) else input_state(view)
    if state in ("password", "question"):
        return _at_question(message, view, state, name)
    if state == "busy" or is_busy(view):
        if not (message.forced or view.modes.says_ready):
            shell = "; the shell will get it afterwards" if message.shell else ""
            return Verdict("queued", f"{name} is busy with {view.command or 'a command'}{shell}", True, True)
    elif message.shell and not addressee.is_at_its_shell(message, view):
        return Verdict(
            "held", f"it is for the shell, and {view.command} has the keys in {name}", passable=True
        )
    return (
        _after_an_agent(message, view, name)
        or _at_line(message, view, state, name)
        or _for_its_shape(message, view, name)
    )


def _at_question(message: Message, view: View, state: Input, name: str) -> Verdict | None:
    """Only a text that was queued for this very question can be forced into it."""
    asked = asking_line(view)
    if state == "question":
        reason, may_force = f"{name} is asking a question", True
    elif view.cursor_line or asks_for_secret(asked):
        reason, may_force = f"{name} is asking for a password", False
    else:
        reason, may_force = f"{name} has echo off, so it may be asking for a password", True
    if may_force and message.question is not None:
        return _doubt(message, reason) or _for_its_shape(message, view, name)
    # A later text for the question need not wait for this one.
    return Verdict("held", reason, passable=message.question is None)


def _after_an_agent(message: Message, view: View, name: str) -> Verdict | None:
    agent = view.reading.exited
    if not (agent and (message.shell or (last_prompt(view) or "").startswith("shell"))):
        return None
    reason = f"{agent} has exited in {name}, and its shell would run the text"
    if message.is_automatic:
        return Verdict("failed", reason)
    return _doubt(message, f"{reason}; it waits until you have used that shell")


def _at_line(message: Message, view: View, state: Input, name: str) -> Verdict | None:
    modes = view.modes
    if state == "draft" or modes.user_in_line:
        # Only at a shell's prompt is it certain where the prompt ends.
        reason = f"{name} has a draft: a half-typed line"
        return Verdict("held", reason) if at_shell_prompt(view.screen) else _doubt(message, reason)
    is_announced = modes.says_ready or modes.shows_own_prompt
    if view.screen.alternate and not is_announced:
        return _doubt(message, f"{name} shows an unknown full-screen program")
    if state == "continued":
        return _doubt(message, f"{name} has a draft: an unfinished command")
    # A wrapper knows that the user has typed none of the line, so a program that reads it has printed it.
    is_a_prompt = modes.user_in_line is False and modes.cooked and modes.reading
    has_our_text = bool(modes.last_paste) and view.cursor_follows(modes.last_paste)
    if state != "unclear" or ((is_announced or is_a_prompt) and not has_our_text):
        return None
    if view.cursor_line.strip() and view.screen.cursor_visible:
        return _doubt(message, f"{name} shows an unknown prompt, or a half-typed line")
    return _doubt(message, f"{name} shows no prompt, so its program may take the text as keys")


def _for_its_shape(message: Message, view: View, name: str) -> Verdict | None:
    """Long lines, line breaks and tabs mean something else to some readers."""
    modes, has_lines = view.modes, "\n" in message.text
    if modes.cooked and max(map(len, message.text.encode().split(b"\n"))) > LONGEST_COOKED_LINE:
        return Verdict("failed", f"{name} would cut off a line after {LONGEST_COOKED_LINE} bytes")
    # A program that was there before the engine has not said whether it brackets pastes. Today's shells do.
    is_unknown = modes.bracketed_paste is None and not (at_own_prompt(view) or at_shell_prompt(view.screen))
    if not (modes.cooked or modes.bracketed_paste is False or is_unknown):
        return None
    if modes.user_in_line is not None and not modes.job:
        return None  # the program was wrapped in order to get such texts, and no shell is behind it
    # With no prompt, it reads a stream, to which a line break is only a line break.
    if has_lines and view.before_cursor.strip():
        return _doubt(message, f"{name} shows no bracketed paste, and may run each line by itself")
    if has_lines and may_leave_lines(view):
        return _doubt(message, f"the shell in {name} would run any line that the program does not read")
    if "\t" in message.text and not modes.cooked:
        return _doubt(message, f"{name} shows no bracketed paste, and may take a tab as a key")
    return None
