"""Reduces a draft to what a host needs in order to find the same matches."""

from agentwire_tui.protocol.editing import Fields
from agentwire_tui.triggers.model import Trigger


def draft_for_host(trigger: Trigger | None) -> tuple[str, Fields]:
    """Returns a name and fields. They are built anew, so no action's key can be among them."""
    if trigger is None:
        return "lab", {"pattern": ""}
    if trigger.pattern:
        fields: Fields = {"pattern": trigger.pattern, "mode": trigger.mode, **_blank_actions(trigger)}
        fields |= {"on": trigger.on} if trigger.persistent else {}
    else:
        fields = {"event": trigger.event, "if_command": trigger.if_command, "action": "log"}
    lists = {
        "in": trigger.kinds,
        "prompts": () if trigger.pattern else trigger.prompts,
        "sessions": trigger.sessions,
        "windows": trigger.windows,
        "agents": trigger.agents,
        "folders": trigger.folders_as_written,
    }
    fields |= {key: list(values) for key, values in lists.items() if values}
    return trigger.name if trigger.builtin else "lab", fields


def _blank_actions(trigger: Trigger) -> Fields:
    """Returns actions that say nothing but the two things about the real ones that matching depends on."""
    kinds = ["popup" if trigger.pops_up else "log"]
    if any(action.acts_outside for action in trigger.actions):
        return {"action": [*kinds, "send_keys"], "keys": "-"}
    return {"action": kinds}
