"""Turns a match into what the lab shows (`LabMatch`), or into the hit that `test` prints."""

import time
from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import lru_cache

from agentwire_tui.features.lab.action_words import actions_in_words
from agentwire_tui.features.lab.match_cursor import LocatedMatch
from agentwire_tui.features.lab.matching import raise_too_slow
from agentwire_tui.protocol.events import Hit
from agentwire_tui.protocol.host_names import THIS_HOST
from agentwire_tui.protocol.lab import CONTEXT_LINES, LabMatch
from agentwire_tui.triggers.event_match import match_for_event
from agentwire_tui.triggers.model import Match, Trigger
from agentwire_tui.triggers.pane_identity import PaneIdentity
from agentwire_tui.triggers.templates import MatchOrigin
from agentwire_tui.triggers.text_origin import PLAIN, HitSource
from agentwire_tui.triggers.timed import Found, TimedPattern

# A long line is cut this many characters before and after its match, as in a live hit.
_AROUND = 2000
LONGEST_SHOWN = 2 * _AROUND

LineSpan = tuple[int, int]


def as_hit(located: LocatedMatch) -> Hit:
    document, section, (line_number, edge, match) = located
    left = max(0, match.start - _AROUND)
    return Hit(
        type="hit",
        time=section.time_of(line_number) or time.time(),
        pane=document.pane,
        session=document.session,
        label=document.label,
        trigger=match.trigger.name,
        text=match.text,
        line=match.line[left : match.end + _AROUND],
        start=match.start - left,
        groups=list(match.groups),
        named=match.named,
        edge=edge,
        recording=document.recording,
        line_number=line_number,
        muted=False,
        source=_source(located),
    )


class MatchDescriber:
    """Adds to a match its context, the spans of its groups, and a preview of each action."""

    def __init__(
        self, trigger: Trigger, variables: Mapping[str, str], live: Mapping[str, PaneIdentity]
    ) -> None:
        """`live` has the open panes by recording, for those whose recording does not say who they were."""
        self.pattern = TimedPattern(trigger, raise_too_slow)
        self._variables, self._live = variables, live
        self._found_in = lru_cache(maxsize=4)(self._find_in)

    def describe(self, located: LocatedMatch) -> LabMatch:
        document, section, (number, edge, match) = located
        left = max(0, match.start - _AROUND)
        line = match.line[left : min(match.end, match.start + LONGEST_SHOWN) + _AROUND]

        def within(span: LineSpan) -> LineSpan:
            return min(max(0, span[0] - left), len(line)), min(max(0, span[1] - left), len(line))

        last = number + match.line.count("\n") if edge == "appear" else number
        around = document.lines(number - CONTEXT_LINES, last + CONTEXT_LINES + 1)
        when = section.time_of(number)
        live = self._live.get(document.recording)
        identity = document.identity_at(number) or live
        who = (identity or PaneIdentity())._replace(title=live.title if live else "")
        place = (document.session, document.pane, document.label, who.folder)
        origin = MatchOrigin(*place, when or time.time(), self._variables, name=who.name, title=who.title)
        start, end = within((match.start, match.end))
        mention = who.name if who.windows else document.label
        fired = match_for_event(match.trigger, mention) if match.trigger.event else match
        return LabMatch(
            id=located.id,
            recording=document.recording,
            line_number=number,
            pane=document.pane,
            session=document.session,
            label=document.label,
            time=when,
            edge=edge,
            source=_source(located),
            fires=_fires(located) and (identity is None or identity.is_within(match.trigger)),
            line=line,
            start=start,
            end=end,
            spans=[span and within(span) for span in self._spans(match)],
            text=match.text[:LONGEST_SHOWN],
            groups=[group and group[:LONGEST_SHOWN] for group in match.groups],
            named={name: group and group[:LONGEST_SHOWN] for name, group in match.named.items()},
            before=[text[:_AROUND] for at, text in around.items() if at < number],
            after=[text[:_AROUND] for at, text in around.items() if at > last],
            actions=actions_in_words(fired, origin),
        )

    def _spans(self, match: Match) -> list[LineSpan | None]:
        """Returns each group's span. A `Match` keeps no spans, so its line is searched again."""
        if not match.groups:
            return []
        found = self._found_in(match.line).get(match.start)
        if found and found.groups() == match.groups:
            return [span if span[0] >= 0 else None for span in found.regs[1:]]
        # A match that depends on other lines may not be found again. Look for each group's text.
        starts = [-1 if group is None else match.line.find(group, match.start) for group in match.groups]
        return [
            None if at < 0 else (at, at + len(g or "")) for at, g in zip(starts, match.groups, strict=True)
        ]

    def _find_in(self, line: str) -> dict[int, Found]:
        return {found.start(): found for found in self.pattern.run(line)[0]}


def _source(located: LocatedMatch) -> HitSource:
    """Returns where the match was read. A block of the session file may begin on a line that was drawn."""
    number, _, match = located.line_match
    is_block = match.trigger.mode == "block"
    return (match.origin if is_block else located.section.origins.get(number, PLAIN)).source


def _fires(located: LocatedMatch) -> bool:
    """Returns whether the trigger's `sessions`, `hosts` and `on` would let this match run its actions."""
    _, edge, match = located.line_match
    trigger, session = match.trigger, located.document.session
    applies = not session or any(fnmatchcase(session, glob) for glob in trigger.sessions or ("*",))
    applies = applies and (not session or trigger.runs_on(THIS_HOST))
    return applies and (not trigger.persistent or trigger.on in (edge, "both"))
