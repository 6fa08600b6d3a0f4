"""Checks each incoming request against its declaration, and calls the handler that was added for it."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from types import NoneType, UnionType
from typing import Any, Literal, Protocol, TypeVar, Union, get_args, get_origin, get_type_hints, is_typeddict

from agentwire_tui.base.errors import Refused
from agentwire_tui.protocol import events
from agentwire_tui.protocol.request import Request
from agentwire_tui.protocol.server import Peer
from agentwire_tui.protocol.wire import Json

T = TypeVar("T")
RequestT = TypeVar("RequestT")
ReplyT = TypeVar("ReplyT")
_RequestT_co = TypeVar("_RequestT_co", covariant=True)

_KIND_NAMES = {
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    list: "a list",
    dict: "an object",
}
_field_types: dict[type, dict[str, Any]] = {}


class _RequestOf(Protocol[_RequestT_co, ReplyT]):
    """Any `Request`, in a form from which the type checker infers both its class and its reply."""

    def request_and_reply(self) -> tuple[_RequestT_co, list[ReplyT]]: ...


class Router:
    """The handlers of one socket, by the names of their requests."""

    def __init__(self, unknown: Callable[[str], str]) -> None:
        """`unknown` words the refusal of a request's name that has no handler."""
        self._unknown = unknown
        self._routes: dict[str, tuple[type[Request[Any]], Callable[[Any, Peer], Awaitable[Any]]]] = {}

    def add(
        self, kind: type[_RequestOf[RequestT, ReplyT]], handler: Callable[[RequestT], Awaitable[ReplyT]]
    ) -> None:
        """Adds the handler of a request. It returns the reply, or raises `Refused`."""
        self.add_with_peer(kind, lambda request, peer: handler(request))

    def add_with_peer(
        self, kind: type[_RequestOf[RequestT, ReplyT]], handler: Callable[[RequestT, Peer], Awaitable[ReplyT]]
    ) -> None:
        """Adds a handler that is also told which client has asked."""
        assert issubclass(kind, Request)
        if kind.wire_name in self._routes:
            raise ValueError(f"the request {kind.wire_name!r} has a handler already")
        self._routes[kind.wire_name] = kind, handler

    def wrap(
        self,
        kind: type[_RequestOf[RequestT, ReplyT]],
        wrapper: Callable[[RequestT, Peer, Callable[[RequestT], Awaitable[ReplyT]]], Awaitable[ReplyT]],
    ) -> None:
        """Puts a wrapper before a request's handler, which it is given to call or not.

        This is how a request reaches a far host. So a relayed client's requests skip the wrapper.
        """
        assert issubclass(kind, Request)
        _, handler = self._routes[kind.wire_name]

        def wrapped(request: RequestT, peer: Peer) -> Awaitable[ReplyT]:
            if peer.is_relayed:
                return handler(request, peer)
            return wrapper(request, peer, lambda changed: handler(changed, peer))

        self._routes[kind.wire_name] = kind, wrapped

    @property
    def requests(self) -> list[type[Request[Any]]]:
        """The requests that have a handler."""
        return [kind for kind, _ in self._routes.values()]

    async def handle(self, peer: Peer, sent: Json) -> Json:
        """Carries out a request as it came from the socket, and returns the fields of its reply."""
        name = read_field(sent, "request", str)
        if name not in self._routes:
            raise Refused(self._unknown(name))
        kind, handler = self._routes[name]
        return await handler(read_request(kind, sent), peer) or {}


def read_request(kind: type[Request[T]], sent: Json) -> Request[T]:
    """Builds a request from JSON, or raises `Refused` for the first field that is missing or wrong.

    Unknown fields are ignored, and null stands for the default. What is inside a list or an object is left
    to the handler to check.
    """
    fields = {}
    for name, annotation in field_types(kind).items():
        has_default = hasattr(kind, name)
        if sent.get(name) is not None or not has_default:
            fields[name] = _checked(sent, name, annotation)
    return kind(**fields)


def read_field(sent: Mapping[str, object], name: str, kind: type[T]) -> T:
    """Returns a required field of a JSON object, or raises `Refused` if it is not of this kind."""
    value: Any = sent.get(name)
    if type(value) is not kind and (type(value), kind) != (int, float):
        raise Refused(f"`{name}` must be {_KIND_NAMES[kind]}")
    return value  # type: ignore[no-any-return]


def field_types(kind: type[Request[Any]]) -> dict[str, Any]:
    """Returns the type of each field that a request declares."""
    if kind not in _field_types:
        # The modules that `send` loads import these names only for the type checker.
        _field_types[kind] = get_type_hints(kind, localns={**vars(events), "Any": Any})
    return _field_types[kind]


def _checked(sent: Json, name: str, annotation: Any) -> object:
    if get_origin(annotation) in (Union, UnionType):
        (annotation,) = (member for member in get_args(annotation) if member is not NoneType)
    kind = get_origin(annotation) or annotation
    if kind is Literal:
        if read_field(sent, name, str) not in get_args(annotation):
            raise Refused(f"`{name}` must be one of {', '.join(get_args(annotation))}")
        return sent[name]
    if is_typeddict(kind):
        return read_field(sent, name, dict)
    return read_field(sent, name, list if kind is Sequence else kind)
