"""Writes values as YAML or JSON text that any reader takes the same way. Lines end in a bare line feed."""

import json
import re
import sys
from dataclasses import dataclass
from typing import Any

import yaml

_WORDS = re.compile(r"[^\W\d][\w./-]*(?: [\w./-]+)*")


@dataclass(frozen=True)
class YamlFormatter:
    """Writes YAML with a file's own indent."""

    indent: str

    def key(self, key: str) -> str:
        return self.inline(key)

    def inline(self, value: Any, quote: str = "") -> str:
        if isinstance(value, dict):
            return "{" + ", ".join(self.pair(key, child) for key, child in value.items()) + "}"
        if isinstance(value, list):
            return "[" + ", ".join(map(self.inline, value)) + "]"
        if not isinstance(value, str):
            return json.dumps(value)
        if quote == '"' or not value.isprintable():
            return yaml.safe_dump(value, default_style='"', allow_unicode=True, width=sys.maxsize).rstrip(
                "\n"
            )
        if not quote and _WORDS.fullmatch(value) and yaml.safe_load(value) == value:
            return value
        return "'" + value.replace("'", "''") + "'"

    def pair(self, key: str, value: Any) -> str:
        if key == "on" and value in ("appear", "disappear", "both"):  # bare, as everyone writes it
            return f"on: {value}"
        return f"{self.key(key)}: " + self.inline(value, "'" if key == "pattern" else "")

    def block(self, key: str | None, value: Any) -> list[str]:
        """Returns the lines of one member of a map or, with no key, of a list."""
        if not wants_lines(value):
            return [f"- {self.inline(value)}" if key is None else self.pair(key, value)]
        lines = self.members(value)
        if key is None:
            return [f"- {lines[0]}", *(f"  {line}" for line in lines[1:])]
        return [f"{self.key(key)}:", *(self.indent + line for line in lines)]

    def members(self, value: Any) -> list[str]:
        pairs = value.items() if isinstance(value, dict) else ((None, item) for item in value)
        return [line for key, child in pairs for line in self.block(key, child)]

    def spread(self, value: Any, margin: str) -> str:
        return self.inline(value)


@dataclass(frozen=True)
class JsonFormatter:
    """Writes JSON with a file's own indent and escapes."""

    indent: str
    ascii: bool

    def key(self, key: str) -> str:
        return self.inline(key)

    def inline(self, value: Any, quote: str = "") -> str:
        return self._dump(value, None)

    def pair(self, key: str, value: Any) -> str:
        return f"{self.key(key)}: {self.inline(value)}"

    def spread(self, value: Any, margin: str) -> str:
        return self._dump(value, self.indent).replace("\n", f"\n{margin}")

    def _dump(self, value: Any, indent: str | None) -> str:
        text = json.dumps(value, ensure_ascii=self.ascii, indent=indent)
        return text.encode(errors="backslashreplace").decode()  # half a surrogate pair has no UTF-8


def wants_lines(value: Any) -> bool:
    """Whether the value takes lines of its own. A list of single words reads best in brackets."""
    if isinstance(value, list):
        return not all(isinstance(item, str) and " " not in item for item in value)
    return isinstance(value, dict) and bool(value)
