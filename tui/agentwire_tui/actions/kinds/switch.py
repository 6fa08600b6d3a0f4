"""The `enable` and `disable` actions: switch triggers on or off, until the engine stops."""

from dataclasses import dataclass
from typing import ClassVar

from agentwire_tui.actions.action import Action, ActionHost, PreviewRows, Step
from agentwire_tui.actions.keys import action_key
from agentwire_tui.actions.scope import SCOPES, HitScope, scope_key
from agentwire_tui.configfile.schema import REQUIRED


@dataclass(frozen=True, kw_only=True)
class SwitchAction(Action):
    """What the two have in common."""

    enables: ClassVar[bool]

    trigger: tuple[str, ...] = action_key(
        REQUIRED,
        "Triggers",
        "The names of the triggers to switch.",
        type="texts",
        read=lambda _, node: node.texts(),
    )
    scope: str = scope_key()

    @property
    def switches_on(self) -> tuple[str, ...]:
        return self.trigger if self.enables else ()

    def preview(self, step: Step) -> PreviewRows:
        return [(f"{self.kind}s", f"{', '.join(self.trigger)} {SCOPES[self.scope]}")]

    def run(self, step: Step, host: ActionHost) -> None:
        scope = HitScope.of(step.origin).widened(self.scope)
        host.switch_triggers(self.trigger, scope, self.enables, by=step.match.trigger.name)


class EnableAction(SwitchAction):
    kind = "enable"
    label = "Enable"
    help = "Switches triggers on."
    enables = True
    acts_outside = True


class DisableAction(SwitchAction):
    kind = "disable"
    label = "Disable"
    help = "Switches triggers off."
    enables = False
