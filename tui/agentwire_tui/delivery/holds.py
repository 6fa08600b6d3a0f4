"""Decides whether a message may be pasted or submitted now, for the engine and for `wrap` alike.

A key needs positive evidence that its addressee will get it. Anything less is an obstacle.
"""

from collections.abc import Iterable

from agentwire_tui.agents.general.box import GeneralBox
from agentwire_tui.agents.general.unnamed import may_be_asking
from agentwire_tui.agents.profile import Profile
from agentwire_tui.agents.shell_prompt import at_shell_prompt
from agentwire_tui.delivery import addressee
from agentwire_tui.delivery.agent_keys import submit_keys
from agentwire_tui.delivery.closing_question import closing_question
from agentwire_tui.delivery.message import DeliveryVerdict, Message
from agentwire_tui.delivery.modes import LONGEST_COOKED_LINE
from agentwire_tui.delivery.program_input import (
    InputState,
    asking_line,
    asks_for_secret,
    at_local_shell_prompt,
    input_state,
    is_busy,
    last_prompt,
    shell_may_get_later_lines,
)
from agentwire_tui.delivery.screen_check import NotTyped
from agentwire_tui.delivery.snapshot import TerminalSnapshot, comparable
from agentwire_tui.delivery.typed_line import line_holds

_WAITS_FOR_EARLIER = DeliveryVerdict("queued", "waits for the messages before it")
_DIALOG_REASONS = {
    "question": "is asking a question",
    "permission": "is asking for permission",
    "plan": "is asking about a plan",
    "trust": "is asking whether to trust its folder",
    "confirm": "is asking a question",
    "menu": "is asking a question",
}


def choose_next(
    messages: Iterable[Message], snapshot: TerminalSnapshot, name: str
) -> tuple[Message | None, dict[Message, DeliveryVerdict]]:
    """Returns the message to deliver now, if any, and why each of the others waits or has failed."""
    chosen, blocked = None, False
    verdicts: dict[Message, DeliveryVerdict] = {}
    for message in messages:
        if chosen or (blocked and not (message.is_reply or is_left_from_earlier_try(message, snapshot))):
            verdicts[message] = _WAITS_FOR_EARLIER
        elif verdict := why_not_deliver(message, snapshot, name):
            verdicts[message] = verdict
            blocked |= not verdict.passable and verdict.status != "failed"
        else:
            chosen = message
    return chosen, verdicts


def why_not_deliver(message: Message, snapshot: TerminalSnapshot, name: str) -> DeliveryVerdict | None:
    """Returns why the message cannot be typed now, or None. `name` is what the user calls the terminal."""
    if message.typed:
        return why_not_submit(message, snapshot, name)
    if snapshot.screen.dead:
        return DeliveryVerdict("failed", f"the program in {name} has gone")
    if verdict := _check_addressee(message, snapshot, name):
        return verdict
    if (message.is_reply or message.closing_question) and not _still_asks(message, snapshot):
        return DeliveryVerdict("failed", "the prompt that the trigger matched has gone; nothing was sent")
    if snapshot.screen.in_mode:
        return DeliveryVerdict("held", f"{name} is in copy mode")
    if message.is_reply and (snapshot.screen_state.live or snapshot.screen_state.may_need_you):
        return DeliveryVerdict("failed", f"{name} shows a dialog that no profile knows, which is left to you")
    if message.is_reply:
        # Until the program reads, a question on the line above may be one that has been answered.
        is_early = "\n" in (message.line or "") and is_busy(snapshot)
        return (
            DeliveryVerdict("queued", f"{name} is not waiting for input yet", passable=True)
            if is_early
            else None
        )
    if dialog := snapshot.screen_state.dialog:
        return DeliveryVerdict("held", f"{name} {_DIALOG_REASONS[dialog.kind]}")
    if snapshot.screen_state.may_need_you:
        return _hold_unless_forced(message, f"{name} may need you: it shows what seems to be a dialog")
    profile = snapshot.screen_state.profile_or_general
    return (
        _check_agent(message, snapshot, profile, name) if profile else _check_program(message, snapshot, name)
    )


