"""Fills an action's template from a match. The syntax is `str.format`'s, but `{0}` is the first group."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from datetime import datetime
from string import Formatter
from types import MappingProxyType
from typing import NamedTuple

from agentwire_tui.triggers.model import Match

MOST_PADDING = 200
_CONVERSIONS = {None: str, "s": str, "r": repr, "a": ascii}


class MatchOrigin(NamedTuple):
    """Where and when a match was made."""

    session: str = ""
    pane: str = ""
    label: str = ""
    folder: str = ""
    time: float = 0.0
    variables: Mapping[str, str] = MappingProxyType({})
    recording: str = ""  # empty in a preview, and for a timer with no pane
    name: str = ""
    title: str = ""  # the agent's task
    is_late: bool = False  # it was made on a host while the link was down


class CannotRun(Exception):
    """The action is not run with this text. The message is for the user."""


NO_ORIGIN = MatchOrigin()
# What every template can name. A group of the same name comes first.
FIELDS: dict[str, Callable[[Match, MatchOrigin], str]] = {
    "match": lambda match, _: match.text,
    "line": lambda match, _: match.line,
    "trigger": lambda match, _: match.trigger.name,
    "session": lambda _, origin: origin.session,
    "room": lambda _, origin: origin.session,
    "pane": lambda _, origin: origin.pane,
    "label": lambda _, origin: origin.label,
    "name": lambda _, origin: origin.name or origin.label,
    "title": lambda _, origin: origin.title,
    "folder": lambda _, origin: origin.folder,
    "timestamp": lambda _, origin: datetime.fromtimestamp(origin.time).astimezone().isoformat("T", "seconds"),
}


def render(
    template: str | None, match: Match, origin: MatchOrigin = NO_ORIGIN, escape: Callable[[str], str] = str
) -> str:
    """Fills in a template, with `escape` applied to each value. A variable with no value raises `CannotRun`.

    A missing group stands for the whole match. No template, or a broken one, gives the default text.
    """
    if template is not None:
        try:
            return "".join(
                literal
                if field is None
                else literal + escape(_formatted(_value(field, match, origin), spec, conversion))
                for literal, field, spec, conversion in _parts(template)
            )
        except ValueError:
            pass  # reported when the config was loaded
    return escape(next((group for group in match.groups if group is not None), match.text).strip())


def syntax_problem(template: str) -> str | None:
    try:
        for _, _, spec, conversion in _parts(template):
            _formatted("", spec, conversion)
    except ValueError as error:
        return f"is not a valid template ({error})"
    return None


def template_problem(template: str, group_count: int, names: Collection[str]) -> str | None:
    """Returns what is wrong with a template, for a pattern with these groups."""
    if fault := syntax_problem(template):
        return f"{fault}; the default text is used"
    for field in fields_in(template):
        # Without groups, {0} is the usual way to ask for the whole match.
        is_group = field in names or (field.isdecimal() and int(field) < max(1, group_count))
        if not (is_group or field in FIELDS or field.startswith("@")):
            hint = "{0} is the first group" if field.isdecimal() else f"a variable is {{@{field}}}"
            return f"names {{{field}}}, but there is no such group ({hint}); the whole match is used"
    return None


def fields_in(template: str) -> list[str]:
    """Returns the names that a template fills in. It must have no `syntax_problem`."""
    return [field for _, field, _, _ in _parts(template) if field is not None]


def literal_start(template: str) -> str:
    """Returns the text before the first field."""
    start = ""
    for literal, field, _, _ in _parts(template):
        start += literal
        if field is not None:
            break
    return start


def popup_parts(match: Match) -> tuple[str, str, str]:
    """Returns the header, question and options block: the groups of those names, else the first three."""
    names = ("header", "question", "options_block")
    by_name = any(name in match.named for name in names)
    values = [match.named.get(name) for name in names] if by_name else [*match.groups, None, None, None]
    return (values[0] or "").strip(), (values[1] or "").strip(), values[2] or ""


def _parts(template: str) -> Iterator[tuple[str, str | None, str, str | None]]:
    automatic = 0
    for literal, field, spec, conversion in Formatter().parse(template):
        if field == "":
            field, automatic = str(automatic), automatic + 1
        elif field and ("." in field or "[" in field):
            raise ValueError(f"{{{field}}} is not a group's name or number")
        yield literal, field, spec or "", conversion


def _value(field: str, match: Match, origin: MatchOrigin) -> str:
    if field.startswith("@"):
        if field[1:] not in origin.variables:
            raise CannotRun(f"{{{field}}} has no value yet; tui.variables can give it one to start with")
        return origin.variables[field[1:]]
    if field in FIELDS and field not in match.named:
        return FIELDS[field](match, origin)
    if not field.isdecimal():
        value = match.named.get(field)
    elif int(field) == 0 and match.trigger.builtin:
        # say_command has a group for each kind of quote, and only one takes part.
        value = next((group for group in match.groups if group is not None), None)
    else:
        value = match.groups[int(field)] if int(field) < len(match.groups) else None
    return match.text if value is None else value


def _formatted(value: str, spec: str, conversion: str | None) -> str:
    if conversion not in _CONVERSIONS:
        raise ValueError(f"unknown conversion !{conversion}")
    if any(int(width) > MOST_PADDING for width in re.findall(r"\d+", re.sub(r"\.\d+s?$", "", spec))):
        raise ValueError(f"it pads to more than {MOST_PADDING} characters")
    return format(_CONVERSIONS[conversion](value), spec)
