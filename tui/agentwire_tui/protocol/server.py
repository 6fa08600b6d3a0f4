"""Serves requests and events on a Unix socket. A client that does not read is cut off."""

import asyncio
import json
import logging
import math
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path

from agentwire_tui.base.errors import OutcomeUnknown, Refused
from agentwire_tui.protocol.descriptors import lack_of_descriptors
from agentwire_tui.protocol.wire import LONGEST_REQUEST, Json, encode

MOST_UNREAD = 32 << 20
_MOST_REQUESTS_AT_ONCE = 32
_FAREWELL_SECONDS = 1.0
# A client that takes less than this is not reading, and nothing is slowed for it.
_READING_BYTES, _READING_SECONDS = 256 << 10, 2.0

log = logging.getLogger(__name__)


class Peer:
    """A client. Sending to it never waits. This base class is one that takes no events."""

    is_relayed = False  # it is a client of a hub, which sees none of this engine's own hosts
    most_unread = MOST_UNREAD
    mask: Callable[[Mapping[str, object]], Mapping[str, object]] | None = None  # applied to all in `send`

    @property
    def unread(self) -> int:
        return 0

    def unread_while_reading(self, waited: float = 0.0) -> int:
        return 0

    def send(self, message: Mapping[str, object]) -> None:
        self.send_encoded(encode(self.mask(message) if self.mask else message))

    def send_encoded(self, line: bytes) -> None:
        """Sends a line."""

    def flush(self) -> None:
        """Writes what has been sent at once."""

    def expect_slow_reply(self) -> None:
        """Lets the client's further requests go ahead of the one that the current task is answering."""

    async def close(self) -> None:
        """Disconnects it."""


class SocketPeer(Peer):
    """A client that is connected to the socket."""

    def __init__(self, writer: asyncio.StreamWriter, on_cut_off: Callable[[], None]) -> None:
        self._writer, self._on_cut_off = writer, on_cut_off
        self._slots = asyncio.Semaphore(_MOST_REQUESTS_AT_ONCE)
        self._slot_holders: set[object] = set()
        self._unsent: list[bytes] = []
        self._flush_booked = False
        self._given = self._written = 0  # bytes: to us, and on to the transport
        self._taken, self._waited = 0, 0.0

    @property
    def unread(self) -> int:
        return self._given - self._written + self._writer.transport.get_write_buffer_size()

    def unread_while_reading(self, waited: float = 0.0) -> int:
        """Returns the bytes that wait for the client, or 0 if it has stopped reading.

        Only the seconds that were `waited` for it count against it: a busy engine writes nothing.
        """
        waiting = self._writer.transport.get_write_buffer_size()
        taken = self._written - waiting
        self._waited += waited
        if waiting < _READING_BYTES or taken - self._taken >= _READING_BYTES:
            self._taken, self._waited = taken, 0.0
        return self._given - taken if self._waited < _READING_SECONDS and not self._writer.is_closing() else 0

    async def answer_when_free(self, start_answer: Callable[[], asyncio.Task[None]]) -> None:
        """Starts to answer a request, once few enough of the client's others are under way."""
        await self._slots.acquire()
        self._slot_holders.add(answering := start_answer())
        answering.add_done_callback(self._free_slot)

    def expect_slow_reply(self) -> None:
        self._free_slot(asyncio.current_task())

    def _free_slot(self, holder: object) -> None:
        if holder in self._slot_holders:
            self._slot_holders.remove(holder)
            self._slots.release()

    def send_encoded(self, line: bytes) -> None:
        """Sends a line. The first in a turn of the loop goes at once, and the others go together."""
        self._unsent.append(line)
        self._given += len(line)
        if not self._flush_booked:
            self._flush_booked = True
            asyncio.get_running_loop().call_soon(self._end_turn)
            self.flush()

    def _end_turn(self) -> None:
        self._flush_booked = False
        self.flush()

    def flush(self) -> None:
        lines, self._unsent = self._unsent, []
        if not lines or self._writer.is_closing():
            return
        if self._writer.transport.get_write_buffer_size() > self.most_unread:
            self._writer.transport.abort()
            self._on_cut_off()
        else:
            self._writer.write(b"".join(lines))
            self._written = self._given

    async def close(self) -> None:
        self.flush()
        self._writer.close()
        try:
            async with asyncio.timeout(_FAREWELL_SECONDS):
                await self._writer.wait_closed()
        except OSError:
            self._writer.transport.abort()


RequestHandler = Callable[
    [Peer, Json], Awaitable[Json]
]  # takes a request, and returns the fields of its reply


class Server:
    """Reads each client's requests, and replies to each when its handler has returned."""

    def __init__(
        self, handle: RequestHandler, on_left: Callable[[Peer], None], warn: Callable[[str], None]
    ) -> None:
        self._handle, self._on_left, self._warn = handle, on_left, warn
        self.peers: set[Peer] = set()
        self._listener: asyncio.Server | None = None

    async def listen(self, path: Path) -> None:
        self.stop_listening()
        path.unlink(missing_ok=True)
        self._listener = await asyncio.start_unix_server(self._serve, path, limit=LONGEST_REQUEST)
        path.chmod(0o600)

    def stop_listening(self) -> None:
        if self._listener:
            self._listener.close()

    async def close(self) -> None:
        await asyncio.gather(*(peer.close() for peer in self.peers))

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if not (self._listener and self._listener.is_serving()):
            writer.close()  # it came as we began to leave, and must not take us for an engine that stays
            return
        peer = SocketPeer(
            writer, lambda: self._warn("a client that was not reading its events has been cut off")
        )
        self.peers.add(peer)
        try:
            # An answer that is under way is finished even if its client leaves.
            async with asyncio.TaskGroup() as requests:
                while line := await _next_request(reader, peer):
                    if line.strip():
                        await peer.answer_when_free(lambda: requests.create_task(self._answer(peer, line)))
        except asyncio.CancelledError:
            pass  # the engine is leaving, and Python 3.11 would log this as a fault
        finally:
            self.peers.discard(peer)
            self._on_left(peer)
            await peer.close()

    async def _answer(self, peer: Peer, line: bytes) -> None:
        request: Json = {}

        def reply(fields: Json) -> None:
            peer.send({"type": "reply", "ref": request.get("ref"), "ok": True, **fields})

        try:
            request = _parse(line)
            reply(await self._handle(peer, request))
        except OutcomeUnknown as doubt:
            reply({"ok": False, "error": str(doubt), "outcome_unknown": True})
        except Refused as refusal:
            reply({"ok": False, "error": str(refusal)})
        except Exception as error:
            if not (cause := lack_of_descriptors(error)):
                log.exception("request %r failed", request.get("request"))
                cause = "the engine failed on this request; `agentwire-tui doctor` names its log"
            reply({"ok": False, "error": cause})


async def _next_request(reader: asyncio.StreamReader, peer: Peer) -> bytes:
    try:
        return await reader.readline()
    except ValueError:
        peer.send({"type": "reply", "ref": None, "ok": False, "error": "a request may be at most 1 MiB"})
    except OSError:
        pass
    return b""


def _parse(line: bytes) -> Json:
    try:
        request = json.loads(line, parse_float=_finite, parse_constant=_finite)
    except (ValueError, RecursionError) as error:
        raise Refused(f"the request is not valid JSON: {error}") from None
    if not isinstance(request, dict):
        raise Refused("a request must be a JSON object")
    return request


def _finite(spelling: str) -> float:
    """Reads a number, and refuses NaN and Infinity, which other clients could not read."""
    if not math.isfinite(number := float(spelling)):
        raise ValueError(f"{spelling[:20]} is not a finite number")
    return number
