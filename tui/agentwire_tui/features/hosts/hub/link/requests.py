"""One connection to a host: its messages, and the requests that await a reply."""

import asyncio
import itertools
import json
import re
from collections.abc import Callable
from typing import NoReturn

from agentwire_tui.base.errors import OutcomeUnknown, Refused
from agentwire_tui.features.hosts.hub.link.lines import Line, LinkLines
from agentwire_tui.features.hosts.hub.link.process import LinkProcess
from agentwire_tui.features.hosts.ssh.failure import Failure
from agentwire_tui.protocol.link import LONGEST_LINK_MESSAGE
from agentwire_tui.protocol.wire import LONGEST_REQUEST, Json, encode
from agentwire_tui.text.controls import one_line

MOST_OPEN_REQUESTS = 256
LONGEST_BANNER = 1 << 20
_MOST_UNSENT = 8 << 20
_REPLY_SECONDS = 600.0
_MOST_MARKS = 1_000_000  # of commas and brackets; parsing more would stall the engine
_LONGEST_ERROR = 2000
_NO_REPLY_WANTED = "-"
_REPLY_HEAD = re.compile(rb'\{"type": ?"reply", ?"ref": ?"(\d+)"')


class LinkEnded(Exception):
    """The host's output has ended."""


class LinkFailed(Exception):
    """The hub gives the link up."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class NotSent(Refused):
    """A request has not left this machine, so it has had no effect."""


class ReplyLost(OutcomeUnknown):
    """A request has been sent, and no reply can be had. So it may or may not have been carried out."""


class Link:
    """Passes requests to one process, and takes whatever that prints as data."""

    def __init__(
        self,
        host: str,
        process: LinkProcess,
        refuse: Callable[[str], None],
        unread_by_clients: Callable[[float], int],
    ) -> None:
        """`refuse` is told what was wrong with each line that is dropped."""
        self._host, self.process, self._refuse = host, process, refuse
        self.input = LinkLines(process.output, unread_by_clients)
        self._lines = self.input.read()
        self._references = itertools.count()
        self._waiting: dict[str, tuple[asyncio.Future[Json], asyncio.TimerHandle]] = {}
        self._is_closed = False

    async def await_greeting(self) -> Json:
        """Skips what the login shell prints, and returns the bridge's first line. Raises `LinkEnded`."""
        async for line in self._lines:
            if (message := _parse(line)) and message["type"] == "bridge":
                return message
            if self.input.bytes_read > LONGEST_BANNER:
                problem = f"its shell has printed over {LONGEST_BANNER >> 20} MiB before `bridge` began"
                raise LinkFailed(Failure("other", problem))
        raise LinkEnded

    async def listen(self, on_message: Callable[[Json], None]) -> NoReturn:
        """Passes on replies and other messages until the link ends, and then raises `LinkEnded`."""
        async for line in self._lines:
            if (message := _parse(line)) is None:
                self._refuse_line(line)
            elif message["type"] != "reply":
                on_message(message)
            elif self._take_reply(message):
                await asyncio.sleep(0)  # so that its client gets the reply before the events after it
        raise LinkEnded

    async def exchange(self, request: Json, is_heartbeat: bool = False) -> Json:
        """Sends a request and returns its unchecked reply. Raises `NotSent`, `ReplyLost` or `Refused`."""
        reference, loop = str(next(self._references)), asyncio.get_running_loop()
        line = encode({**request, "ref": reference})
        if len(line) > LONGEST_REQUEST:
            raise Refused("a request may be at most 1 MiB")
        if not self._is_open:
            raise NotSent(f"the link to {self._host} is down")
        if not is_heartbeat and len(self._waiting) >= MOST_OPEN_REQUESTS:
            raise NotSent(f"{self._host} has yet to answer {MOST_OPEN_REQUESTS} requests")
        if not is_heartbeat and self.process.unsent > _MOST_UNSENT:
            raise NotSent(f"{self._host} has yet to read {_MOST_UNSENT >> 20} MiB of requests")
        late = f"{self._host} has not replied within {_REPLY_SECONDS / 60:g} minutes"
        awaited: asyncio.Future[Json] = loop.create_future()
        self._waiting[reference] = awaited, loop.call_later(_REPLY_SECONDS, self._give_up, reference, late)
        self.process.write(line)
        reply = await awaited
        if reply["ok"] is False:
            kind = OutcomeUnknown if reply.get("outcome_unknown") is True else Refused
            raise kind(f"{self._host}: {one_line(reply['error'], _LONGEST_ERROR)}")
        return reply

    def tell(self, request: Json) -> None:
        """Sends a request whose reply is of no interest, unless the host has stopped reading."""
        if self._is_open and self.process.unsent <= _MOST_UNSENT:
            self.process.write(encode({**request, "ref": _NO_REPLY_WANTED}))

    async def close(self) -> None:
        self._is_closed = True
        for reference in list(self._waiting):
            self._give_up(reference, f"the link to {self._host} ended before its reply")
        await self.process.end()

    @property
    def _is_open(self) -> bool:
        return not self._is_closed and self.process.takes_input

    def _take_reply(self, reply: Json) -> bool:
        """Returns whether a request has got it."""
        reference, is_done = reply.get("ref"), reply.get("ok")
        if reference == _NO_REPLY_WANTED:
            return False
        if not isinstance(reference, str) or reference not in self._waiting:
            self._refuse("a reply that nobody has asked for")
            return False
        if not (is_done is True or (is_done is False and isinstance(reply.get("error"), str))):
            self._refuse("a reply that says neither yes nor no")
            self._give_up(reference, f"{self._host}'s reply could not be read")
        elif awaited := self._stop_waiting(reference):
            awaited.set_result(reply)
        return True

    def _refuse_line(self, line: Line) -> None:
        too_large = f"over {LONGEST_LINK_MESSAGE >> 20} MiB"
        self._refuse("a line that is no event and no reply" if line.is_whole else f"a message of {too_large}")
        if (head := _REPLY_HEAD.match(line.data)) and head[1].decode() in self._waiting:
            problem = "could not be read" if line.is_whole else f"is {too_large}"
            self._give_up(head[1].decode(), f"{self._host}'s reply {problem}")

    def _give_up(self, reference: str, cause: str) -> None:
        if awaited := self._stop_waiting(reference):
            awaited.set_exception(ReplyLost(f"{cause}, so this may or may not have been done"))

    def _stop_waiting(self, reference: str) -> "asyncio.Future[Json] | None":
        """Returns the request's future, unless its task has been cancelled."""
        awaited, timer = self._waiting.pop(reference)
        timer.cancel()
        return None if awaited.done() else awaited


def _parse(line: Line) -> Json | None:
    data = line.data
    if not line.is_whole or (len(data) > _MOST_MARKS and sum(map(data.count, b",[{")) > _MOST_MARKS):
        return None
    try:
        message = json.loads(data.decode())
    except (ValueError, RecursionError):
        return None
    return message if isinstance(message, dict) and isinstance(message.get("type"), str) else None
