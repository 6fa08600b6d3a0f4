"""The `set` action: gives a variable a value, until the engine stops."""

from dataclasses import dataclass

from agentwire_tui.actions.action import LONGEST_TEXT, Action, ActionHost, PreviewRows, Step
from agentwire_tui.actions.keys import DEFAULT_TEXT_HELP, ValueReader, action_key
from agentwire_tui.actions.scope import SCOPES, HitScope, scope_key
from agentwire_tui.configfile.problem import BadValue
from agentwire_tui.configfile.schema import REQUIRED
from agentwire_tui.configfile.tree import ConfigNode
from agentwire_tui.text.aliases import NAME
from agentwire_tui.triggers.model import Match
from agentwire_tui.triggers.templates import MatchOrigin, render


def _read_name(reader: ValueReader, node: ConfigNode) -> str:
    name = node.text().strip().removeprefix("@")
    if not NAME.fullmatch(name):
        raise BadValue(node.location, "is not a name of letters, digits, _ and -")
    return name


@dataclass(frozen=True, kw_only=True)
class SetVariableAction(Action):
    kind = "set"
    label = "Set variable"
    help = "Gives a variable a value, for {@name} in any template."
    acts_outside = True

    variable: str = action_key(REQUIRED, "Variable", "Letters, digits, _ and -.", read=_read_name)
    value: str | None = action_key(None, "Value", f"What it holds; {DEFAULT_TEXT_HELP}", template=True)
    scope: str = scope_key()

    def prepare(self, match: Match, origin: MatchOrigin) -> Step:
        return Step(self, match, origin, render(self.value, match, origin)[:LONGEST_TEXT])

    def preview(self, step: Step) -> PreviewRows:
        return [("sets", f"{{@{self.variable}}} {SCOPES[self.scope]}"), ("to", step.text)]

    def run(self, step: Step, host: ActionHost) -> None:
        host.set_variable(self.variable, HitScope.of(step.origin).widened(self.scope), step.text)
