"""The `send_keys` action: types a text through the queue, after the checks in `TriggerTyping`."""

from dataclasses import dataclass

from agentwire_tui.actions.action import Action, ActionHost, ActionResult, PreviewRows, Step
from agentwire_tui.actions.keys import CONTROL_CHARACTER, action_key
from agentwire_tui.actions.kinds.answer import answer_preview
from agentwire_tui.text.controls import without_controls
from agentwire_tui.triggers.answers import is_bare_answer
from agentwire_tui.triggers.model import Match
from agentwire_tui.triggers.templates import CannotRun, MatchOrigin, render


def _find_control_character(keys: str) -> str | None:
    return "holds a control character, which is never typed" if CONTROL_CHARACTER.search(keys) else None


@dataclass(frozen=True, kw_only=True)
class SendKeysAction(Action):
    kind = "send_keys"
    acts_outside = True
    label = "Type"
    help = "Types a text and Enter, through the queue."
    waits_for_delay_itself = True  # the text is for the program that was there at the hit

    keys: str = action_key(
        "", "Keys", "What to type; only Enter if empty.", template=True, find_problem=_find_control_character
    )
    target: str | None = action_key(None, "Target", "A pane or session; the pane of the hit if empty.")

    def prepare(self, match: Match, origin: MatchOrigin) -> Step:
        text = without_controls(render(self.keys, match, origin, _as_plain_text)).rstrip("\n")
        if is_bare_answer(text) and not (match.trigger.may_answer and self.target is None):
            raise CannotRun(f"{text.strip()} is a bare answer, which goes only to a prompt that it matched")
        return Step(self, match, origin, text)

    def preview(self, step: Step) -> PreviewRows:
        if is_bare_answer(step.text):
            return answer_preview(step)
        return [
            ("types", f"{step.text} ⏎".lstrip()),
            ("into", self.target or step.origin.label or "its pane"),
        ]

    def run(self, step: Step, host: ActionHost) -> None:
        host.type_text(step)

    async def try_out(self, step: Step, host: ActionHost) -> ActionResult:
        return await host.try_typing(step)


def _as_plain_text(text: str) -> str:
    """Takes line breaks and tabs out of captured text, because a program could take them for keys."""
    return without_controls(text).replace("\n", " ").replace("\t", " ")