def why_not_submit(message: Message, snapshot: TerminalSnapshot, name: str) -> DeliveryVerdict | None:
    """Returns why Enter may not be pressed for a message whose text has been pasted, or None."""
    if snapshot.screen.dead or has_lost_addressee(message, snapshot):
        gone = message.agent or message.program or "the program"
        return DeliveryVerdict("unconfirmed", f"{gone} has gone from {name} while the text was being typed")
    if dialog := snapshot.screen_state.dialog:
        return DeliveryVerdict("held", f"typed, but not submitted: {name} {_DIALOG_REASONS[dialog.kind]}")
    if snapshot.screen_state.may_need_you and not message.forced:
        return DeliveryVerdict("held", f"typed, but not submitted: {name} shows what seems to be a dialog")
    if snapshot.screen.in_mode:
        return DeliveryVerdict("held", f"typed, but not submitted: {name} is in copy mode")
    if snapshot.screen_state.subagent:
        return DeliveryVerdict("held", f"typed, but not submitted: {name} shows a subagent")
    if _has_lost_its_box(snapshot):
        return DeliveryVerdict("held", f"typed, but not submitted: {name} shows what may be a dialog")
    if snapshot.marker and not snapshot.box_holds(message.text, message.marker):
        return DeliveryVerdict(
            "held", f"typed, but not submitted: {name} shows a collapsed paste, which may be yours"
        )
    return None


def _has_lost_its_box(snapshot: TerminalSnapshot) -> bool:
    """Whether something covers a general input box, or has taken its caret."""
    screen_state, box = snapshot.screen_state, snapshot.screen_state.box
    if isinstance(box, GeneralBox):
        return screen_state.state == "unknown" or not box.has_keys
    return screen_state.unnamed and screen_state.may_need_you


def why_not_press_enter(last: Message | None, snapshot: TerminalSnapshot, name: str) -> str | None:
    """Returns why an Enter on request may not be pressed.

    It may submit the `last` message, or an empty line.
    """
    screen_state, state = snapshot.screen_state, input_state(snapshot)
    if screen_state.state in ("blocked", "unknown") or (
        not screen_state.is_agent and state in ("question", "password")
    ):
        return f"{name} shows a dialog, or what may be one"
    if screen_state.is_agent:
        if last and snapshot.box_holds(last.text, last.marker):
            verdict = why_not_submit(last, snapshot, name)
            return verdict.reason if verdict else None
        if screen_state.draft:
            return f"{name} has a draft of the user's"
        return f"no message waits for Enter in {name}, so it could submit a suggestion"
    if last and line_holds(last.text, last.line_start, snapshot) and not snapshot.modes.user_in_line:
        verdict = why_not_submit(last, snapshot, name)
    else:
        verdict = _check_program(Message(""), snapshot, name)
    return verdict.reason if verdict else None


def has_lost_addressee(message: Message, snapshot: TerminalSnapshot) -> bool:
    """Whether text that has been pasted now waits for another reader than the one it is for."""
    if message.question is not None and message.job is not None and at_local_shell_prompt(snapshot):
        # The shell's own `read` has ended. A `read` that edits its line looks the same, but for the prompt.
        return at_shell_prompt(snapshot.screen) or addressee.has_left(message, snapshot)
    return addressee.has_left(message, snapshot) or addressee.shell_is_replaced(message, snapshot)


def _check_addressee(message: Message, snapshot: TerminalSnapshot, name: str) -> DeliveryVerdict | None:
    """Returns why the addressee would not get the text."""
    has_left = addressee.has_left(message, snapshot)
    if addressee.question_has_gone(message, snapshot):
        return DeliveryVerdict("failed", f"the question in {name} that it was for has gone; nothing was sent")
    if has_left and message.is_reply and not message.agent:
        return DeliveryVerdict("failed", "the prompt that the trigger matched has gone; nothing was sent")
    if has_left and addressee.is_starting(message, snapshot):
        return DeliveryVerdict("held", f"{message.agent} has not shown its input box yet")
    if has_left and addressee.is_off_its_prompt(message, snapshot):
        return DeliveryVerdict("queued", f"{name} is working", passable=True)
    if has_left:
        gone = message.agent or message.program
        return DeliveryVerdict(
            "held", f"{gone} has gone from {name}: it has exited or is suspended", passable=True
        )
    if addressee.shell_is_replaced(message, snapshot) and not message.is_reply:
        reader = snapshot.screen_state.agent or snapshot.command
        return DeliveryVerdict(
            "failed", f"it was for the shell in {name}, where {reader} is running now; nothing was sent"
        )
    return None


