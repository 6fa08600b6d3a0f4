"""Says what a trigger's actions would do with a match, from the same steps that the engine would run."""

from typing import NamedTuple

from agentwire_tui.actions.action import PreviewRows, actions_of
from agentwire_tui.actions.kinds.set_variable import SetVariableAction
from agentwire_tui.triggers.durations import format_duration
from agentwire_tui.triggers.model import Match
from agentwire_tui.triggers.templates import NO_ORIGIN, CannotRun, MatchOrigin


class ActionPreview(NamedTuple):
    """What one action would do."""

    kind: str
    rows: PreviewRows
    refused: str | None = None  # why it would not run


def preview_all(match: Match, origin: MatchOrigin = NO_ORIGIN) -> list[ActionPreview]:
    """Previews each of the trigger's actions, with the variables that those before it would set."""
    previews = []
    for action in actions_of(match.trigger):
        try:
            step = action.prepare(match, origin)
        except CannotRun as error:
            previews.append(ActionPreview(action.kind, [], str(error)))
            continue
        rows = action.preview(step)
        if action.delay:
            rows.append(("after", format_duration(action.delay)))
        elif isinstance(action, SetVariableAction):
            origin = origin._replace(variables={**origin.variables, action.variable: step.text})
        previews.append(ActionPreview(action.kind, rows))
    return previews
