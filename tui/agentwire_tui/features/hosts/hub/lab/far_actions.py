"""Says what a draft's actions would do with a far match. Its host has never seen them."""

import time
from collections.abc import Mapping

from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.triggers.far_match import match_of
from agentwire_tui.features.lab.action_words import actions_in_words
from agentwire_tui.protocol.lab import LabMatch
from agentwire_tui.triggers.event_match import match_for_event
from agentwire_tui.triggers.model import Trigger
from agentwire_tui.triggers.templates import MatchOrigin


def with_actions(found: LabMatch, host: Host, trigger: Trigger, variables: Mapping[str, str]) -> LabMatch:
    """Returns the match with previews of the trigger's actions, and with `fires` by its `hosts` too."""
    place = found["session"], found["pane"], found["label"]
    origin = MatchOrigin(*place, time=found["time"] or time.time(), variables=variables, name=found["label"])
    if (pane := host.panes.get(found["pane"])) and pane.get("recording") == found["recording"]:
        origin = origin._replace(folder=pane["folder"], name=pane["name"], title=pane["title"] or "")
    match = match_for_event(trigger, origin.name) if trigger.event else match_of(trigger, found)
    fires = found["fires"] and trigger.runs_on(host.name)
    return {**found, "fires": fires, "actions": actions_in_words(match, origin)}
