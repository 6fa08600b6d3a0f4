"""Reads the triggers that a hub has sent."""

import json
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

from agentwire_tui.actions.action import Action
from agentwire_tui.config.fields import trigger_from_fields
from agentwire_tui.config.read_trigger import KNOWN_KEYS
from agentwire_tui.features.hosts.trigger_digests import Version
from agentwire_tui.protocol.link_triggers import SentTriggers
from agentwire_tui.triggers.model import Trigger

_RUN_HERE = ("send_keys", "answer", "popup", "set", "enable", "disable")


class _ActsOnHub(Action):
    """Stands in for the hub's actions. Which text a trigger sees depends on whether any acts outside."""

    kind = "on_hub"
    runs = False
    acts_outside = True


class _TypesOnHub(_ActsOnHub):
    kind = "send_keys"


_PLACEHOLDERS = {"": (), "outside": (_ActsOnHub(),), "typing": (_TypesOnHub(),)}


class ReceivedTrigger(NamedTuple):
    trigger: Trigger | None  # None if it does not run here
    id: str
    copy_digest: str | None


@dataclass(frozen=True)
class ReceivedTriggers:
    versions: dict[Version, ReceivedTrigger] = field(default_factory=dict)
    on_standby: frozenset[str] = frozenset()
    variables: dict[str, str] = field(default_factory=dict)
    config_digest: str = ""
    problems: list[str] = field(default_factory=list)  # one for each trigger that is skipped


class _Unreadable(Exception):
    """This release cannot run a trigger as it is meant."""


def read_triggers(text: str) -> ReceivedTriggers:
    """Reads the document. A trigger that cannot be read in full is skipped, since a key may limit it."""
    document: SentTriggers = json.loads(text)
    versions, problems = {}, []
    for sent in document["triggers"]:
        name, trigger = str(sent["name"]), None
        try:
            if sent["fields"] is not None:
                trigger = _read(name, json.dumps(sent["fields"]), str(sent["hub_actions"]))
        except _Unreadable as error:
            problems.append(f"the hub's trigger {name} is skipped, as this version cannot read it: {error}")
        copy_digest = sent["copy_digest"] if trigger or sent["fields"] is None else None
        versions[sent["room"], name] = ReceivedTrigger(trigger, str(sent["id"]), copy_digest)
    variables = {str(name): str(value) for name, value in document["variables"].items()}
    on_standby = frozenset(document["on_standby"])
    return ReceivedTriggers(versions, on_standby, variables, document["config_digest"], problems)


@lru_cache(maxsize=4096)  # an edit sends them all again
def _read(name: str, written: str, hub_actions: str) -> Trigger:
    fields = json.loads(written)
    actions = fields["action"] if isinstance(fields["action"], list) else []
    unknown = [
        *(key for keys in (fields, *actions) for key in keys if key not in KNOWN_KEYS),
        *(action["action"] for action in actions if action["action"] not in _RUN_HERE),
    ]
    if unknown:
        raise _Unreadable(f"it has {unknown[0]}")
    trigger, problems = trigger_from_fields(name, fields)
    faults = [
        each["message"] for each in problems if each["blocking"] or each["message"].startswith("unknown")
    ]
    if trigger is None or faults:
        raise _Unreadable("; ".join(faults))
    return replace(
        trigger, actions=(*trigger.actions, *_PLACEHOLDERS.get(hub_actions, _PLACEHOLDERS["outside"]))
    )