def is_left_from_earlier_try(message: Message, snapshot: TerminalSnapshot) -> bool:
    """Whether an earlier try left the text waiting for its Enter."""
    if message.stage != "doubtful":
        return False
    if snapshot.screen_state.is_agent:
        return snapshot.box_holds(message.text, message.marker)
    return bool(comparable(message.text)) and line_holds(message.text, message.line_start, snapshot)


def _still_asks(message: Message, snapshot: TerminalSnapshot) -> bool:
    if message.dialog is not None:
        return snapshot.screen_state.dialog is not None and snapshot.screen_state.dialog.id == message.dialog
    if message.closing_question:
        is_same = comparable(closing_question(snapshot) or "") == comparable(message.closing_question)
        # An unknown screen tells nothing yet, and holds the message unless that is forced.
        return is_same or (snapshot.screen_state.state == "unknown" and not message.forced)
    # Only the question counts: the bare prompt under it may be printed later.
    now, then = (line.partition("\n") for line in (asking_line(snapshot), message.line or ""))
    return snapshot.screen_state.profile is None and (comparable(now[0]), now[1]) == (
        comparable(then[0]),
        then[1],
    )


def _hold_unless_forced(message: Message, reason: str) -> DeliveryVerdict | None:
    return None if message.forced else DeliveryVerdict("held", reason, forceable=True)


def _check_agent(
    message: Message, snapshot: TerminalSnapshot, profile: Profile, name: str
) -> DeliveryVerdict | None:
    screen_state = snapshot.screen_state
    if not message.text.strip():
        return DeliveryVerdict("failed", f"{name} asks nothing, so Enter alone would do nothing")
    if screen_state.subagent:
        return DeliveryVerdict(
            "held", f"{name} shows a subagent or their list; go back to its main conversation"
        )
    if screen_state.state == "unknown":
        return _hold_unless_forced(message, f"{name} shows an unknown screen, which may be a dialog")
    if screen_state.draft and not is_left_from_earlier_try(message, snapshot):
        return DeliveryVerdict("held", f"{name} has a draft in its input box")
    if (
        (box := screen_state.box)
        and not screen_state.draft
        and (
            profile.sending.shell_mode.search(snapshot.screen.rows[box.row])
            or profile.sending.shell_footer.search(box.footer)
        )
    ):
        return DeliveryVerdict("held", f"{name} is in shell mode, and would run the text")
    if profile.sending.command.search(message.text) and not (
        message.forced or message.is_wanted_slash_command
    ):
        return _hold_unless_forced(message, f"{name} would run this as a command, not read it")
    # What is typed ahead of a line editor's prompt would answer the next question instead.
    may_steer = message.when == "interrupt" or (message.when == "now" and screen_state.box is not None)
    if screen_state.state == "working" and not may_steer:
        return DeliveryVerdict("queued", f"{name} is working", passable=True)
    if isinstance(box := screen_state.box, GeneralBox):
        if not box.has_keys or may_be_asking(snapshot.screen, box):
            doubt = "shows what may be a dialog" if box.has_keys else "has no cursor in its input box"
            return _hold_unless_forced(message, f"{name} {doubt}")
        if snapshot.modes.cooked:
            return DeliveryVerdict("held", f"{name} shows an input box, but its program reads no keys")
    try:
        submit_keys(snapshot, screen_state.state == "working" and message.when != "interrupt")
    except NotTyped as error:
        return DeliveryVerdict("held", f"in {name}, {error}")
    return None


def _check_program(message: Message, snapshot: TerminalSnapshot, name: str) -> DeliveryVerdict | None:
    state: InputState = "ready" if is_left_from_earlier_try(message, snapshot) else input_state(snapshot)
    if state in ("password", "question"):
        return _check_question(message, snapshot, state, name)
    if state == "busy" or is_busy(snapshot):
        if not (message.forced or snapshot.modes.says_ready):
            shell = "; the shell will get it afterwards" if message.shell else ""
            return DeliveryVerdict(
                "queued", f"{name} is busy with {snapshot.command or 'a command'}{shell}", True, True
            )
    elif message.shell and not addressee.is_at_its_shell(message, snapshot):
        return DeliveryVerdict(
            "held", f"it is for the shell, and {snapshot.command} is running in {name}", passable=True
        )
    return (
        _check_exited_agent(message, snapshot, name)
        or _check_input_line(message, snapshot, state, name)
        or _check_text_shape(message, snapshot, name)
    )


