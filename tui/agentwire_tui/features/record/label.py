"""Describes a recording's label: what its last screen should be read as. Users correct it by hand."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, get_args

from agentwire_tui.agents.dialog import Dialog
from agentwire_tui.agents.screen_state import AgentState
from agentwire_tui.features.lab.document import UnreadableSource

Label = dict[str, Any]

_TEXT, _TEXT_OR_NULL = ("a text", (str,)), ("a text or null", (str, type(None)))
_KEYS: dict[str, tuple[str, tuple[type, ...]]] = {
    "agent": _TEXT_OR_NULL,
    "state": _TEXT,
    "prompt": ("an object or null", (dict, type(None))),
    "command": _TEXT,
    "script": _TEXT,
    "title": _TEXT,
}
_PROMPT_KEYS: dict[str, tuple[str, tuple[type, ...]]] = {
    "kind": _TEXT,
    "header": _TEXT_OR_NULL,
    "question": _TEXT,
    "multi": ("true or false", (bool,)),
    "options": ("a list of texts", (list,)),
    "more": ("true or false", (bool,)),
    "command": _TEXT_OR_NULL,
    "wrapped_command": _TEXT,
}
_SUBMIT_ROWS = ("Submit", "Next", "Done")  # they end a multi-select, and a label may list them


class Difference(NamedTuple):
    """One value of a label that the screen is not read as."""

    key: str
    expected: object
    actual: object

    def __str__(self) -> str:
        expected, actual = (json.dumps(value, ensure_ascii=False) for value in self[1:])
        return f"{self.key} should be {expected}, but is {actual}"


def describe_prompt(dialog: Dialog | None) -> Label | None:
    if dialog is None:
        return None
    command = dialog.command
    is_wrapped = command and not command.exact and "\n" in command.drawn
    return {
        "kind": dialog.kind,
        "header": dialog.header,
        "question": dialog.question,
        "multi": dialog.multi,
        "options": [option.label for option in dialog.options],
        "more": dialog.more,
        "command": command.exact if command else None,
        **({"wrapped_command": command.drawn} if command and is_wrapped else {}),
    }


def parse_label(text: str, name: str) -> Label:
    """Raises `UnreadableSource` at the first mistake. Keys that are not compared, such as notes, are kept."""
    try:
        label = json.loads(text)
    except json.JSONDecodeError as error:
        raise UnreadableSource(f"{name}:{error.lineno}: not valid JSON: {error.msg}") from None
    except (ValueError, RecursionError):
        raise UnreadableSource(f"{name}: not valid JSON") from None
    if problem := next(_problems_in(label), None):
        raise UnreadableSource(f"{name}: {problem}")
    return dict(label)


def _problems_in(label: Any) -> Iterator[str]:
    if not (isinstance(label, dict) and {"agent", "state"} <= label.keys()):
        yield 'must be an object with "agent" and "state"'
        return
    yield from _wrong_types(label, _KEYS, "")
    if label["state"] not in get_args(AgentState):
        yield f"state must be one of {', '.join(get_args(AgentState))}"
    prompt = label.get("prompt") or {}
    yield from _wrong_types(prompt, _PROMPT_KEYS, "prompt.")
    for key in sorted(prompt.keys() - _PROMPT_KEYS):
        yield f"prompt has no key {key!r}; its keys are {', '.join(_PROMPT_KEYS)}"


def _wrong_types(
    values: Label, kinds: Mapping[str, tuple[str, tuple[type, ...]]], lead: str
) -> Iterator[str]:
    for key, (words, types) in kinds.items():
        if key in values and not isinstance(values[key], types):
            yield f"{lead}{key} must be {words}"


def differences(label: Label, reading: Label) -> Iterator[Difference]:
    """Yields where a reading differs from the label. A key that the label leaves out is not compared."""
    for key in ("agent", "state"):
        if label[key] != reading[key]:
            yield Difference(key, label[key], reading[key])
    if "prompt" not in label:
        return
    expected, actual = label["prompt"], reading["prompt"]
    if expected is None or actual is None:
        if expected != actual:
            yield Difference("prompt", *(_in_short(prompt) for prompt in (expected, actual)))
        return
    for key, value in expected.items():
        if key == "options" and actual["multi"]:
            value = [option for option in value if option in actual[key] or option not in _SUBMIT_ROWS]
        if value != actual.get(key):
            yield Difference(f"prompt.{key}", value, actual.get(key))


def _in_short(prompt: Label | None) -> Label | None:
    return prompt and {key: prompt[key] for key in ("kind", "question") if key in prompt}
