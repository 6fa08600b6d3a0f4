"""Decides whom a message is for: one run of an agent, one question, one program or one shell.

That is fixed when the message is queued. Nothing that takes the addressee's place gets the text.
"""

from collections.abc import Sequence

from agentwire_tui.agents.profile import Profile
from agentwire_tui.agents.shell_prompt import at_shell_prompt
from agentwire_tui.delivery.message import Message
from agentwire_tui.delivery.program_input import (
    at_local_shell_prompt,
    input_state,
    last_prompt,
    program_reads_input,
    question_in,
    shell_is_in_foreground,
)
from agentwire_tui.delivery.programs import (
    SHELLS,
    looks_like_command,
    starts_conversation,
    without_interpreter,
)
from agentwire_tui.delivery.snapshot import TerminalSnapshot
from agentwire_tui.triggers.answers import is_bare_answer

_INPUT_BOX = "box"  # the `prompt` of an agent with no profile
_AT_A_PROMPT = ("ready", "draft", "continued")


def set_addressee(message: Message, snapshot: TerminalSnapshot, profiles: Sequence[Profile] = ()) -> None:
    """Ties the message to what has the terminal now. `profiles` name an agent that is still starting."""
    message.agent, message.job = snapshot.screen_state.agent, _job_of(snapshot)
    message.program = message.prompt = message.question = message.question_row = None
    message.shell = False
    if message.agent:
        return
    if snapshot.screen_state.unnamed:
        message.program, message.prompt = snapshot.command, _INPUT_BOX
    elif question := question_in(snapshot):
        message.program = snapshot.command
        message.question, message.question_row = question.id, question.row
        message.secret |= question.is_secret
    elif agent := _starting_agent(snapshot, profiles):
        message.agent = agent
    else:
        _address_to_reader(message, snapshot)


def _address_to_reader(message: Message, snapshot: TerminalSnapshot) -> None:
    """Ties the message to the shell or program itself, whatever that asks at the moment."""
    modes = snapshot.modes
    message.job = modes.group
    if at_local_shell_prompt(snapshot):
        message.shell = True
    elif program_reads_input(snapshot):
        message.program, message.prompt = snapshot.command, None if modes.cooked else last_prompt(snapshot)
    elif shell_is_in_foreground(snapshot):
        message.shell = True
    elif modes.job:
        message.shell, message.job = True, modes.parent
    # Otherwise it is the pane's first process, which has yet to show what it is.


def update_addressee(message: Message, snapshot: TerminalSnapshot) -> None:
    """Notes what a look tells of the addressee. Call it before each decision on a waiting message."""
    has_its_job = is_same_job(message, snapshot)
    if not (message.agent or message.program or message.shell or message.is_reply):
        _fill_in_addressee(message, snapshot)
    elif _is_early_answer(message, snapshot):
        set_addressee(message, snapshot)
        message.forced = False
    elif message.program and snapshot.screen_state.agent and has_its_job:
        if message.question is None and message.prompt in (None, "screen", _INPUT_BOX):
            message.agent = snapshot.screen_state.agent  # it had not been recognised yet
    elif _has_drawn_its_box(message, snapshot):
        message.prompt = _INPUT_BOX
    elif has_left(message, snapshot):
        # A suspended program would have lost the terminal to another job. So this one has ended, and
        # what comes next in this job, as behind `ssh`, is another run.
        message.addressee_ended |= (
            message.job is not None and has_its_job and at_shell_prompt(snapshot.screen)
        )
    elif message.job is None and not message.shell:
        message.job = _job_of(snapshot)


def has_left(message: Message, snapshot: TerminalSnapshot) -> bool:
    """Whether the agent or program that the message is for has lost the terminal."""
    if not (message.agent or message.program):
        return False
    if message.addressee_ended or not is_same_job(message, snapshot):
        return True
    if message.agent:
        # Its input box may still show while a shell starts, but no agent leaves line editing to the driver.
        screen_state = snapshot.screen_state
        is_off_its_prompt = screen_state.state == "working" and screen_state.box is None
        return screen_state.agent != message.agent or (snapshot.modes.cooked and not is_off_its_prompt)
    if message.prompt == _INPUT_BOX:
        return not snapshot.screen_state.unnamed or snapshot.modes.cooked
    if snapshot.screen_state.agent or (snapshot.screen_state.box and not message.is_reply):
        return True
    if message.program not in (snapshot.command, snapshot.screen.command):
        return snapshot.command != "" or at_shell_prompt(snapshot.screen)
    if message.question is not None or message.is_reply:
        return False
    return at_local_shell_prompt(snapshot) or _shows_another_prompt(message, snapshot)


def is_off_its_prompt(message: Message, snapshot: TerminalSnapshot) -> bool:
    """Whether the agent with no profile that the message is for still runs, and only shows no input box.

    One that is built on a line editor draws none during a turn. Behind `ssh`, it may as well have exited.
    """
    is_its_job = None not in (message.job, snapshot.modes.group) and is_same_job(message, snapshot)
    is_running = is_its_job and message.program == snapshot.command and not message.addressee_ended
    return message.prompt == _INPUT_BOX and is_running and not (message.agent or snapshot.modes.relays)


