"""Converts between the value of one trigger key and the text that the user types for it."""

import json
import re
import shlex
from contextlib import suppress
from typing import Any

from agentwire_tui.triggers.keys import FormKey

_PAIR = re.compile(r"\s*([^{}]+?):(?!//) ?(.*)", re.DOTALL)
# What the user reads in place of a value of the config, by key.
_CHOICE_LABELS = {
    "mode": {"transient": "each match", "block": "each block of lines", "persistent": "match comes or goes"}
}


class FormEntry:
    """One key of a trigger, as the form edits it.

    Until the user changes its text, it returns the value that it was given, in whatever form that had.
    """

    def __init__(self, key: FormKey, original: Any = None, lines: bool = False) -> None:
        self.key, self._original, self._lines = key, original, lines
        # Such an entry has a row for each of its items, and an empty row for adding another.
        self.has_many_rows = lines or (key.type == "map" and not isinstance(original, str))
        self.texts = self._texts_of(original)
        self._untouched = list(self.texts)

    @property
    def text(self) -> str:
        return self.texts[0] if self.texts else ""

    @property
    def choices(self) -> tuple[str, ...]:
        """The values to choose from, with "" if the key may be left out. Empty for a typed text."""
        key = self.key
        if key.type == "flag":
            return ("true", "false")
        if key.choices and not (key.default or key.required):
            return ("", *key.choices)
        return key.choices

    @property
    def choice(self) -> str:
        """The chosen value, or the key's default if none is chosen."""
        word = self.text.strip()
        if word and word in self.choices:
            return word
        return word.lower() or self.key.default

    def label_of(self, choice: str) -> str:
        """Returns the words in which a choice is shown."""
        return _CHOICE_LABELS.get(self.key.name, {}).get(choice, choice)

    @property
    def value(self) -> Any:
        """The value to save, or None if the key is to be left out."""
        if self.texts == self._untouched:
            return self._original
        if self.has_many_rows:
            filled = [text for text in self.texts if text.strip()]
            if self._lines:
                return filled or None
            return dict(filter(None, self._pairs())) or "".join(filled[:1]) or None
        if self.key.choices or self.key.type == "flag":
            if not self.text or (self.text == self.key.default and self._original is None):
                return None
            return self.text == "true" if self.key.type == "flag" else self.text
        if self.key.type == "texts":
            return [part.strip() for part in self.text.split(",") if part.strip()] or None
        return (self.text.strip() if self.key.type in ("number", "duration") else self.text) or None

    @property
    def problem(self) -> str | None:
        """Says what is wrong with a map's rows, if saving them would lose some of the text."""
        if self._lines or not self.has_many_rows or self.texts == self._untouched:
            return None
        pairs = self._pairs()
        if len(pairs) > 1 and not all(pairs):
            return "write each row as name: value"
        names = [pair[0] for pair in pairs if pair]
        return next((f"{name} is there twice" for name in names if names.count(name) > 1), None)

    def _pairs(self) -> list[tuple[str, Any] | None]:
        original = self._original if isinstance(self._original, dict) else {}
        untouched = dict(zip(self._untouched, original.items(), strict=False))
        return [untouched.get(row) or _pair(row) for row in self.texts if row.strip()]

    def _texts_of(self, value: Any) -> list[str]:
        if value is None:
            return [] if self.has_many_rows else [""]
        if self._lines:
            return [_text(item) for item in (value if isinstance(value, list) else [value])]
        if self.has_many_rows and isinstance(value, dict):
            return [f"{name}: {_text(item)}" for name, item in value.items()]
        if isinstance(value, list) and self.key.type in ("texts", "command"):
            words = [_text(item) for item in value]
            return [shlex.join(words) if self.key.type == "command" else ", ".join(words)]
        return [_text(value)]


def _text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _pair(row: str) -> tuple[str, Any] | None:
    found = _PAIR.fullmatch(row)
    return (found[1], _nested(found[2])) if found else None


def _nested(text: str) -> Any:
    """Returns the map or list that the text spells in JSON, or else the text."""
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(text), dict | list):
            return value
    return text
