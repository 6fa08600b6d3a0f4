"""Answers relay-pty's requests."""

from collections.abc import Callable

from agentwire_tui.base.errors import Refused
from agentwire_tui.delivery.screen_check import NotTyped
from agentwire_tui.protocol.wire import Json
from agentwire_tui.protocol.wrapped import RELAY_PREFIX, relay_heading
from agentwire_tui.wrap.options import WrapOptions
from agentwire_tui.wrap.output_follower import OutputFollower
from agentwire_tui.wrap.relay_delivery import RelayDelivery
from agentwire_tui.wrap.relay_queue import RelayQueue, timestamp
from agentwire_tui.wrap.relay_socket import RelayClient, RelaySocket
from agentwire_tui.wrap.terminal import PtyTerminal

LONGEST_ID = 256


class RelayRequests:
    """Checks each request from the socket, and carries it out."""

    def __init__(
        self,
        terminal: PtyTerminal,
        follower: OutputFollower,
        options: WrapOptions,
        shut_down: Callable[[], None],
    ) -> None:
        self._follower, self._shut_down = follower, shut_down
        self._delivery = RelayDelivery(terminal, follower, options)
        self.socket = RelaySocket(self._handle)
        self.queue = RelayQueue(self._delivery, options, self.socket.send_backpressure)

    async def _handle(self, client: RelayClient, request: Json) -> None:
        match _text(request, "type"):
            case "inject":
                await self._inject(client, request)
            case "status":
                client.send(self._status())
            case "send_enter":
                client.send(await self._send_enter(_id(request)))
            case "shutdown":
                client.send({"type": "shutdown_ack"})
                client.end_requests()
                self._shut_down()
            case other:
                raise Refused(
                    f"unknown type {other[:40]!r}; there are inject, status, send_enter and shutdown"
                )

    async def _inject(self, client: RelayClient, request: Json) -> None:
        id, sender, body = _id(request), _text(request, "from"), _text(request, "body")
        priority = request.get("priority", 0)
        if type(priority) is not int:
            raise Refused("`priority` must be a whole number")
        text = body if body.startswith(RELAY_PREFIX) else f"{relay_heading(sender, id)}: {body}"
        await self.queue.add(client, id, text, priority)

    def _status(self) -> Json:
        return {
            "type": "status",
            "agent_idle": self._follower.is_idle(self._follower.current_screen()),
            "queue_length": self.queue.waiting,
            "cursor_position": None,
            "last_output_ms": int(self._follower.silent_for * 1000),
        }

    async def _send_enter(self, id: str) -> Json:
        outcome: Json = {"success": True}
        try:
            await self._delivery.send_enter()
        except NotTyped as refusal:
            outcome = {"success": False, "error": str(refusal)}
        return {"type": "send_enter_result", "id": id, **outcome, "timestamp": timestamp()}


def _text(request: Json, name: str) -> str:
    if not isinstance(value := request.get(name), str):
        raise Refused(f"`{name}` must be a string" if name in request else f"missing field `{name}`")
    return value


def _id(request: Json) -> str:
    if len(id := _text(request, "id")) > LONGEST_ID:
        raise Refused(f"`id` may be at most {LONGEST_ID} characters")
    return id