def _check_question(
    message: Message, snapshot: TerminalSnapshot, state: InputState, name: str
) -> DeliveryVerdict | None:
    """Holds a message while the program asks something.

    Only a text that was queued for this very question can be forced into it.
    """
    asked = asking_line(snapshot)
    if state == "question":
        reason, may_force = f"{name} is asking a question", True
    elif snapshot.cursor_line or asks_for_secret(asked):
        reason, may_force = f"{name} is asking for a password", False
    else:
        reason, may_force = f"{name} hides what is typed, so it may be asking for a password", True
    if may_force and message.question is not None:
        return _hold_unless_forced(message, reason) or _check_text_shape(message, snapshot, name)
    # A later text for the question need not wait for this one.
    return DeliveryVerdict("held", reason, passable=message.question is None)


def _check_exited_agent(message: Message, snapshot: TerminalSnapshot, name: str) -> DeliveryVerdict | None:
    agent = snapshot.screen_state.exited
    if not (agent and (message.shell or (last_prompt(snapshot) or "").startswith("shell"))):
        return None
    reason = f"{agent} has exited in {name}, and its shell would run the text"
    if message.is_automatic:
        return DeliveryVerdict("failed", reason)
    return _hold_unless_forced(message, f"{reason}; it waits until you have used that shell")


def _check_input_line(
    message: Message, snapshot: TerminalSnapshot, state: InputState, name: str
) -> DeliveryVerdict | None:
    modes = snapshot.modes
    if state == "draft" or modes.user_in_line:
        # Only at a shell's prompt is it certain where the prompt ends.
        reason = f"{name} has a draft: a half-typed line"
        return (
            DeliveryVerdict("held", reason)
            if at_shell_prompt(snapshot.screen)
            else _hold_unless_forced(message, reason)
        )
    says_it_is_ready = modes.says_ready or modes.shows_own_prompt
    if snapshot.screen.alternate and not says_it_is_ready:
        return _hold_unless_forced(message, f"{name} shows an unknown full-screen program")
    if state == "continued":
        return _hold_unless_forced(message, f"{name} has a draft: an unfinished command")
    # A wrapper knows that the user has typed none of the line, so a program that reads it has printed it.
    is_a_prompt = modes.user_in_line is False and modes.cooked and modes.reading
    has_our_text = bool(modes.last_paste) and snapshot.cursor_follows(modes.last_paste)
    if state != "unclear" or ((says_it_is_ready or is_a_prompt) and not has_our_text):
        return None
    if snapshot.cursor_line.strip() and snapshot.screen.cursor_visible:
        return _hold_unless_forced(message, f"{name} shows an unknown prompt, or a half-typed line")
    return _hold_unless_forced(
        message, f"{name} shows no prompt, so its program may take each letter as a command"
    )


def _check_text_shape(message: Message, snapshot: TerminalSnapshot, name: str) -> DeliveryVerdict | None:
    """Refuses or holds long lines, line breaks and tabs that the program would misread."""
    modes, has_lines = snapshot.modes, "\n" in message.text
    if modes.cooked and max(map(len, message.text.encode().split(b"\n"))) > LONGEST_COOKED_LINE:
        return DeliveryVerdict("failed", f"{name} would cut off a line after {LONGEST_COOKED_LINE} bytes")
    # A program that was there before the engine has not said whether it brackets pastes. Today's shells do.
    is_unknown = modes.bracketed_paste is None and not (
        at_local_shell_prompt(snapshot) or at_shell_prompt(snapshot.screen)
    )
    if not (modes.cooked or modes.bracketed_paste is False or is_unknown):
        return None
    if modes.user_in_line is not None and not modes.job:
        return None  # the program was wrapped in order to get such texts, and no shell is behind it
    # With no prompt, it reads a stream, to which a line break is only a line break.
    if has_lines and snapshot.before_cursor.strip():
        return _hold_unless_forced(message, f"{name} may run each line of the text by itself")
    if has_lines and shell_may_get_later_lines(snapshot):
        return _hold_unless_forced(
            message, f"the shell in {name} would run any line that the program does not read"
        )
    if "\t" in message.text and not modes.cooked:
        return _hold_unless_forced(message, f"{name} may take a tab in the text as the Tab key")
    return None
