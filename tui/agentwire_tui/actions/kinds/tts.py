"""The `tts` action: speaks a text."""

from dataclasses import dataclass

from agentwire_tui.actions.action import Action, ActionHost, PreviewRows, Step
from agentwire_tui.actions.keys import DEFAULT_TEXT_HELP, action_key
from agentwire_tui.text.controls import one_line
from agentwire_tui.triggers.model import Match
from agentwire_tui.triggers.templates import MatchOrigin, render

LONGEST_SPEECH = 1000


@dataclass(frozen=True, kw_only=True)
class SpeakAction(Action):
    kind = "tts"
    label = "Speak"
    help = "Speaks a text."
    calls_for_attention = True
    confirms_trial = False
    trial_text = "spoken"

    template: str | None = action_key(None, "Text", f"What to say; {DEFAULT_TEXT_HELP}", template=True)

    def prepare(self, match: Match, origin: MatchOrigin) -> Step:
        return Step(self, match, origin, one_line(render(self.template, match, origin), LONGEST_SPEECH))

    def preview(self, step: Step) -> PreviewRows:
        return [("says", step.text)]

    def run(self, step: Step, host: ActionHost) -> None:
        host.speak(step.text)
