"""Fires a trigger once, on a line that the user gives, and says what became of each action."""

from dataclasses import replace

from agentwire_tui.actions.action import ActionResult, actions_of
from agentwire_tui.actions.scope import HitScope
from agentwire_tui.base.errors import Refused
from agentwire_tui.config.fields import trigger_from_fields
from agentwire_tui.features.automation.dispatcher import Dispatcher
from agentwire_tui.protocol.automation import TrialOutcome, TryTrigger
from agentwire_tui.text.redact.lines import redact
from agentwire_tui.triggers.answers import matches_whole_command
from agentwire_tui.triggers.block_search import blocks_in
from agentwire_tui.triggers.event_match import match_for_event
from agentwire_tui.triggers.matcher import Matcher, to_match
from agentwire_tui.triggers.model import Match, Trigger
from agentwire_tui.triggers.templates import CannotRun, MatchOrigin

LONGEST_LINE = 20_000


def read_trial(request: TryTrigger) -> Trigger:
    """Returns the trigger to try, or raises `Refused`."""
    if len(request.line) > LONGEST_LINE:
        raise Refused(f"`line` may hold at most {LONGEST_LINE:,} characters")
    trigger, problems = trigger_from_fields(request.name or "trial", request.fields)
    if trigger is None:
        raise Refused("; ".join(problem["message"] for problem in problems if problem["blocking"]))
    return trigger


async def try_trigger(
    dispatcher: Dispatcher, trigger: Trigger, line: str, origin: MatchOrigin, mention: str
) -> list[TrialOutcome]:
    """Runs each action, and returns the outcomes. It lists no hit, and waits for no delay."""
    line = redact(line)
    match, outcomes = _match(trigger, line, mention), []
    if trigger.event and trigger.if_command and line and not matches_whole_command(trigger.if_command, line):
        raise Refused("if_command does not match this whole command")
    for action in actions_of(trigger):
        try:
            origin = origin._replace(variables=dispatcher.variables_in(HitScope.of(origin)))
            step = replace(action, delay=0).prepare(match, origin)
            result = await step.action.try_out(step, dispatcher)
            dispatcher.step_started.publish(step)
        except CannotRun as error:
            result = ActionResult(False, str(error))
        outcomes.append(TrialOutcome(kind=action.kind, ok=result.ok, text=result.text))
    return outcomes


def _match(trigger: Trigger, line: str, label: str) -> Match:
    if not trigger.pattern:
        return match_for_event(trigger, label, line)
    matcher = Matcher([trigger], lambda *_: None)
    matches = (
        _in_window(matcher, line) if trigger.persistent else matcher.find(line) or blocks_in(matcher, line)
    )
    if not matches:
        raise Refused("the pattern does not match this line")
    return matches[0]


def _in_window(matcher: Matcher, text: str) -> list[Match]:
    pattern = matcher.window_patterns[0]
    return [to_match(pattern, found, 0, text) for found in pattern.run(text)[0]]
