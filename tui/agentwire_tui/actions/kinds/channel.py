"""The `channel` action: posts a text to a chat."""

from dataclasses import dataclass

from agentwire_tui.actions.action import LONGEST_TEXT, Action, ActionHost, PreviewRows, Step
from agentwire_tui.actions.keys import DEFAULT_TEXT_HELP, action_key
from agentwire_tui.base.chat_services import CHAT_SERVICES
from agentwire_tui.triggers.model import Match
from agentwire_tui.triggers.templates import MatchOrigin, render

_CHANNELS = ("all", *CHAT_SERVICES)


@dataclass(frozen=True, kw_only=True)
class ChannelAction(Action):
    kind = "channel"
    acts_outside = True
    label = "Channel"
    help = "Posts to a chat channel."
    trial_text = "handed to the channel"

    channel: str = action_key(
        "all",
        "Channel",
        "One, or all that are on.",
        type="choice",
        choices=_CHANNELS,
        read=lambda reader, node: reader.choice(node, _CHANNELS),
    )
    template: str | None = action_key(None, "Text", f"What to post; {DEFAULT_TEXT_HELP}", template=True)

    def prepare(self, match: Match, origin: MatchOrigin) -> Step:
        return Step(self, match, origin, render(self.template, match, origin)[:LONGEST_TEXT])

    def preview(self, step: Step) -> PreviewRows:
        return [("posts", step.text), ("to", "every channel" if self.channel == "all" else self.channel)]

    def run(self, step: Step, host: ActionHost) -> None:
        host.send_to_chat(step.text, None if self.channel == "all" else self.channel, step.origin)
