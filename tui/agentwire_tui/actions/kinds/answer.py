"""The `answer` action: chooses an option of a prompt, after the checks in `TriggerTyping`."""

from dataclasses import dataclass

from agentwire_tui.actions.action import Action, ActionHost, ActionResult, PreviewRows, Step
from agentwire_tui.actions.keys import CONTROL_CHARACTER, ValueReader, action_key
from agentwire_tui.configfile.problem import BadValue
from agentwire_tui.configfile.schema import REQUIRED
from agentwire_tui.configfile.tree import ConfigNode
from agentwire_tui.triggers.model import Match
from agentwire_tui.triggers.templates import MatchOrigin


def _read_choice(reader: ValueReader, node: ConfigNode) -> str:
    choice = " ".join(reader.text(node).split())
    if not choice or CONTROL_CHARACTER.search(choice):
        raise BadValue(node.location, "must be allow, deny or an option's label")
    return choice


@dataclass(frozen=True, kw_only=True)
class AnswerAction(Action):
    kind = "answer"
    acts_outside = True
    label = "Answer"
    help = "Chooses an option of the prompt, with the same meaning on every agent."
    confirms_trial = False  # a trial presses no key
    waits_for_delay_itself = True  # the answer is for the prompt that was there at the hit

    choice: str = action_key(
        REQUIRED, "Choice", "allow (this once), deny, or an option's label.", read=_read_choice
    )

    def prepare(self, match: Match, origin: MatchOrigin) -> Step:
        return Step(self, match, origin, self.choice)

    def preview(self, step: Step) -> PreviewRows:
        return answer_preview(step)

    def run(self, step: Step, host: ActionHost) -> None:
        host.type_text(step)

    async def try_out(self, step: Step, host: ActionHost) -> ActionResult:
        return await host.try_typing(step)


def answer_preview(step: Step) -> PreviewRows:
    """Says which answer the step's text is, and which prompts would get it."""
    trigger = step.match.trigger
    answer = ("answers", "allow, this once" if step.text.lower() == "allow" else step.text)
    if trigger.if_command:
        return [answer, ("if the whole command matches", trigger.if_command)]
    return [answer, ("to", "the prompt that it matched, if any" if trigger.pattern else "the prompt")]
