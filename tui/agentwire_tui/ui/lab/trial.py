"""Fires a draft once as a trial, and makes up a match for a trigger on an event or a timer."""

from collections.abc import Sequence
from typing import NamedTuple

from agentwire_tui.actions.preview import preview_all
from agentwire_tui.actions.table import ACTIONS
from agentwire_tui.config.fields import trigger_from_fields
from agentwire_tui.protocol.automation import TrialOutcome, TryTrigger
from agentwire_tui.protocol.events import Pane
from agentwire_tui.protocol.lab import LabMatch
from agentwire_tui.triggers.event_match import match_for_event
from agentwire_tui.triggers.templates import MatchOrigin
from agentwire_tui.ui.engine_client import EngineClient
from agentwire_tui.ui.lab.draft import TriggerDraft
from agentwire_tui.ui.lab.match_details import MatchSample
from agentwire_tui.ui.state.dashboard_state import DashboardState

_MADE_UP_DETAILS = {"finished": "All tests pass.", "blocked": "Which database?"}


class PlannedTrial(NamedTuple):
    """The line and the pane that a trial would use, and the question that the user must confirm."""

    line: str
    pane: Pane | None
    question: str  # to confirm first; empty if no action reaches beyond the user's screen and speakers


def plan(
    state: DashboardState, draft: TriggerDraft, match: LabMatch | None, pane: Pane | None
) -> PlannedTrial | None:
    """Plans a trial on the selected match, or else on the first line that the draft must match.

    Returns None if it needs a line and has none. `pane` is the lab's source, if that is one pane.
    """
    line = match["line"] if match else next(filter(None, draft.examples["match"].texts), "")
    if draft.fires_on_output and not line:
        return None
    if match:
        found = state.panes.get(match["pane"])
        pane = found if found and found["label"] == match["label"] else None  # tmux reuses ids
    kinds = [step.kind.choice for step in draft.steps]
    risky = [kind for kind in kinds if kind not in ACTIONS or ACTIONS[kind].confirms_trial]
    effects = [f"{kind}: {text}" for kind, text in match["actions"]] if match else risky
    where = f" in {state.mention_in(pane)}" if pane else ""
    question = "\n".join([f"Really run this once{where}?", "", *effects]) if risky else ""
    return PlannedTrial(line, pane, question)


async def fire(engine: EngineClient, draft: TriggerDraft, trial: PlannedTrial) -> Sequence[TrialOutcome]:
    request = TryTrigger(name=draft.name.text.strip() or "trial", fields=draft.fields(), line=trial.line)
    if trial.pane:
        request.target = trial.pane["pane"]
    return (await engine.call(request))["outcomes"]


def occasion_sample(state: DashboardState, draft: TriggerDraft) -> MatchSample | None:
    """Makes up a match for a trigger on an event or a timer, which no recording holds."""
    trigger = trigger_from_fields(draft.name.text.strip() or "trial", draft.fields()).trigger
    if not trigger:
        return None
    pane = next(iter(state.panes_in_order()), None)
    place = (
        (pane["session"], pane["pane"], pane["label"], pane["folder"])
        if pane
        else ("api", "%1", "api:0.0", "~")
    )
    mention = state.mention_in(pane) if pane else place[2]
    match = match_for_event(trigger, mention, _MADE_UP_DETAILS.get(trigger.event or "", ""))
    origin = MatchOrigin(*place, state.now(), state.overview["variables"] if state.overview else {})
    shown = preview_all(
        match, origin._replace(name=pane["name"], title=pane["title"] or "") if pane else origin
    )
    effects = [(each.kind, each.refused or " · ".join(" ".join(row) for row in each.rows)) for each in shown]
    return MatchSample(match.text, list(match.named.items()), effects)
