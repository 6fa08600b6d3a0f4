"""Why a message may not be typed now: its keys could go somewhere else, or do something else."""

from collections.abc import Iterable

from agentwire_tui.agents.profile import Profile
from agentwire_tui.agents.shell import at_shell_prompt
from agentwire_tui.delivery.jobs import is_another_script, may_leave_lines, own_program, shell_is_behind
from agentwire_tui.delivery.message import Message, Verdict
from agentwire_tui.delivery.modes import LONGEST_COOKED_LINE
from agentwire_tui.delivery.prompts import asking_line, input_state, is_busy
from agentwire_tui.delivery.view import View, legible

BEHIND = Verdict("queued", "waits for the messages before it")
_ASKS = {
    "question": "is asking a question",
    "permission": "is asking for permission",
    "plan": "is asking about a plan",
    "trust": "is asking whether to trust its folder",
}


def address(message: Message, view: View) -> None:
    """Tie the message to what runs in the terminal now."""
    message.agent = view.reading.agent
    message.program = None if message.agent else own_program(view)
    message.job = view.modes.group if message.program else None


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
    if has_left(message, view):
        gone = message.agent or message.program
        return Verdict("held", f"{gone} has gone from {name}: it has exited or is suspended", passable=True)
    if message.is_reply and not _still_asks(message, view):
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
    if view.screen.dead or has_left(message, view):
        gone = message.agent or message.program or "the program"
        return Verdict("unconfirmed", f"{gone} has gone from {name} while the text was being typed")
    if dialog := view.reading.dialog:
        return Verdict("held", f"typed, but not submitted: {name} {_ASKS[dialog.kind]}")
    if view.screen.in_mode:
        return Verdict("held", f"typed, but not submitted: {name} is in copy mode")
    if view.marker and not view.box_holds(message.text, message.marker):
        return Verdict("held", f"typed, but not submitted: {name} shows a folded paste, which may be yours")
    return None


def has_left(message: Message, view: View) -> bool:
    if message.agent:
        # Its input box may still show while a shell starts, but no agent leaves line editing to the driver.
        return view.reading.agent != message.agent or view.modes.cooked
    if message.program is None or view.reading.agent:
        return False
    if is_another_script(message.job, view):
        return True
    return view.screen.command != message.program and (
        view.screen.command != "" or at_shell_prompt(view.screen)
    )


def is_left_over(message: Message, view: View) -> bool:
    """Whether an earlier try left the text waiting for its Enter."""
    if message.stage != "doubtful":
        return False
    if view.reading.profile:
        return view.box_holds(message.text, message.marker)
    return legible(view.before_cursor).endswith(legible(message.text) or "\n")


def _still_asks(message: Message, view: View) -> bool:
    if message.dialog is not None:
        return view.reading.dialog is not None and view.reading.dialog.id == message.dialog
    # Only the question counts: the bare prompt under it may be printed later.
    now, then = (line.partition("\n") for line in (asking_line(view), message.line or ""))
    return view.reading.profile is None and (legible(now[0]), now[1]) == (legible(then[0]), then[1])


def _doubt(message: Message, reason: str) -> Verdict | None:
    return None if message.forced else Verdict("held", reason, forceable=True)


def _in_agent(message: Message, view: View, profile: Profile, name: str) -> Verdict | None:
    reading = view.reading
    if not message.text.strip():
        return Verdict("failed", f"{name} asks nothing, so Enter alone would do nothing")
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


def _busy_reason(message: Message, view: View, name: str) -> str:
    reason = f"{name} is busy with {view.screen.command or 'a command'}"
    if message.program is None and shell_is_behind(view):
        return f"{reason}; unless that reads it, the shell will get it afterwards"
    return reason


def _in_program(message: Message, view: View, name: str) -> Verdict | None:
    state, modes = "ready" if is_left_over(message, view) else input_state(view), view.modes
    if state == "password":
        return Verdict("held", f"{name} is asking for a password")
    waits = state == "busy" or (state != "question" and is_busy(view))
    if waits and message.when == "idle" and not message.forced:
        return Verdict("queued", _busy_reason(message, view, name), True, True)
    if state == "draft":
        # Only at a shell's prompt is it certain where the prompt ends.
        reason = f"{name} has a draft: a half-typed line"
        return Verdict("held", reason) if at_shell_prompt(view.screen) else _doubt(message, reason)
    if modes.cooked and max(map(len, message.text.encode().split(b"\n"))) > LONGEST_COOKED_LINE:
        return Verdict("failed", f"{name} would cut off a line after {LONGEST_COOKED_LINE} bytes")
    if view.screen.alternate:
        return _doubt(message, f"{name} shows an unknown full-screen program")
    if state == "question":
        return _doubt(message, f"{name} is asking a question")
    if state == "continued":
        return _doubt(message, f"{name} has a draft: an unfinished command")
    if state == "unclear":
        return _doubt(message, f"{name} shows an unknown prompt, or a half-typed line")
    takes_keys_one_by_one = modes.cooked or modes.bracketed_paste is False
    # With no prompt, it reads a stream, to which a line break is only a line break.
    if takes_keys_one_by_one and "\n" in message.text and view.before_cursor.strip():
        return _doubt(message, f"{name} has no bracketed paste, and would run each line by itself")
    if takes_keys_one_by_one and "\n" in message.text and may_leave_lines(view):
        return _doubt(message, f"the shell in {name} would run any line that the program does not read")
    if takes_keys_one_by_one and "\t" in message.text and not modes.cooked:
        return _doubt(message, f"{name} has no bracketed paste, and would take a tab as a key")
    return None
