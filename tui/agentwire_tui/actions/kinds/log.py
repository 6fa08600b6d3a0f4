"""The `log` action: the hit is listed, as every hit is, and nothing more happens."""

from dataclasses import dataclass

from agentwire_tui.actions.action import Action


@dataclass(frozen=True, kw_only=True)
class LogAction(Action):
    kind = "log"
    label = "List only"
    help = "Lists the hit, and does nothing more."
    confirms_trial = False
    runs = False
    trial_text = "a real hit is listed"
