"""Reading a request's fields."""

from typing import Any, TypeVar

from agentwire_tui.base.errors import Refused
from agentwire_tui.protocol.wire import Json

T = TypeVar("T")
_REQUIRED: Any = object()
_KINDS = {str: "text", int: "a whole number", bool: "true or false", list: "a list", dict: "an object"}


def field(request: Json, name: str, kind: type[T], default: T = _REQUIRED) -> T:
    value = request.get(name)
    if value is None and default is not _REQUIRED:
        return default
    if type(value) is not kind:
        raise Refused(f"`{name}` must be {_KINDS[kind]}")
    return value


def optional_text(request: Json, name: str) -> str | None:
    return None if request.get(name) is None else field(request, name, str)
