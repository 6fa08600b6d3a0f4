"""Says in words why a pane has its agent, its state and its holds."""

from collections.abc import Iterable

from agentwire_tui.agents.screen_state import ScreenState
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.engine.panes.targets import described
from agentwire_tui.protocol.events import Delivery
from agentwire_tui.protocol.panes import Reason

_WATCHING = {
    "tap": "through a pipe, so every frame is seen",
    "capture": "by captures, as the pane has no pipe of ours; brief text may be missed",
    "ignored": "not at all, as tui.ignore names its program",
}


def explain_pane(pane: WatchedPane, messages: Iterable[Delivery]) -> list[Reason]:
    """Returns the reasons. `messages` are the unfinished ones in its queue."""
    event, screen_state = pane.event, pane.screen_state
    assert event is not None
    holds = [f"{one['id']} is {one['status']}: {one['reason'] or 'it is next'}" for one in messages]
    return [
        Reason(subject="pane", text=f"{described(pane)}, watched {_WATCHING[event['watching']]}"),
        Reason(subject="agent", text=_why_agent(screen_state, event["command"])),
        Reason(subject="state", text=f"{event['state']}: {_why_state(pane, event['state'])}"),
        *(Reason(subject="queue", text=text) for text in holds or ["no message waits"]),
    ]


def _why_agent(screen_state: ScreenState, command: str) -> str:
    if screen_state.agent is None:
        return f"none: the screen of {command} fits no profile"
    if screen_state.box or screen_state.dialog:
        part = "input box" if screen_state.box else "dialog"
        return f"{screen_state.agent}: the screen shows the {part} of that profile"
    return f"{screen_state.agent}: by its command, title or banner, or by an earlier screen"


def _why_state(pane: WatchedPane, state: str) -> str:
    screen_state, facts = pane.screen_state, pane.session_facts
    if state == "dead":
        return "its program has exited"
    if dialog := pane.status.dialog:
        return f"it shows a {dialog.kind} dialog"
    if asked := pane.program_prompt.prompt:
        return f"its program waits for input at a {asked.dialog.kind} prompt"
    if screen_state.agent is None:
        return "it has printed just now" if state == "working" else "it prints nothing"
    if state == "unknown":
        shown = "a subagent" if screen_state.subagent else "neither its input box nor a known dialog"
        return f"it shows {shown}"
    if state == "working":
        by_file = facts.is_working and screen_state.state == "idle"
        return "its session file says that a turn is under way" if by_file else "it shows a sign of work"
    return f"it {facts.limit_in_words}" if facts.limited else "it shows its input box, and no sign of work"
