"""The `popup` action: the match counts as a prompt. The pane opens that itself, as it does any other."""

from dataclasses import dataclass

from agentwire_tui.actions.action import Action, PreviewRows, Step
from agentwire_tui.triggers.templates import popup_parts


@dataclass(frozen=True, kw_only=True)
class PopupAction(Action):
    kind = "popup"
    label = "Popup"
    help = "Opens a question from the groups header, question and options_block."
    confirms_trial = False
    runs = False
    trial_text = "only a real hit opens a popup"

    def preview(self, step: Step) -> PreviewRows:
        return list(zip(("header", "question", "options"), popup_parts(step.match), strict=True))