def is_starting(message: Message, snapshot: TerminalSnapshot) -> bool:
    """Whether the agent that the message is for is running, and has not drawn its input box."""
    name = without_interpreter(snapshot.modes.arguments)[:1]
    return name == [message.agent] and is_same_job(message, snapshot) and not message.addressee_ended


def is_for_a_shell(message: Message) -> bool:
    """Whether its addressee is a shell, here or behind `ssh`."""
    return message.shell or (message.prompt or "").startswith("shell")


def is_at_its_shell(message: Message, snapshot: TerminalSnapshot) -> bool:
    """Whether the shell that the message is for would read it now."""
    if snapshot.screen_state.is_agent or not is_same_job(message, snapshot):
        return False
    return at_local_shell_prompt(snapshot) or (
        message.job is not None and not shell_is_in_foreground(snapshot)
    )


def shell_is_replaced(message: Message, snapshot: TerminalSnapshot) -> bool:
    """Whether an agent, a REPL or another shell takes messages in place of the message's shell."""
    if not message.shell or is_at_its_shell(message, snapshot):
        return False
    if snapshot.screen_state.is_agent:
        return True
    is_its_own_read = shell_is_in_foreground(snapshot) and is_same_job(message, snapshot)
    return not is_its_own_read and input_state(snapshot) in _AT_A_PROMPT


def question_has_gone(message: Message, snapshot: TerminalSnapshot) -> bool:
    if message.question is None or message.is_reply:
        return False
    if has_left(message, snapshot):
        return True
    now = question_in(snapshot)
    if message.question_row is None and now is None:
        # A program's own prompt, such as `You: `, comes back after each line.
        return input_state(snapshot) in _AT_A_PROMPT
    return now is None or (now.id, now.row) != (message.question, message.question_row)


def _fill_in_addressee(message: Message, snapshot: TerminalSnapshot) -> None:
    """Sets the addressee of a message from an older store, or for a first process that was still starting."""
    if message.job is None:
        set_addressee(message, snapshot)
        if message.shell and not shell_is_in_foreground(snapshot):
            message.shell, message.program, message.job = False, snapshot.command, snapshot.modes.group
    elif snapshot.screen_state.agent:
        message.agent = snapshot.screen_state.agent
    elif snapshot.screen_state.unnamed and is_same_job(message, snapshot):
        set_addressee(message, snapshot)
    elif is_same_job(message, snapshot) and input_state(snapshot) in _AT_A_PROMPT:
        _address_to_reader(message, snapshot)
    elif not is_same_job(message, snapshot):
        message.shell = True  # it has started a job


def _has_drawn_its_box(message: Message, snapshot: TerminalSnapshot) -> bool:
    """Whether the program that the message is for has turned out to be an agent with no profile."""
    was_unclear = message.prompt in (None, "screen") and message.question is None and not message.is_reply
    is_same = message.program in (snapshot.command, snapshot.screen.command) and is_same_job(
        message, snapshot
    )
    return snapshot.screen_state.unnamed and was_unclear and is_same


def _is_early_answer(message: Message, snapshot: TerminalSnapshot) -> bool:
    """Whether a text that waits for a shell was sent ahead of the question that its command now asks.

    `sudo` and `ssh` take a moment to ask, and the shell would run their password or their `yes` afterwards.
    """
    if not is_for_a_shell(message) or message.typed or message.is_reply or snapshot.screen_state.is_agent:
        return False
    state = input_state(snapshot)
    if state == "password":
        return not looks_like_command(message.text)
    return state == "question" and is_bare_answer(message.text)


def is_same_job(message: Message, snapshot: TerminalSnapshot) -> bool:
    """Whether the message's `job` has the terminal, or that is not known."""
    group = snapshot.modes.group
    return None in (message.job, group) or message.job in (group, *_commands_of_script(snapshot))


def _job_of(snapshot: TerminalSnapshot) -> int | None:
    """Returns the process group that has the terminal, or the process of an agent that a script has started.

    A script's commands all share its group, so the group would not tell one agent from the next.
    """
    commands = _commands_of_script(snapshot)
    return commands[0] if snapshot.screen_state.is_agent and len(commands) == 1 else snapshot.modes.group


def _commands_of_script(snapshot: TerminalSnapshot) -> Sequence[int]:
    """Returns the processes of a script that has the terminal. An interactive shell's children are jobs."""
    is_script = snapshot.modes.controls_jobs is False and snapshot.command in SHELLS
    return snapshot.modes.children if is_script else ()


def _shows_another_prompt(message: Message, snapshot: TerminalSnapshot) -> bool:
    """Whether the prompt is not the one that the message was for.

    Behind `ssh` one process shows many readers, and only their prompts tell them apart.
    """
    if message.prompt is None or snapshot.modes.cooked or input_state(snapshot) not in _AT_A_PROMPT:
        return False
    now = last_prompt(snapshot)
    if message.prompt == "screen":
        return now not in (None, "repl")
    return now not in (None, message.prompt)


def _starting_agent(snapshot: TerminalSnapshot, profiles: Sequence[Profile]) -> str | None:
    name, *arguments = without_interpreter(snapshot.modes.arguments) or [""]
    is_known = any(profile.agent == name for profile in profiles)
    return name if is_known and snapshot.modes.cooked and starts_conversation(arguments) else None
