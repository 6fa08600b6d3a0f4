"""The `broadcast` action: sends an event to the engine's clients, and so to the portal's."""

import json
import time
from dataclasses import dataclass

from agentwire_tui.actions.action import LONGEST_TEXT, Action, ActionHost, PreviewRows, Step
from agentwire_tui.actions.keys import DEFAULT_TEXT_HELP, action_key
from agentwire_tui.protocol.automation import Broadcast
from agentwire_tui.triggers.model import Match
from agentwire_tui.triggers.templates import MatchOrigin, render


@dataclass(frozen=True, kw_only=True)
class BroadcastAction(Action):
    kind = "broadcast"
    acts_outside = True
    label = "Broadcast"
    help = "Sends a message to the room's WebSocket clients, and to watch."
    trial_text = "sent"

    type: str = action_key(
        "custom",
        "Type",
        "The message's type.",
        read=lambda reader, node: reader.text_or(node, "type", "custom"),
    )
    data: str | None = action_key(
        None,
        "Data",
        f"What to send; {DEFAULT_TEXT_HELP}",
        template=True,
        read=lambda reader, node: reader.text_or(node, "data", None),
    )

    def prepare(self, match: Match, origin: MatchOrigin) -> Step:
        return Step(self, match, origin, render(self.data, match, origin)[:LONGEST_TEXT])

    def preview(self, step: Step) -> PreviewRows:
        return [("sends", json.dumps({"type": self.type, "data": step.text}, ensure_ascii=False))]

    def run(self, step: Step, host: ActionHost) -> None:
        host.emit(
            Broadcast(
                type="broadcast",
                time=time.time(),
                pane=step.origin.pane,
                session=step.origin.session,
                trigger=step.match.trigger.name,
                kind=self.type,
                data=step.text,
            )
        )
