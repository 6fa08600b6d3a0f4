"""Splits each trigger into what a host is sent and what stays on the hub."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from agentwire_tui.actions.action import Action, actions_of
from agentwire_tui.actions.kinds.answer import AnswerAction
from agentwire_tui.actions.kinds.popup import PopupAction
from agentwire_tui.actions.kinds.send_keys import SendKeysAction
from agentwire_tui.actions.kinds.set_variable import SetVariableAction
from agentwire_tui.actions.kinds.switch import SwitchAction
from agentwire_tui.config.load import Config
from agentwire_tui.features.hosts.trigger_digests import Version, config_digest, digest_of, versions_in
from agentwire_tui.protocol.editing import Fields
from agentwire_tui.protocol.host_names import THIS_HOST, split_host
from agentwire_tui.protocol.link_triggers import SentTrigger, SentTriggers
from agentwire_tui.triggers.model import Trigger
from agentwire_tui.triggers.templates import fields_in, syntax_problem


@dataclass(frozen=True)
class SplitTrigger:
    """A trigger that runs on a host, and those of its actions that the hub runs for a hit there."""

    trigger: Trigger
    room: str | None
    on_hub: tuple[Action, ...]


class HostShare:
    """What one host gets of a config."""

    def __init__(self, config: Config, host: str, hub: str) -> None:
        self.config, self._host = config, host.lower()
        self._other_hosts = {THIS_HOST, *map(str.lower, config.settings.hosts)} - {self._host}
        self._on_standby = config.local_triggers.on_standby
        versions = versions_in(config)
        self.running = running = {
            version: trigger
            for version, trigger in versions.items()
            if trigger.runs_on(host) and (trigger.enabled or trigger.name in self._on_standby)
        }
        self.names = {name for _, name in running}
        self.variables = self._variables_needed(running.values())
        self.by_id: dict[str, SplitTrigger] = {}
        self._sent: dict[Version, SentTrigger] = {}
        for (room, name), trigger in versions.items():
            sent = SentTrigger(name=name, room=room, fields=None, hub_actions="", id="", copy_digest=None)
            if (room, name) in running:
                on_hub = tuple(action for action in actions_of(trigger) if not self._is_only_there(action))
                there = (part for action in actions_of(trigger) if (part := self._as_sent(action)))
                sent["fields"], sent["hub_actions"] = _fields_of(trigger, there), _nature_of(on_hub)
                sent["id"] = digest_of([hub, room, name, sent["fields"]])
                self.by_id[sent["id"]] = SplitTrigger(trigger, room, on_hub)
            self._sent[room, name] = sent

    def document(self, copies: Mapping[Version, str]) -> SentTriggers:
        """`copies` has the digests of the host's own triggers that are identical to ours."""
        configured = self.config.settings.variables
        # One that does not run there is named only to override another, or to hold back the host's copy.
        triggers: list[SentTrigger] = [
            {**sent, "copy_digest": copies.get(version)}
            for version, sent in self._sent.items()
            if sent["name"] in self.names or version in copies or self._is_builtin(sent["name"])
        ]
        return SentTriggers(
            triggers=triggers,
            on_standby=sorted(self._on_standby & self.names),
            variables={name: value for name, value in configured.items() if name in self.variables},
            config_digest=config_digest(self.config),
        )

    def _is_builtin(self, name: str) -> bool:
        return any(each.builtin and each.name == name for each in self.config.triggers[:2])

    def _is_only_there(self, action: Action) -> bool:
        if isinstance(action, SendKeysAction):
            return (split_host(action.target or "")[1] or "").lower() not in self._other_hosts
        return isinstance(action, AnswerAction | PopupAction)

    def _as_sent(self, action: Action) -> Action | None:
        """Returns the action as the host runs it, if it does. Both ends run what changes their state."""
        if isinstance(action, SetVariableAction):
            return action if action.variable in self.variables else None
        if isinstance(action, SwitchAction):
            names = tuple(name for name in action.trigger if name in self.names)
            return replace(action, trigger=names) if names else None
        if isinstance(action, SendKeysAction) and action.target:
            there, host = split_host(action.target)
            if (host or "").lower() == self._host:
                return replace(action, target=there)
        return action if self._is_only_there(action) else None

    def _variables_needed(self, triggers: Iterable[Trigger]) -> set[str]:
        """Returns those that the host types, and those from which it sets them."""
        actions = [action for trigger in triggers for action in actions_of(trigger)]
        needed = {name for action in actions if self._is_only_there(action) for name in _variables_in(action)}
        setters = [action for action in actions if isinstance(action, SetVariableAction)]
        while (
            more := {n for each in setters if each.variable in needed for n in _variables_in(each)} - needed
        ):
            needed |= more
        return needed


def _variables_in(action: Action) -> Iterator[str]:
    for template in action.templates():
        if not syntax_problem(template):
            yield from (field[1:] for field in fields_in(template) if field.startswith("@"))


def _nature_of(on_hub: tuple[Action, ...]) -> str:
    """Returns what the host must know of the hub's actions, since it decides when a trigger fires."""
    if any(isinstance(action, SendKeysAction) for action in on_hub):
        return "typing"
    return "outside" if any(action.acts_outside for action in on_hub) else ""


def _fields_of(trigger: Trigger, actions: Iterable[Action]) -> Fields:
    """Writes the trigger as the config would. Defaults are left out, as an older host may lack their keys."""
    fields = {
        "pattern": trigger.pattern,
        "mode": "" if trigger.mode == "transient" else trigger.mode,
        "on": "" if trigger.on == "appear" else trigger.on,
        "in": trigger.kinds,
        "event": trigger.event,
        "after": trigger.after,
        "prompts": trigger.prompts,
        "if_command": trigger.if_command,
        "every": trigger.every,
        "sessions": trigger.sessions,
        "windows": trigger.windows,
        "agents": trigger.agents,
        "folders": trigger.folders_as_written,
        "hosts": ("*",) if trigger.hosts else (),  # only that it has some matters there, to a timer
        "cooldown": trigger.cooldown,
        "enabled": "" if trigger.enabled else "false",
        "action": [_action_fields(action) for action in actions] or "log",
    }
    return {key: _written(value) for key, value in fields.items() if value}


def _action_fields(action: Action) -> Fields:
    values = {key.name: getattr(action, key.name) for key in action.form_keys()}
    given = {name: value for name, value in values.items() if value != getattr(type(action), name, None)}
    return {"action": action.kind} | {name: _written(value) for name, value in given.items()}


def _written(value: object) -> object:
    return f"{value:f}" if isinstance(value, float) else list(value) if isinstance(value, tuple) else value
