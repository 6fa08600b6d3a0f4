"""Serves `harold.proto` over gRPC. It uses no generated code, which would pin protobuf's version."""

import os
from collections.abc import Awaitable, Callable
from typing import Any

# gRPC reads these as it loads. Its fork handlers would log on every call of tmux, and we name its errors.
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
os.environ.setdefault("GRPC_VERBOSITY", "NONE")

import grpc
from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message import DecodeError
from google.protobuf.message_factory import GetMessageClass

FIELDS = ("pane_id", "pane_label", "last_user_prompt", "assistant_message", "main_context")
_MOST_CALLS = 100
_FINISH_SECONDS = 2.0

Accept = Callable[[str, str, str, str, str], Awaitable[bool]]


def _message_class(name: str, fields: tuple[str, ...], kind: "Field.Type.ValueType") -> Any:
    file = FileDescriptorProto(name="harold.proto", package="harold", syntax="proto3")
    described = [Field(name=field, number=number, type=kind) for number, field in enumerate(fields, 1)]
    file.message_type.add(name=name, field=described)
    pool = DescriptorPool()
    pool.Add(file)
    return GetMessageClass(pool.FindMessageTypeByName(f"harold.{name}"))


TurnCompleteRequest = _message_class("TurnCompleteRequest", FIELDS, Field.TYPE_STRING)
TurnCompleteResponse = _message_class("TurnCompleteResponse", ("accepted",), Field.TYPE_BOOL)


class HaroldServer:
    """Answers `TurnComplete` calls at one address."""

    def __init__(self, accept: Accept) -> None:
        """`accept` takes the request's fields in order, and says whether they are on the disk."""
        self._accept = accept
        method: Any = grpc.unary_unary_rpc_method_handler(self._turn_complete)
        self._server = grpc.aio.server(
            handlers=[grpc.method_handlers_generic_handler("harold.Harold", {"TurnComplete": method})],
            options=[("grpc.so_reuseport", 0)],  # or two engines would each get some of the calls
            maximum_concurrent_rpcs=_MOST_CALLS,
        )

    async def listen(self, host: str, port: int) -> bool:
        """Starts to serve, or returns False if the port cannot be opened."""
        # gRPC is content with either of the addresses of `localhost`, so two engines could both have it.
        host = "127.0.0.1" if host == "localhost" else f"[{host.strip('[]')}]" if ":" in host else host
        try:
            self._server.add_insecure_port(f"{host}:{port}")
        except RuntimeError:
            return False
        await self._server.start()
        return True

    async def close(self) -> None:
        await self._server.stop(_FINISH_SECONDS)

    async def _turn_complete(self, data: bytes, context: Any) -> bytes:
        try:
            request = TurnCompleteRequest.FromString(data)
        except DecodeError:
            await context.abort(grpc.StatusCode.INVALID_ARGUMENT, "this is no TurnCompleteRequest")
        if not await self._accept(*(getattr(request, field) for field in FIELDS)):
            await context.abort(grpc.StatusCode.INTERNAL, "the turn could not be stored")
        return bytes(TurnCompleteResponse(accepted=True).SerializeToString())
