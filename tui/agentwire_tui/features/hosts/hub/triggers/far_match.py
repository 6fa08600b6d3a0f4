"""Makes the match and the origin from which an action's templates are filled, for a far pane."""

import time

from agentwire_tui.engine.active_config import works_by_profiles
from agentwire_tui.protocol.events import Hit, Pane
from agentwire_tui.protocol.lab import LabMatch
from agentwire_tui.triggers.model import EVENTS, Match, Trigger
from agentwire_tui.triggers.possible_match import could_match
from agentwire_tui.triggers.syntax import parse
from agentwire_tui.triggers.templates import MatchOrigin


def match_of(trigger: Trigger, sent: Hit | LabMatch) -> Match:
    """Takes only the groups that the trigger has, since another could pass for a field such as `{pane}`."""
    syntax, start, text = parse(trigger.pattern), sent["start"], sent["text"]
    groups = (*sent["groups"], *[None] * syntax.group_count)[: syntax.group_count]
    named = {name: groups[number - 1] for name, number in syntax.group_numbers.items()}
    named |= {name: sent["named"].get(name) for name in EVENTS.get(trigger.event or "", ())}
    return Match(trigger, 0, sent["line"], start, start + len(text), text, groups, named)


def fits_its_pattern(match: Match) -> bool:
    """Whether a pane could have given the match. A host must not choose what a narrow group holds."""
    trigger = match.trigger
    return (
        not trigger.pattern
        or works_by_profiles(trigger)
        or could_match(trigger.pattern, match.text, match.groups)
    )


def origin_of_hit(hit: Hit) -> MatchOrigin:
    return MatchOrigin(
        hit["session"],
        hit["pane"],
        hit["label"],
        hit.get("folder", ""),
        hit["time"],
        recording=hit["recording"],
        name=hit.get("name", ""),
        title=hit.get("title", ""),
        is_late=hit.get("late", False),
    )


def origin_in_pane(pane: Pane) -> MatchOrigin:
    return MatchOrigin(
        pane["session"],
        pane["pane"],
        pane["label"],
        pane["folder"],
        time.time(),
        recording=pane.get("recording", ""),
        name=pane["name"],
        title=pane["title"] or "",
    )
