"""relay-pty's requests."""

from collections.abc import Callable

from agentwire_tui.base.errors import Refused
from agentwire_tui.delivery.courier import NotTyped
from agentwire_tui.protocol.wire import Json
from agentwire_tui.protocol.wrapped import RELAY_PREFIX, relay_heading
from agentwire_tui.wrap.injection import Injection
from agentwire_tui.wrap.injector import Injector, timestamp
from agentwire_tui.wrap.observer import Observer
from agentwire_tui.wrap.options import Options
from agentwire_tui.wrap.relay_socket import Client, RelaySocket
from agentwire_tui.wrap.terminal import PtyTerminal

LONGEST_ID = 256


class RelayRequests:
    def __init__(
        self, terminal: PtyTerminal, observer: Observer, options: Options, shut_down: Callable[[], None]
    ) -> None:
        self._observer, self._shut_down = observer, shut_down
        self._injection = Injection(terminal, observer, options)
        self.socket = RelaySocket(self._handle)
        self.injector = Injector(self._injection, options, self.socket.tell_pressure)

    async def _handle(self, client: Client, request: Json) -> None:
        match _text(request, "type"):
            case "inject":
                await self._inject(client, request)
            case "status":
                client.send(self._status())
            case "send_enter":
                client.send(await self._send_enter(_id(request)))
            case "shutdown":
                client.send({"type": "shutdown_ack"})
                client.finish_asking()
                self._shut_down()
            case other:
                raise Refused(
                    f"unknown type {other[:40]!r}; there are inject, status, send_enter and shutdown"
                )

    async def _inject(self, client: Client, request: Json) -> None:
        id, sender, body = _id(request), _text(request, "from"), _text(request, "body")
        priority = request.get("priority", 0)
        if type(priority) is not int:
            raise Refused("`priority` must be a whole number")
        text = body if body.startswith(RELAY_PREFIX) else f"{relay_heading(sender, id)}: {body}"
        await self.injector.add(client, id, text, priority)

    def _status(self) -> Json:
        return {
            "type": "status",
            "agent_idle": self._observer.is_idle(self._observer.look()),
            "queue_length": self.injector.waiting,
            "cursor_position": None,
            "last_output_ms": int(self._observer.silent_for * 1000),
        }

    async def _send_enter(self, id: str) -> Json:
        outcome: Json = {"success": True}
        try:
            await self._injection.send_enter()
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
