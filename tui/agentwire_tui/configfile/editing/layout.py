"""Finds where each key and value stands in a file's text."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from re import Match
from typing import Literal

import yaml

from agentwire_tui.configfile.json_tree import TOKEN


@dataclass
class ValueSpan:
    """Where one value stands, with its members if it is a map or a list."""

    kind: Literal["scalar", "alias", "list", "map"]
    start: int
    end: int
    flow: bool = False  # in brackets
    style: str = ""  # a scalar's quote, or | or >
    members: list["MemberSpan"] = field(default_factory=list)

    @property
    def is_block(self) -> bool:
        return self.kind in ("list", "map") and not self.flow

    @property
    def ends_in_block_text(self) -> bool:
        return self.members[-1].value.ends_in_block_text if self.members else self.style in ("|", ">")


@dataclass
class MemberSpan:
    """Where one member of a map or a list stands."""

    key: str | None  # None in a list
    start: int  # of the key, the dash or the item
    key_end: int
    value: ValueSpan


def yaml_layout(text: str) -> ValueSpan | None:
    events: Iterator[yaml.Event] = yaml.parse(text, yaml.SafeLoader)
    root = next((event for event in events if isinstance(event, yaml.NodeEvent)), None)
    return _yaml_box(text, root, events) if root else None


def _yaml_box(text: str, event: yaml.Event, rest: Iterator[yaml.Event]) -> ValueSpan:
    start, end = _span(event)
    if isinstance(event, yaml.ScalarEvent):
        if event.style in ("|", ">"):  # its marks take in the line breaks after it
            source = text[start:end]
            keeps_breaks = "+" in source.split(maxsplit=1)[0]
            kept = source.removesuffix("\n").removesuffix("\r") if keeps_breaks else source.rstrip("\r\n")
            end = start + len(kept)
        return ValueSpan("scalar", start, end, style=event.style or "")
    if not isinstance(event, yaml.CollectionStartEvent):
        return ValueSpan("alias", start, end)
    box = ValueSpan(
        "map" if isinstance(event, yaml.MappingStartEvent) else "list", start, end, bool(event.flow_style)
    )
    while not isinstance(child := next(rest), yaml.CollectionEndEvent):
        first = _yaml_box(text, child, rest)
        if box.kind == "map":
            key = child.value if isinstance(child, yaml.ScalarEvent) else ""
            box.members.append(MemberSpan(key, first.start, first.end, _yaml_box(text, next(rest), rest)))
        else:
            dash = first.start if box.flow else text.rfind("-", 0, first.start)
            box.members.append(MemberSpan(None, dash, dash if box.flow else dash + 1, first))
    box.end = _span(child)[1] if box.flow else box.members[-1].value.end
    return box


def _span(event: yaml.Event) -> tuple[int, int]:
    assert event.start_mark and event.end_mark
    return event.start_mark.index, event.end_mark.index


def json_layout(text: str) -> ValueSpan | None:
    tokens = (token for token in TOKEN.finditer(text) if token[0] != "\n")
    root = next(tokens, None)
    return root and _json_box(root, tokens)


def _json_box(token: Match[str], rest: Iterator[Match[str]]) -> ValueSpan:
    if token[0] not in ("[", "{"):
        return ValueSpan("scalar", *token.span())
    box = ValueSpan("map" if token[0] == "{" else "list", *token.span(), flow=True)
    while (child := next(rest))[0] not in ("]", "}"):
        if box.kind == "map":
            box.members.append(MemberSpan(json.loads(child[0]), *child.span(), _json_box(next(rest), rest)))
        else:
            box.members.append(MemberSpan(None, child.start(), child.start(), _json_box(child, rest)))
    box.end = child.end()
    return box
