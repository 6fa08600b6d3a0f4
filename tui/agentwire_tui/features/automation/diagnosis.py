"""Tells `check` and `doctor` about actions, timers and automatic typing."""

import shutil
from argparse import Namespace
from collections.abc import Iterable, Iterator
from dataclasses import replace

from agentwire_tui.actions.action import Action, actions_of
from agentwire_tui.actions.kinds.answer import AnswerAction
from agentwire_tui.actions.kinds.script import ScriptAction
from agentwire_tui.actions.kinds.send_keys import SendKeysAction
from agentwire_tui.actions.kinds.set_variable import SetVariableAction
from agentwire_tui.actions.kinds.switch import SwitchAction
from agentwire_tui.actions.table import ACTION_KEYS
from agentwire_tui.agents.choices import is_denial
from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.config.load import Config
from agentwire_tui.configfile.problem import Problem, quoted
from agentwire_tui.features.finding import Finding, ask_running_engine
from agentwire_tui.protocol.automation import SetTyping
from agentwire_tui.protocol.host_names import THIS_HOST
from agentwire_tui.triggers.model import Trigger, all_versions
from agentwire_tui.triggers.templates import fields_in, literal_start, syntax_problem


def check(paths: EnginePaths, config: Config) -> Iterable[Finding]:
    """Finds what shows only when the triggers are read together."""
    actions = _actions(config)
    variables = {
        *config.settings.variables,
        *(a.variable for _, a in actions if isinstance(a, SetVariableAction)),
    }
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
    return dict.fromkeys(findings)


def doctor(paths: EnginePaths, config: Config, arguments: Namespace) -> Iterable[Finding]:
    yield from check(paths, config)
    scripts = {
        literal_start(action.command[0]) for _, action in _actions(config) if isinstance(action, ScriptAction)
    }
    for program in sorted(scripts):
        if not shutil.which(config.path.parent / program if "/" in program else program):
            yield Finding("FAIL", "script", f"{program} is not found, or may not be run")
    if (typing := ask_running_engine(paths, SetTyping())) and typing["mode"] == "paused":
        yield Finding("note", "typing", "paused; `agentwire-tui typing resume` lets triggers and rules type")


def _actions(config: Config) -> list[tuple[Trigger, Action]]:
    return [
        (each, action) for each in all_versions(config.triggers, config.rooms) for action in actions_of(each)
    ]


def _faults(trigger: Trigger, action: Action, config: Config, variables: set[str]) -> Iterator[str]:
    for template in action.templates():
        for field in () if syntax_problem(template) else fields_in(template):
            if field.startswith("@") and field[1:] not in variables:
                yield f"{{{field}}} is not in tui.variables, and no set action gives it a value"
    for name in action.trigger if isinstance(action, SwitchAction) else ():
        if name == "ask_question":
            yield f"{action.kind} cannot switch ask_question"
        elif name not in {each.name for each in config.all_triggers}:
            yield f"{action.kind} names {name!r}, and there is no such trigger"
    if trigger.event == "died" and _types_into_own_pane(action):
        yield "a pane that has died takes no keys, so its send_keys needs a target"
    if trigger.every and trigger.enabled and trigger.runs_everywhere and trigger in config.triggers:
        if _types_into_own_pane(action):
            yield "a timer with no sessions has no pane, so its send_keys needs a target"
        if isinstance(action, SetVariableAction | SwitchAction) and action.scope != "all":
            yield f"a timer with no sessions has no pane, so it cannot have scope: {action.scope}"


def _notes(config: Config) -> Iterator[str]:
    """Yields what may be meant, but is easily overlooked."""
    all_parsed = [each.draft for scope in config.sources.scopes.values() for each in scope.values()]
    for parsed in all_parsed:
        used = {key for other in all_parsed if other.name == parsed.name for key in other.used_keys()}
        for key in (key for key in ACTION_KEYS if key in parsed.values and key not in used and parsed.usable):
            cause = f"trigger {parsed.name}: none of its actions uses {key}"
            yield str(Problem(parsed.values[key].location, cause))
    yield from _unknown_hosts(config)
    for trigger, action in _actions(config):
        approvals = " and ".join(
            kind for kind in trigger.prompts if kind in ("permission", "plan", "trust", "text")
        )
        if isinstance(action, AnswerAction):
            text = action.choice
        elif isinstance(action, SendKeysAction) and action.target is None:
            text = action.keys
        else:
            continue
        if trigger.event == "blocked" and "secret" in trigger.prompts:
            yield f"trigger {trigger.name} types nothing at a secret prompt, which is left to you"
        unknown = " or ".join(kind for kind in trigger.prompts if kind in ("confirm", "menu"))
        if (
            trigger.event == "blocked"
            and unknown
            and not (is_denial(text) or text.lower() in ("n", "reject", "decline"))
        ):
            yield f"trigger {trigger.name} can only deny a {unknown} prompt, so it leaves those to you"
        if trigger.event == "blocked" and approvals and not trigger.if_command:
            answer = quoted(text) if text.strip() else "the highlighted option"
            is_limited = "permission" in trigger.prompts and not is_denial(text) and text.lower() != "n"
            limit = ", but allows no command without if_command" if is_limited else ""
            every = f"every {approvals} prompt with {answer}, whatever it asks"
            yield f"trigger {trigger.name} answers {every}{limit}"
    if any(trigger.enabled and not trigger.pattern for trigger, _ in _actions(config)):
        yield "timers and events fire only while the engine runs, as it does after the dashboard or `start`"


def _unknown_hosts(config: Config) -> Iterator[str]:
    hosts = (THIS_HOST, *config.settings.hosts)
    for trigger in all_versions(config.triggers, config.rooms):
        for glob in trigger.hosts:
            if not any(map(replace(trigger, hosts=(glob,)).runs_on, hosts)):
                known = ", ".join(hosts)
                yield f"trigger {trigger.name}: {quoted(glob)} in hosts fits no host; there are: {known}"


def _types_into_own_pane(action: Action) -> bool:
    return isinstance(action, SendKeysAction) and action.target is None
