"""Expands the user's aliases (`/name arguments`) and variables (`{@name}`) in a message."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

NAME = re.compile(r"\w[\w-]*")
LONGEST = 1 << 20

_CALL = re.compile(rf"(\\*)/({NAME.pattern})(?:\s+|\Z)")
_VARIABLE = re.compile(rf"(\\?)\{{@({NAME.pattern})\}}")
_ARGUMENT = re.compile(r"(\\?)\{([1-9*])(?::([^{}]*))?\}")
_WORD = re.compile(r'(?:"([^"]*)"|(\S+))(?:\s+|\Z)')
_BEGUN = re.compile(r"(?:\A/|(?<!\\)\{@)[\w-]*\Z")


class CannotExpand(Exception):
    """The message is for the user."""


@dataclass(frozen=True)
class Completion:
    """A word that can replace what has been typed so far."""

    typed: str  # the end of the text, which `word` replaces
    word: str
    meaning: str


@dataclass(frozen=True)
class AliasExpander:
    """The aliases and variables of the config, applied to a message."""

    aliases: Mapping[str, str] = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict)

    def expand(self, text: str) -> str:
        """Expands the alias and the variables.

        As in a shell, an alias may begin with another, and none is expanded twice.
        """
        unused = dict(self.aliases)
        while (call := _CALL.match(text)) and call[2] in unused:
            if call[1]:
                text = text[1:]
                break
            text = _filled(call[2], unused.pop(call[2]), text[call.end() :])
            if len(text) > LONGEST:
                raise CannotExpand(f"/{call[2]} expands to more than {LONGEST:,} characters")
        return _VARIABLE.sub(self._value, text)

    def escape(self, text: str) -> str:
        """Returns the text that expands to this one."""
        call = _CALL.match(text)
        is_call = call is not None and call[2] in self.aliases
        return ("\\" if is_call else "") + _VARIABLE.sub(lambda found: f"{found[1]}\\{{@{found[2]}}}", text)

    def completions(self, before_cursor: str) -> list[Completion]:
        begun = _BEGUN.search(before_cursor)
        if not begun:
            return []
        words = {f"/{name} ": template for name, template in self.aliases.items()}
        words |= {f"{{@{name}}}": value for name, value in self.variables.items()}
        return [Completion(begun[0], w, words[w]) for w in sorted(words) if w.startswith(begun[0])]

    def _value(self, found: re.Match[str]) -> str:
        if found[1]:
            return found[0][1:]
        if found[2] not in self.variables:
            raise CannotExpand(f"{found[0]} is not in tui.variables; to send it as it is, write \\{found[0]}")
        return self.variables[found[2]]


def variables_in(template: str) -> list[str]:
    return [name for escaped, name in _VARIABLE.findall(template) if not escaped]


def _filled(name: str, template: str, rest: str) -> str:
    slots = {slot for escaped, slot, _ in _ARGUMENT.findall(template) if not escaped}
    given = {}
    for number in range(1, 1 + max(map(int, slots - {"*"}), default=0)):
        if word := _WORD.match(rest):
            given[str(number)], rest = word[2] or word[1], rest[word.end() :]
    if rest:
        given["*"] = rest

    def argument(found: re.Match[str]) -> str:
        escaped, slot, default = found.groups()
        if escaped:
            return found[0][1:]
        if slot not in given and default is None:
            raise CannotExpand(f"/{name} needs {'more text' if slot == '*' else f'argument {slot}'}")
        return given.get(slot, default)

    filled = _ARGUMENT.sub(argument, template).rstrip()
    return f"{filled} {rest}" if rest and "*" not in slots else filled
