"""Fires a trigger once, on a line that the user gives, and says what became of each action."""

from dataclasses import replace

from agentwire_tui.actions.action import ActionResult, actions_of
from agentwire_tui.base.errors import Refused
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.features.automation.dispatcher import Dispatcher
from agentwire_tui.features.automation.timers import NO_PANE
from agentwire_tui.protocol.automation import TrialOutcome
from agentwire_tui.triggers.answers import matches_whole_command
from agentwire_tui.triggers.block_search import blocks_in
from agentwire_tui.triggers.event_match import match_for_event
from agentwire_tui.triggers.matcher import Matcher, to_match
from agentwire_tui.triggers.model import Match, Trigger
from agentwire_tui.triggers.templates import CannotRun

LONGEST_LINE = 20_000


async def try_trigger(
    dispatcher: Dispatcher, trigger: Trigger, line: str, pane: WatchedPane | None
) -> list[TrialOutcome]:
    """Runs each action, and returns the outcomes. It lists no hit, and waits for no delay."""
    listed, recording = (pane.listed, pane.output.recording) if pane else (NO_PANE, "")
    match, outcomes = _match(trigger, line, listed.mention), []
    if trigger.event and trigger.if_command and line and not matches_whole_command(trigger.if_command, line):
        raise Refused("if_command does not match this whole command")
    for action in actions_of(trigger):
        try:
            step = replace(action, delay=0).prepare(match, dispatcher.origin_of(listed, recording))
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
