"""Converts JSON text to a tree. The `json` module validates and decodes, but gives no line numbers."""

import json
import re
from collections.abc import Iterator

from agentwire_tui.configfile.problem import BadValue, Location
from agentwire_tui.configfile.tree import ConfigEntry, ConfigNode

TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[\[\]{}\n]|[^\s"\[\]{},:]+')

Token = tuple[str, Location]


def parse_json(text: str, file: str) -> ConfigNode:
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        hint = "; in JSON, write each backslash twice" if "escape" in error.msg else ""
        raise BadValue(Location(file, error.lineno), f"invalid JSON: {error.msg}{hint}") from None
    tokens = _tokens(text, file)
    return _value(next(tokens), tokens)


def _tokens(text: str, file: str) -> Iterator[Token]:
    line = 1
    for token in TOKEN.findall(text):
        if token == "\n":
            line += 1
        else:
            yield token, Location(file, line)


def _value(first: Token, rest: Iterator[Token]) -> ConfigNode:
    token, location = first
    if token == "[":
        return ConfigNode(location, items=[_value(item, rest) for item in _until("]", rest)])
    if token == "{":
        keys = _until("}", rest)
        return ConfigNode(
            location, entries=[ConfigEntry(json.loads(key), at, _value(next(rest), rest)) for key, at in keys]
        )
    if token == "null":
        return ConfigNode(location)
    return ConfigNode(location, json.loads(token) if token.startswith('"') else token)


def _until(closer: str, tokens: Iterator[Token]) -> Iterator[Token]:
    while (token := next(tokens))[0] != closer:
        yield token
