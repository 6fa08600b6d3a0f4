"""What all waits have in common: a pane, and a verdict that is asked for again and again."""

from typing import NamedTuple

from agentwire_tui.delivery.programs import SHELLS
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.protocol.scripting import WaitStatus
from agentwire_tui.text.controls import one_line
from agentwire_tui.text.redact.lines import redact

_LONGEST_QUESTION = 120


class Verdict(NamedTuple):
    """How a wait stands. The fields are those of the `wait` event."""

    status: WaitStatus
    reason: str = ""
    text: str = ""


class Wait:
    """One client's wait for one pane."""

    def __init__(self, pane: WatchedPane) -> None:
        self.pane = pane

    @property
    def name(self) -> str:
        return self.pane.listed.mention

    @property
    def state(self) -> str:
        return self.pane.event["state"] if self.pane.event else "unknown"

    async def check(self) -> Verdict:
        raise NotImplementedError

    def close(self) -> None:
        """Undoes what the wait has set up."""

    def how_it_ended(self) -> str | None:
        """Says that the pane has closed or died, if it has."""
        endings = {"gone": f"{self.name} has closed", "dead": f"the program in {self.name} has exited"}
        return endings.get(self.state)

    def how_agent_left(self, agent: str | None) -> str | None:
        """Says that this agent has exited, if it has. An editor that it has opened is no sign of that."""
        pane = self.pane
        has_left = not pane.status.agent and (pane.screen_state.exited or pane.listed.command in SHELLS)
        return f"{agent} has exited in {self.name}" if agent and has_left else None

    def what_it_does(self) -> str:
        """Says what the pane is doing, with the question if it asks one."""
        if prompt := self.pane.prompt.event:
            asked = prompt["command"] or prompt["question"]
            return f"{self.name} has opened a prompt: {one_line(redact(asked), _LONGEST_QUESTION)}"
        if self.pane.event and self.pane.event["may_need_you"]:
            return f"{self.name} may need you: it shows what seems to be a dialog"
        if self.state == "unknown":
            return f"{self.name} shows a screen that is not known"
        return f"{self.name} is {self.state}"
