"""One key of a trigger as the form holds it: the texts that the user types, and the value that they mean."""

import json
import re
import shlex
from contextlib import suppress
from typing import Any

from agentwire_tui.triggers.keys import Key

_PAIR = re.compile(r"\s*([^{}]+?):(?!//) ?(.*)", re.DOTALL)


class FormEntry:
    """While its texts are untouched it gives back the value that it got, in whatever form that had."""

    def __init__(self, key: Key, original: Any = None, lines: bool = False) -> None:
        self.key, self._original, self._lines = key, original, lines
        # It has a row for each of its items, and an empty one to add another.
        self.many = lines or (key.type == "map" and not isinstance(original, str))
        self.texts = self._texts_of(original)
        self._untouched = list(self.texts)

    @property
    def text(self) -> str:
        return self.texts[0] if self.texts else ""

    @property
    def choices(self) -> tuple[str, ...]:
        key = self.key
        if key.type == "flag":
            return ("true", "false")
        return key.choices if key.default or key.required or not key.choices else ("", *key.choices)

    @property
    def choice(self) -> str:
        word = self.text.strip()
        return word if word in self.choices and word else word.lower() or self.key.default

    @property
    def value(self) -> Any:
        """None if the key is not to be set."""
        if self.texts == self._untouched:
            return self._original
        if self.many:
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
    def fault(self) -> str | None:
        """What no value can express, and so would be lost."""
        if self._lines or not self.many or self.texts == self._untouched:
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
            return [] if self.many else [""]
        if self._lines:
            return [_text(item) for item in (value if isinstance(value, list) else [value])]
        if self.many and isinstance(value, dict):
            return [f"{name}: {_text(item)}" for name, item in value.items()]
        if isinstance(value, list) and self.key.type in ("texts", "command"):
            return [(shlex.join if self.key.type == "command" else ", ".join)(map(_text, value))]
        return [_text(value)]


def _text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def _pair(row: str) -> tuple[str, Any] | None:
    found = _PAIR.fullmatch(row)
    return (found[1], _nested(found[2])) if found else None


def _nested(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(text), dict | list):
            return value
    return text
