"""Reads a trigger that is still being written, and makes as much of it usable as it can."""

from typing import NamedTuple

from agentwire_tui.config.fields import BUILTIN_FIELDS, given, trigger_from_fields
from agentwire_tui.features.lab.pattern_analysis import error_column
from agentwire_tui.protocol.editing import Fields
from agentwire_tui.protocol.lab import FieldError, LabWarning
from agentwire_tui.triggers.model import Trigger
from agentwire_tui.triggers.syntax import BadPattern, parse


class ParsedDraft(NamedTuple):
    """The trigger that the lab's form holds, or the error in its pattern."""

    trigger: Trigger | None  # None without a usable pattern or `if_command`
    error: FieldError | None
    warnings: list[LabWarning]

    @property
    def group_names(self) -> list[str | None]:
        syntax = parse(self.trigger.pattern if self.trigger else "")
        names = {number: name for name, number in syntax.group_numbers.items()}
        return [names.get(number + 1) for number in range(syntax.group_count)]


def read_draft(name: str, fields: Fields) -> ParsedDraft:
    """Parses a draft. Only a mistake in the pattern stops the search; any other drops the actions."""
    fields = BUILTIN_FIELDS.get(name, {}) | given(fields)
    pattern = fields.get("pattern", "")
    if pattern == "":
        return _command_draft(name, fields)
    if error := pattern_error(pattern) if isinstance(pattern, str) else None:
        return ParsedDraft(None, error, [])
    trigger, problems = trigger_from_fields(name, fields)
    warnings = [
        LabWarning(kind="template" if "no such group" in p["message"] else "field", message=p["message"])
        for p in problems
    ]
    for keys in (("pattern", "mode", "on", "in"), ("pattern", "mode", "on"), ("pattern",)):
        if trigger is None:
            bare = {key: fields[key] for key in keys if key in fields}
            trigger, problems = trigger_from_fields("", bare | {"action": "log"})
    if trigger is None:
        return ParsedDraft(None, FieldError(field="pattern", message=problems[0]["message"], column=None), [])
    return ParsedDraft(trigger, None, warnings)


def _command_draft(name: str, fields: Fields) -> ParsedDraft:
    """Parses a draft without a pattern. One on `blocked` can be searched for by its `if_command`."""
    if_command = fields.get("if_command")
    if not (if_command and isinstance(if_command, str)) or str(fields.get("event")).lower() != "blocked":
        return ParsedDraft(None, None, [])
    if error := pattern_error(if_command):
        return ParsedDraft(None, {**error, "field": "if_command"}, [])
    bare = {"event": "blocked", "if_command": if_command, "action": "log"}
    whole = {key: value for key, value in fields.items() if key != "pattern"}
    return ParsedDraft(
        trigger_from_fields(name, whole).trigger or trigger_from_fields("", bare).trigger, None, []
    )


def pattern_error(pattern: str) -> FieldError | None:
    """Returns what is wrong with the pattern and in which column, or None if it is valid."""
    try:
        parse(pattern)
    except BadPattern as error:
        return FieldError(field="pattern", message=error.cause, column=error_column(pattern))
    return None
