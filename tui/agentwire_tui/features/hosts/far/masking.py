"""Masks the secrets in all that leaves this host for a hub.

Every text is masked unless it is declared here to be an id, or to be masked at its source. So an event or a
request that is added later is safe without a word in this file. docs/dev/hosts.md has the design.
"""

import asyncio
from collections.abc import Callable, Mapping
from functools import lru_cache
from itertools import islice
from typing import Any

from agentwire_tui.engine.prompt_events import redacted_prompt
from agentwire_tui.features.hosts.far.diff_masking import masked_diff
from agentwire_tui.protocol.events import Overview, Prompt
from agentwire_tui.protocol.wire import Json
from agentwire_tui.text.redact import REDACTED, redact, redact_rows
from agentwire_tui.text.redact.labels import label_of

# Fields whose text is made by the engine or named by the hub, and has to arrive as it is.
_IDS = frozenset(
    {"type", "ref", "pane", "recording", "recordings", "origin", "trigger", "tmux_server", "hub"}
    | {"id", "ids", "digest", "digests", "fingerprint"}
)
_ID_ENDINGS = ("_id", "_ids", "_digest")
_MATCH = frozenset({"line", "text", "groups", "named", "before", "after"})
# By an event's type or a request's name: the fields, at any depth, that are masked where they are made.
# Masking them again would move what `start` and `end` point at, break escapes, or take long.
_MASKED_AT_SOURCE: Mapping[str, frozenset[str]] = {
    "hit": _MATCH,
    "lab_results": _MATCH,
    "lab_page": _MATCH,
    "lab_lines": _MATCH | {"lines"},
    "context": frozenset({"lines"}),
    "read": frozenset({"lines"}),
    "preview": frozenset({"rows"}),  # engine/panes/pane_preview.py
    "take_recorded": frozenset({"events"}),  # features/record/held_output.py
}
_NAMED_BY_USER = frozenset({"values", "variables", "aliases", "headers", "env", "set"})  # maps with any keys
_SLOW_REPLIES = frozenset({"changes"})
_LONGEST_CACHED = 2000
_LONGEST_LABEL = 80


class Masked(dict[str, Any]):
    """An object that has been masked, and is passed over when it is sent."""


def masked_event(message: Mapping[str, Any]) -> Masked:
    """Returns a masked copy of an event, or of any other message for a hub."""
    return message if isinstance(message, Masked) else Masked(_masked_object(message, frozenset()))


async def masked_reply(request: str, reply: Json) -> Masked:
    """Returns a masked copy of the reply to the request of this name."""
    at_source = _MASKED_AT_SOURCE.get(request, frozenset())
    if request in _SLOW_REPLIES:
        return Masked(await asyncio.to_thread(_masked_object, reply, at_source))
    return Masked(_masked_object(reply, at_source))


def _masked_object(fields: Mapping[str, Any], at_source: frozenset[str]) -> Json:
    if fields.get("whole") is False:  # a reply that was read from the screen
        fields = _as_excerpt(fields)
    if isinstance(kind := fields.get("type"), str):
        at_source = _MASKED_AT_SOURCE.get(kind, frozenset())
        if kind in _PREPARATIONS:
            fields = _PREPARATIONS[kind](fields)
    return {
        _masked_text(str(name)): value if name in at_source else _masked(str(name), value, at_source)
        for name, value in fields.items()
    }


def _masked(name: str, value: Any, at_source: frozenset[str]) -> Any:
    if isinstance(value, str):
        return value if _is_id(name) else _under_name(name, value)
    if isinstance(value, Masked):
        return value
    if isinstance(value, dict):
        variable = value.get("variable") or value.get("name")
        if isinstance(variable, str) and isinstance(value.get("value"), str):
            value = {**value, "value": _under_name(variable, value["value"])}
        if name in _NAMED_BY_USER and all(isinstance(text, str) for text in value.values()):
            return {_masked_text(key): _under_name(key, text) for key, text in value.items()}
        return _masked_object(value, at_source)
    if not isinstance(value, list | tuple):
        return value
    if _is_id(name) or not all(isinstance(item, str) for item in value):
        return [_masked(name, item, at_source) for item in value]
    return masked_diff(value) if name == "diff" else _masked_together(value)


def _is_id(name: str) -> bool:
    return name in _IDS or name.endswith(_ID_ENDINGS)


def _masked_together(texts: list[str] | tuple[str, ...]) -> list[str]:
    """Masks texts that may be the lines of one, such as a private key."""
    lines = iter(_masked_text("\n".join(texts)).split("\n"))
    return ["\n".join(islice(lines, text.count("\n") + 1)) for text in texts]


def _under_name(name: str, text: str) -> str:
    """Masks a text, and all of it if only its name shows that it is a secret."""
    masked = _masked_text(text)
    if masked == text and _is_label(name):
        assignment = f'{name}: "{text[:_LONGEST_CACHED]}"'
        return text if _masked_text(assignment) == assignment else REDACTED
    return masked


@lru_cache(maxsize=512)
def _is_label(name: str) -> bool:
    return name.lower() in ("authorization", "cookie") or label_of(name[-_LONGEST_LABEL:]) is not None


def _masked_text(text: str) -> str:
    return _masked_short_text(text) if len(text) <= _LONGEST_CACHED else redact(text)


_masked_short_text = lru_cache(maxsize=4096)(redact)  # names and folders come again in every event


def _without_exact_command(prompt: Prompt) -> Prompt:
    """Masks a prompt. If that changes its command, clients must warn that a part of it is unseen."""
    masked = redacted_prompt(prompt)
    masked["detail"] = redact_rows(masked["detail"], may_be_cut=True)  # see `_as_excerpt`
    if any(masked.get(field) != prompt.get(field) for field in ("command", "command_as_drawn")):
        masked["command"] = None
    return masked


def _as_excerpt(fields: Mapping[str, Any]) -> Json:
    """Masks a text that was cut out of a screen, and so may begin in the middle of a key."""
    texts = {name: fields[name] for name in ("text", "reply", "summary") if name in fields}
    return {**fields, **{name: redact_rows(text, may_be_cut=True) for name, text in texts.items()}}


def _without_config(overview: Overview) -> Overview:
    """Leaves out what a hub has no use for."""
    triggers = [trigger | {"pattern": ""} for trigger in overview["triggers"]]
    return {**overview, "triggers": triggers, "aliases": {}, "variables": {}}


_PREPARATIONS: Mapping[str, Callable[[Any], Mapping[str, Any]]] = {
    "prompt": _without_exact_command,
    "feed_entry": _as_excerpt,
    "overview": _without_config,
}
