"""Says in words why a pane has its agent, its state and its holds."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from agentwire_tui.agents.dialog import Dialog
from agentwire_tui.agents.explain.citing import quoted
from agentwire_tui.agents.explain.reasons import Explanation, explain_screen
from agentwire_tui.agents.shell_prompt import at_shell_prompt
from agentwire_tui.engine.active_config import ActiveConfig
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.engine.panes.targets import described
from agentwire_tui.protocol.events import Delivery
from agentwire_tui.protocol.panes import Reason

_WATCHING = {
    "tap": "through a pipe, so every frame is seen",
    "capture": "by captures, as the pane has no pipe of ours; brief text may be missed",
    "nested": "through a pipe, but a tmux or the like runs in it; lines of a burst may be missed",
    "ignored": "not at all, as tui.ignore names its program",
}


def explain_pane(pane: WatchedPane, messages: Iterable[Delivery], config: ActiveConfig) -> list[Reason]:
    """Returns the reasons. `messages` are the unfinished ones in its queue."""
    event = pane.event
    assert event is not None
    holds = [f"{one['id']} is {one['status']}: {one['reason'] or 'it is next'}" for one in messages]
    why = _explain_screen(pane, config)
    watched = "not at all" if pane.screen_reader.is_left_out else _WATCHING[event["watching"]]
    reasons = [
        ("pane", f"{described(pane)}, watched {watched}"),
        ("agent", why.agent),
        *(("evidence", text) for text in why.agent_evidence),
        ("state", f"{event['state']}: {_why_state(pane, event['state'])}"),
        *(("evidence", text) for text in why.state_evidence),
    ]
    if dialog := pane.prompt.dialog:
        reasons.append(("prompt", f"{dialog.kind}: {quoted(dialog.question)}"))
        reasons += [("evidence", text) for text in _prompt_evidence(pane, dialog) or why.dialog_evidence]
    if why.closest:
        reasons.append(("closest", f"the profile of {why.closest}"))
        reasons += [("failed", failure.text) for failure in why.failures]
    reasons += [("profile", problem) for problem in config.profile_problems]
    reasons += [("queue", text) for text in holds or ["no message waits"]]
    reasons += [("next", text) for text in _advice(pane, why, config.config.profiles_folder)]
    return [Reason(subject=subject, text=text) for subject, text in reasons]


def _explain_screen(pane: WatchedPane, config: ActiveConfig) -> Explanation:
    reader, program = pane.reader, pane.reader.program
    if pane.screen_state.ignored or pane.listed.dead:
        return Explanation("none: its screen is not read")
    # In the stream lane, the last frame is older than the output.
    screen = reader.mirror.screen(command=program.command) if reader.is_streaming else reader.frame.screen
    if at_shell_prompt(screen) and not pane.screen_state.agent:
        return Explanation("none: it shows a shell's prompt")
    return explain_screen(config.profiles, screen, pane.screen_state, program.script)


def _prompt_evidence(pane: WatchedPane, dialog: Dialog) -> list[str]:
    """Returns what found a prompt that the screen alone does not give."""
    if trigger := pane.screen_reader.trigger_that_found(dialog):
        return [f"the pattern of the trigger {trigger.name} matches: {trigger.pattern}"]
    if pane.program_prompt.prompt and not pane.status.shows_dialog:
        return ["the general reader finds a question at the cursor, and the program waits for input"]
    return []


def _advice(pane: WatchedPane, why: Explanation, folder: Path) -> Iterator[str]:
    """Yields what the user can do about a screen that no profile reads."""
    agent, record = pane.screen_state.agent, f"`agentwire-tui record {pane.id} FILE` saves this screen"
    if agent and why.closest:
        act = "answer it" if pane.prompt.dialog else "if this is a passing menu, close it"
        yield f"{act}; to have the profile read it, give the failed key in {folder / agent}.yaml"
        yield f"{record}, for `check` or a bug report"
    elif not agent and (why.closest or why.state_evidence or pane.reader.frame.screen.alternate):
        if why.closest:
            yield f"if this is {why.closest}, give the failed key in {folder / why.closest}.yaml"
        yield f"if this is {'another' if why.closest else 'an'} agent, write a profile in {folder}"
        yield f"{record}, to test a profile with `check`"


def _why_state(pane: WatchedPane, state: str) -> str:
    screen_state, facts = pane.screen_state, pane.session_facts
    if state == "dead":
        return "its program has exited"
    if dialog := pane.status.dialog:
        return f"it shows a {dialog.kind} dialog"
    if pane.program_prompt.prompt and pane.status.live:
        return "it shows a dialog that no profile describes"
    if asked := pane.program_prompt.prompt:
        return f"its program waits for input at a {asked.dialog.kind} prompt"
    if pane.status.live:
        return "it shows a dialog, but its program reads no keys, or tui.program_prompts is off"
    if state == "unknown" and pane.status.may_need_you:
        return "it may need you, as something seems to ask that cannot be read well enough to answer it"
    if not screen_state.is_agent:
        return "it has printed just now" if state == "working" else "it prints nothing"
    if state == "unknown":
        shown = "a subagent" if screen_state.subagent else "neither its input box nor a known dialog"
        return f"it shows {shown}"
    if state == "working":
        by_file = facts.is_working and screen_state.state == "idle"
        return "its session file says that a turn is under way" if by_file else "it shows a sign of work"
    return f"it {facts.limit_in_words}" if facts.limited else "it shows its input box, and no sign of work"
