"""Fills an action's template from a match. The syntax is `str.format`'s, but `{0}` is the first group."""

import re
from collections.abc import Collection, Iterator
from string import Formatter

from agentwire_tui.triggers.model import Match

MOST_PADDING = 200
_CONVERSIONS = {None: str, "s": str, "r": repr, "a": ascii}


def render(template: str | None, match: Match) -> str:
    """A missing group stands for the whole match. No template, or a broken one, gives the default text."""
    if template is not None:
        try:
            return "".join(
                literal if field is None else literal + _formatted(_group(field, match), spec, conversion)
                for literal, field, spec, conversion in _parts(template)
            )
        except ValueError:
            pass  # reported when the config was loaded
    return next((group for group in match.groups if group is not None), match.text).strip()


def template_fault(template: str, group_count: int, names: Collection[str]) -> str | None:
    """What is wrong with a template, for a pattern with these groups."""
    try:
        for _, field, spec, conversion in _parts(template):
            if field is None:
                continue
            _formatted("", spec, conversion)
            # Without groups, {0} is the usual way to ask for the whole match.
            if field not in names and not (field.isdecimal() and int(field) < max(1, group_count)):
                hint = " ({0} is the first group)" if field.isdecimal() else ""
                return f"names {{{field}}}, but the pattern has no such group{hint}; the whole match is used"
    except ValueError as error:
        return f"is not a valid template ({error}); the default text is used"
    return None


def popup_parts(match: Match) -> tuple[str, str, str]:
    """Header, question and options block: the groups of those names, else the first three."""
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


def _group(field: str, match: Match) -> str:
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
