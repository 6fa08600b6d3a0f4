"""The `notify` action: shows a toast in the dashboard, and a notification on the desktop."""

from dataclasses import dataclass

from agentwire_tui.actions.action import Action, ActionHost, PreviewRows, Step
from agentwire_tui.actions.keys import DEFAULT_TEXT_HELP, ValueReader, action_key
from agentwire_tui.actions.kinds.sound import SOUNDS, read_sound
from agentwire_tui.triggers.model import Match
from agentwire_tui.triggers.templates import MatchOrigin, render

LONGEST_TITLE = 100
LONGEST_BODY = 500


@dataclass(frozen=True, kw_only=True)
class NotifyAction(Action):
    kind = "notify"
    label = "Notify"
    help = "Shows a toast and a desktop notification."
    calls_for_attention = True
    confirms_trial = False
    trial_text = "shown"

    title: str = action_key("AgentWire", "Title", "Shown as it is written.")
    body: str | None = action_key(
        None, "Body", f"What to show; {DEFAULT_TEXT_HELP}", template=True, read=ValueReader.text_or_map
    )
    sound: str | None = action_key(
        None, "Sound", "Played with it; none if empty.", type="choice", choices=SOUNDS, read=read_sound
    )

    def prepare(self, match: Match, origin: MatchOrigin) -> Step:
        return Step(self, match, origin, render(self.body, match, origin)[:LONGEST_BODY])

    def preview(self, step: Step) -> PreviewRows:
        sound = [("plays", self.sound)] if self.sound else []
        return [("title", self.title[:LONGEST_TITLE]), ("body", step.text), *sound]

    def run(self, step: Step, host: ActionHost) -> None:
        host.notify(self.title, step.text)
        if self.sound:
            host.play(self.sound)
