"""The base class of every request. A subclass declares a request's name, its fields and its reply.

`send` and `status` import this module, and `typing` would add a tenth to their time. So it is imported only
for the type checker, and plain stand-ins take its place at run time.
"""

from __future__ import annotations

from types import GenericAlias

from agentwire_tui.protocol.wire import Json

__all__ = ["ReplyT", "Request", "TypedDict"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import ClassVar, Generic, Self, TypedDict, TypeVar, dataclass_transform

    ReplyT = TypeVar("ReplyT")

    @dataclass_transform(kw_only_default=True)
    class _Declared(Generic[ReplyT]):
        def request_and_reply(self) -> tuple[Self, list[ReplyT]]:
            """Lets the type checker match a handler against both types; see `Router.add`."""
            raise NotImplementedError

else:
    ReplyT, TypedDict = object, dict

    class _Declared:
        __class_getitem__ = classmethod(GenericAlias)


class Request(_Declared[ReplyT]):
    """A request whose reply has the type `ReplyT`, which is None if the reply has no fields.

    Fields are declared as in a dataclass, and passed by keyword:

        class CancelMessage(Request[MessageReply], name="cancel"):
            id: str

    The docstring of a subclass and the comments on its fields become docs/reference/protocol.md.
    """

    if TYPE_CHECKING:
        wire_name: ClassVar[str]

    def __init_subclass__(cls, name: str) -> None:
        cls.wire_name = name

    def __init__(self, **fields: object) -> None:
        vars(self).update(fields)  # a field that is left out is read from the class, which has its default

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({fields})"

    def replace(self, **fields: object) -> Self:
        """Returns a copy with these fields changed."""
        return type(self)(**vars(self) | fields)

    def to_wire(self) -> Json:
        """Returns the JSON object to send. It holds only the fields that were passed."""
        return {"request": self.wire_name, **vars(self)}
