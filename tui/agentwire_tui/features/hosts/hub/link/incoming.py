"""Checks what a host has sent against its declared type, and puts it in this engine's terms.

Ids and names get the host's name, times are moved to our clock, and texts lose their control characters.
Fields that the type does not declare are dropped. So nothing that a host says can pass for another's.
"""

import re
from collections.abc import Callable, Mapping, Sized
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, NotRequired, TypeVar, Union, get_args, get_origin, get_type_hints

from agentwire_tui.features.hosts.hub.link.clock import HostClock
from agentwire_tui.features.hosts.hub.link.incoming_rules import FALLBACKS, LARGEST, ONE_LINE_FIELDS, RULES
from agentwire_tui.protocol import events
from agentwire_tui.protocol.host_names import on_host
from agentwire_tui.protocol.record import RecordedOutput

T = TypeVar("T")

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_CONTROL_BUT_SGR = re.compile(r"(\x1b\[[0-9;:]{0,100}m)|[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_LINE_BREAK = re.compile(r"[\t\n\u2028\u2029]")
_LARGEST_NUMBER = 2**53
_MOST_VALUES = 300_000  # in the lists and objects of one message
_CHARACTERS_A_VALUE = 4
_DEEPEST = 20  # in a field whose type is left open
_LONGEST_NAME = 1000
_LAST_TIME = 2**33  # in the year 2242; a date cannot be made of just any number
# In a type that has `pane` or `recording`, these name something on the host.
_NAMES_OF_A_PANE = ("recording", "session", "label", "name")
_NAMES = ("pane", "origin", *_NAMES_OF_A_PANE)
_TIMES = ("time", "began", "limited_until", "last")
_BEGINNINGS = ("since", "created")


class BadMessage(Exception):
    """A host has sent something that does not fit its type. The text says where, and quotes nothing."""


class IncomingReader:
    """Reads the messages of one host."""

    def __init__(self, host: str, clock: HostClock) -> None:
        self._host, self._clock = host, clock
        self.nameless = f"@{host}"
        self._values = 0
        self.characters = 0  # that it has ever read, with a few for each value

    def read(self, kind: type[T], value: object) -> T:
        """Returns a checked copy of the value, or raises `BadMessage`."""
        self._values = 0
        return _reader_of(kind)(self, value)  # type: ignore[arg-type, no-any-return]

    def count(self, items: Sized) -> None:
        self._values += len(items)
        self.characters += _CHARACTERS_A_VALUE * len(items)
        if self._values > _MOST_VALUES:
            raise BadMessage(f"has over {_MOST_VALUES:,} values")

    def name(self, name: str) -> str:
        if len(name) > _LONGEST_NAME:
            raise BadMessage("is too long")
        return on_host(name, self._host)

    def pane_id(self, id: str) -> str:
        if "@" in id:
            raise BadMessage("names a pane of another host")
        return self.name(id)

    def time(self, far_time: float) -> float:
        return min(max(0.0, self._clock.to_ours(far_time)), _LAST_TIME)

    def beginning(self, far_time: float) -> float:
        return max(0.0, self._clock.beginning(far_time))


_Read = Callable[[IncomingReader, Any], Any]

# What a field needs beyond the rules for `_NAMES` and `_TIMES`, by the names of its type and of itself.
_CONVERSIONS: Mapping[tuple[str, str], _Read] = {
    ("Prompt", "time"): IncomingReader.beginning,
    ("Plan", "id"): IncomingReader.name,
    ("PlanDecided", "delivery"): IncomingReader.name,
    ("Delivery", "id"): IncomingReader.name,
    ("RecordingBegun", "name"): IncomingReader.name,
    ("Activity", "panes"): lambda reader, panes: {reader.pane_id(id): size for id, size in panes.items()},
    ("FoundPanesReply", "panes"): lambda reader, ids: list(map(reader.pane_id, ids)),
    ("Forgot", "recordings"): lambda reader, recordings: list(map(reader.name, recordings)),
}


@cache
def _reader_of(kind: Any) -> _Read:
    origin, arguments = get_origin(kind), get_args(kind)
    if kind is Any:
        return _read_open_value
    if origin is Literal:
        return lambda reader, value: _checked(value, type(value) is str and value in arguments)
    if origin in (Union, UnionType):
        (member,) = (member for member in arguments if member is not NoneType)
        read = _reader_of(member)
        return lambda reader, value: None if value is None else read(reader, value)
    if origin in (list, tuple, dict):
        return _container_reader(origin, [_reader_of(argument) for argument in arguments])
    return _PLAIN_READERS.get(kind) or _object_reader(kind)


def _container_reader(origin: type, parts: list[_Read]) -> _Read:
    def read_list(reader: IncomingReader, items: Any) -> list[Any]:
        reader.count(_checked(items, type(items) is list))
        return [parts[0](reader, item) for item in items]

    def read_tuple(reader: IncomingReader, items: Any) -> list[Any]:
        _checked(items, type(items) is list and len(items) == len(parts))
        return [read(reader, item) for read, item in zip(parts, items, strict=True)]

    def read_dict(reader: IncomingReader, entries: Any) -> dict[Any, Any]:
        reader.count(_checked(entries, type(entries) is dict))
        return {parts[0](reader, key): parts[1](reader, value) for key, value in entries.items()}

    return read_list if origin is list else read_tuple if origin is tuple else read_dict


def declared_fields(kind: type) -> dict[str, Any]:
    """Returns the fields of a TypedDict, or none for a reply of the type None."""
    # The modules that `send` loads import these names only for the type checker.
    return get_type_hints(kind, localns={**vars(events), "Any": Any}, include_extras=True)


def _object_reader(kind: type) -> _Read:
    types = declared_fields(kind)
    is_about_pane = "pane" in types or "recording" in types
    fields = []
    for name, annotation in types.items():
        is_optional = get_origin(annotation) is NotRequired
        annotation = get_args(annotation)[0] if is_optional else annotation
        read = _field_reader(kind, name, annotation)
        if (kind, name) == (events.Preview, "rows"):
            read = _container_reader(list, [_read_styled_row])
        elif (kind, name) == (RecordedOutput, "events"):
            parts = [_reader_of(float), _read_text, _read_output]
            read = _container_reader(list, [_container_reader(tuple, parts)])
        fields.append((name, is_optional, read, _conversion(kind, name, annotation, is_about_pane)))
    rules, largest = RULES.get(kind.__name__, {}), LARGEST.get(kind.__name__)

    def read_object(reader: IncomingReader, sent: Any) -> dict[str, Any]:
        _checked(sent, type(sent) is dict)
        reader.count(fields)
        checked, characters_before = {}, reader.characters
        for name, is_optional, read, convert in fields:
            if name in sent or not is_optional:
                try:
                    value = read(reader, sent.get(name))
                    checked[name] = value if convert is None or value is None else convert(reader, value)
                except BadMessage as error:
                    raise BadMessage(f"`{name}` {error}") from None
        if checked.get("pane"):  # an empty session would stand for every session, and an empty name for ours
            checked |= {name: reader.nameless for name in _NAMES_OF_A_PANE if checked.get(name) == ""}
        if largest and reader.characters - characters_before > largest:
            raise BadMessage(f"the texts are over {largest:,} characters")
        for name, holds in rules.items():
            if not holds(checked):
                raise BadMessage(f"`{name}` is out of range")
        return checked

    return read_object


def _field_reader(kind: type, field: str, annotation: Any) -> _Read:
    read = _reader_of(annotation)
    if fallback := FALLBACKS.get((kind.__name__, field)):
        known = get_args(annotation)
        return lambda reader, value: value if _checked(value, type(value) is str) in known else fallback
    if field in ONE_LINE_FIELDS and annotation in (str, str | None):
        return lambda reader, value: (text := read(reader, value)) and _LINE_BREAK.sub("\ufffd", text)
    return read


def _conversion(kind: type, field: str, annotation: Any, is_about_pane: bool) -> _Read | None:
    if is_about_pane and field in _NAMES and annotation in (str, str | None):
        return IncomingReader.pane_id if field == "pane" else IncomingReader.name
    if (kind.__name__, field) in _CONVERSIONS or annotation not in (float, float | None):
        return _CONVERSIONS.get((kind.__name__, field))
    return (
        IncomingReader.time if field in _TIMES else IncomingReader.beginning if field in _BEGINNINGS else None
    )


def _read_open_value(reader: IncomingReader, value: Any, depth: int = 0) -> Any:
    """Bounds a value of the type `Any`. Whoever uses it must `read` it again, as the type that it has."""
    if type(value) in (list, dict):
        if depth >= _DEEPEST:
            raise BadMessage("is nested too deeply")
        reader.count(value)
        for item in value.values() if type(value) is dict else value:
            if type(item) is not str:
                _read_open_value(reader, item, depth + 1)
    return _checked(value, type(value) is not float or abs(value) <= _LARGEST_NUMBER)


def _read_text(reader: IncomingReader, text: Any) -> str:
    """Keeps the text's length, since other fields hold positions in it."""
    reader.characters += len(_checked(text, type(text) is str))
    return _CONTROL.sub("\ufffd", text)


def _read_output(reader: IncomingReader, output: Any) -> str:
    """Keeps a recording's escapes. They are played on a screen in memory, and saved as JSON."""
    return _SURROGATE.sub("\ufffd", _checked(output, type(output) is str))


def _read_styled_row(reader: IncomingReader, row: Any) -> str:
    return _CONTROL_BUT_SGR.sub(lambda found: found[1] or "\ufffd", _checked(row, type(row) is str))


def _checked(value: T, fits: bool) -> T:
    if not fits:
        raise BadMessage("is missing or of the wrong kind")
    return value


_PLAIN_READERS: Mapping[type, _Read] = {
    str: _read_text,
    bool: lambda _, value: _checked(value, type(value) is bool),
    int: lambda _, value: _checked(value, type(value) is int and abs(value) <= _LARGEST_NUMBER),
    float: lambda _, value: _checked(value, type(value) in (int, float) and abs(value) <= _LARGEST_NUMBER),
}
