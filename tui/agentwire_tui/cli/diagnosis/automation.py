"""Findings on the portal and the actions that reach outside."""

import shutil
from argparse import Namespace
from collections.abc import Iterable, Iterator

from agentwire_tui.actions.action import Action
from agentwire_tui.actions.preview import templates_of
from agentwire_tui.actions.table import ACTION_KEYS
from agentwire_tui.agents.choices import is_denial
from agentwire_tui.base.errors import Refused
from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.cli.diagnosis import Finding
from agentwire_tui.config.load import Config
from agentwire_tui.configfile.problem import Problem, quoted
from agentwire_tui.features.portal.access import token_file
from agentwire_tui.protocol.client import Client
from agentwire_tui.protocol.launch import connect_if_running
from agentwire_tui.protocol.wire import EngineUnavailable, Json
from agentwire_tui.triggers.model import Trigger, all_versions
from agentwire_tui.triggers.templates import fields_in, literal_start, syntax_problem


def check(paths: EnginePaths, config: Config) -> Iterable[Finding]:
    """What shows only when triggers are read together."""
    actions = _actions(config)
    variables = {*config.settings.variables, *(a.variable for _, a in actions if a.kind == "set")}
    in_rooms = {trigger for room in config.rooms.values() for trigger in room} - set(config.triggers)
    findings = [
        Finding("FAIL", "actions", f"{path}: trigger {trigger.name}: {fault}")
        for trigger, action in actions
        for path in [config.rooms_path if trigger in in_rooms else config.path]
        for fault in _faults(trigger, action, config, variables)
    ]
    findings += (Finding("note", "actions", text) for text in _notes(config))
    if config.settings.dry_run:
        findings.append(Finding("note", "typing", "tui.dry_run is set, so triggers and rules type nothing"))
    portal = config.settings.portal
    if portal.enabled and not portal.is_local:
        text = f"the portal on {portal.address} can be reached from other machines, and is not encrypted"
        findings.append(Finding("note", "portal", text))
    return dict.fromkeys(findings)


def doctor(paths: EnginePaths, config: Config, arguments: Namespace) -> Iterable[Finding]:
    yield from check(paths, config)
    scripts = {literal_start(action.command[0]) for _, action in _actions(config) if action.kind == "script"}
    for program in sorted(scripts):
        if not shutil.which(config.path.parent / program if "/" in program else program):
            yield Finding("FAIL", "script", f"{program} is not found, or may not be run")
    if _ask(paths, "typing").get("mode") == "paused":
        yield Finding("note", "typing", "paused; `agentwire-tui typing resume` lets triggers and rules type")
    portal = config.settings.portal
    if portal.enabled:
        state = _ask(paths, "portal")
        token = "the token is in " + ("tui.portal.token" if portal.token else str(token_file(paths)))
        if state.get("problem"):
            yield Finding("FAIL", "portal", state["problem"])
        else:
            when = "open" if state.get("open") else "opens with the engine"
            yield Finding("ok", "portal", f"{when} at ws://{portal.address}/ws/ROOM; {token}")


def _actions(config: Config) -> list[tuple[Trigger, Action]]:
    return [(each, action) for each in all_versions(config.triggers, config.rooms) for action in each.actions]


def _faults(trigger: Trigger, action: Action, config: Config, variables: set[str]) -> Iterator[str]:
    for template in templates_of(action):
        for field in () if syntax_problem(template) else fields_in(template):
            if field.startswith("@") and field[1:] not in variables:
                yield f"{{{field}}} is not in tui.variables, and no set action gives it a value"
    for name in action.trigger if action.kind in ("enable", "disable") else ():
        if name == "ask_question":
            yield f"{action.kind} cannot switch ask_question"
        elif name not in {each.name for each in config.all_triggers}:
            yield f"{action.kind} names {name!r}, and there is no such trigger"
    if trigger.event == "died" and action.kind == "send_keys" and action.target is None:
        yield "a pane that has died takes no keys, so its send_keys needs a target"
    if trigger.every and trigger.enabled and not trigger.sessions and trigger in config.triggers:
        if action.kind == "send_keys" and action.target is None:
            yield "a timer with no sessions has no pane, so its send_keys needs a target"
        if action.kind in ("set", "enable", "disable") and action.scope != "all":
            yield f"a timer with no sessions has no pane, so it cannot have scope: {action.scope}"


def _notes(config: Config) -> Iterator[str]:
    """What may be meant, but is easily overlooked."""
    drafts = [each.draft for scope in config.sources.scopes.values() for each in scope.values()]
    for draft in drafts:
        used = {key for other in drafts if other.name == draft.name for key in other.used_keys()}
        for key in (key for key in ACTION_KEYS if key in draft.values and key not in used and draft.usable):
            cause = f"trigger {draft.name}: none of its actions uses {key}"
            yield str(Problem(draft.values[key].location, cause))
    for trigger, action in _actions(config):
        approvals = " and ".join(kind for kind in trigger.prompts if kind != "question")
        answers = action.kind == "answer" or (action.kind == "send_keys" and action.target is None)
        if trigger.event == "blocked" and approvals and answers and not trigger.if_command:
            text = action.choice if action.kind == "answer" else action.keys
            answer = quoted(text) if text.strip() else "the highlighted option"
            is_limited = "permission" in trigger.prompts and not is_denial(text) and text.lower() != "n"
            limit = ", but allows no command without if_command" if is_limited else ""
            every = f"every {approvals} prompt with {answer}, whatever it asks"
            yield f"trigger {trigger.name} answers {every}{limit}"
    if any(trigger.enabled and not trigger.pattern for trigger, _ in _actions(config)):
        yield "timers and events fire only while the engine runs, as under a dashboard or `serve`"


def _ask(paths: EnginePaths, request: str) -> Json:
    """Nothing, if no engine runs or it is too old to know the request."""
    try:
        if connection := connect_if_running(paths):
            with Client(connection) as client:
                return client.request(request)
    except (OSError, Refused, EngineUnavailable):
        pass
    return {}
