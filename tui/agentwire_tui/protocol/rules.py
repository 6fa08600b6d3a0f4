"""Events and requests about stream rules, and about the plans that agents print."""

from typing import Literal, TypedDict

from agentwire_tui.protocol.request import Request

# `off`: stream rules are switched off. `disabled`: its file says so. `invalid`: see `problem`.
# `untrusted`: it waits for the user's consent to a project.
RuleState = Literal["active", "off", "disabled", "invalid", "untrusted"]
OutputKind = Literal["text", "thinking", "tool"]
InterventionOutcome = Literal[
    "interrupted",  # the agent was stopped, and the correction is queued
    "corrected",  # it could not be stopped, as when its turn had ended; the correction is queued
    "reminded",  # the rule does not interrupt; the reminder waits for the turn's end
    "skipped",  # the repeat mode or the retry limit held it back
    "withheld",  # typing is paused, or this is a dry run
    "failed",
]
Decision = Literal["execute", "modify", "cancel", "dismiss"]


class StreamRule(TypedDict):
    name: str
    path: str  # empty for the built-in
    conditions: list[str]  # Python patterns, of which any one may match
    scope: list[str]  # such as `text` and `tool:edit(*.py)`
    globs: list[str]
    body: str
    state: RuleState
    problem: str
    panes: list[str]  # the agents that it applies to


class UntrustedProject(TypedDict):
    """A folder whose rules or settings would apply if the user agreed."""

    folder: str
    panes: list[str]  # the agents that work there
    rules: list[StreamRule]  # all that consent would bring into force, the user's own included


class StreamRules(TypedDict):
    """Sent before `ready` while stream rules are on anywhere or await consent, and on change."""

    type: Literal["stream_rules"]
    time: float
    enabled: bool
    rules: list[StreamRule]
    untrusted: list[UntrustedProject]


class Intervention(TypedDict):
    """One rule matched an agent's output. It is sent once, when its outcome is known."""

    type: Literal["intervention"]
    time: float
    id: str
    pane: str
    session: str
    label: str
    recording: str
    rule: str
    path: str
    source: OutputKind
    tool: str | None
    text: str  # the match
    line: str
    outcome: InterventionOutcome
    reason: str  # the outcome in words
    attempt: int  # of this rule with this agent, from 1
    delivery: str | None  # the id of the queued message


class Plan(TypedDict):
    """An agent has printed a plan and waits. Sent before `ready` while it is on offer."""

    type: Literal["plan"]
    time: float
    id: str
    pane: str
    session: str
    label: str
    agent: str | None
    title: str
    steps: list[str]  # without their numbers
    text: str  # the whole message


class PlanClosed(TypedDict):
    """A plan is no longer on offer."""

    type: Literal["plan_closed"]
    time: float
    id: str
    pane: str
    decision: Decision | None  # None if the agent has moved on


class PlanDecided(TypedDict):
    message: str  # what was done, to show to the user
    delivery: str | None  # the id of the queued message


Event = StreamRules | Intervention | Plan | PlanClosed
DASHBOARD_ONLY: frozenset[str] = frozenset({"stream_rules"})


class RulesReply(TypedDict):
    enabled: bool
    rules: list[StreamRule]
    untrusted: list[UntrustedProject]


class ListRules(Request[RulesReply], name="stream_rules"):
    """Lists the stream rules. It reads their files even while stream rules are off."""


class TrustReply(TypedDict):
    folders: list[str]  # those that are trusted by it


class TrustFolder(Request[TrustReply], name="trust"):
    """Saves the user's consent to a project's settings and rules."""

    folder: str  # an absolute path


class InterventionsReply(TypedDict):
    interventions: list[Intervention]


class ListInterventions(Request[InterventionsReply], name="interventions"):
    """Lists the latest times that a rule matched, oldest first."""

    limit: int = 200


class DecidePlan(Request[PlanDecided], name="decide_plan"):
    """Queues the message that carries out, changes or cancels a plan, or dismisses the plan."""

    decision: Decision
    plan: str  # its id
    text: str = ""  # what to change, for `modify`
    source: str = "user"  # who decided, for the `delivery` event
