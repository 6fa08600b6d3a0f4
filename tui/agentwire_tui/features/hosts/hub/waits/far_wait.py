"""One client's wait for one far pane, which is asked of the host again on each new link."""

import asyncio
import time
from collections.abc import Mapping
from typing import Any

from agentwire_tui.base.errors import Refused
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.features.hosts.hub.link.requests import NotSent, ReplyLost
from agentwire_tui.features.hosts.hub.messages.addressing import Addressing
from agentwire_tui.features.hosts.hub.messages.feature import FarMessages
from agentwire_tui.protocol.host_names import on_host
from agentwire_tui.protocol.scripting import AwaitReply, WaitFor, WaitProgress, WaitStatus
from agentwire_tui.protocol.server import Peer

_CHECK_SECONDS = 0.1


class FarWait(Peer):
    """To the host it is a client of its own, so it gets only its own events, and ends only its own wait."""

    def __init__(
        self,
        hosts: Hosts,
        addressing: Addressing,
        messages: FarMessages,
        host: Host,
        pane: str,
        request: WaitFor | AwaitReply,
        name: str = "",
    ) -> None:
        """The request is in the host's terms, and is for this pane alone."""
        self._hosts, self._addressing, self._messages = hosts, addressing, messages
        self._host, self._pane, self._request = host, pane, request
        known = host.panes.get(pane)
        self._name = known["name"] if known else name or pane
        self._recording = known.get("recording") if known else None
        self._agent: str | None = None  # the last that the pane had while the host was waiting
        self._client: Peer | None = None
        self._is_there = self._has_heard = False
        self._progress = self._event("waiting", f"{self._name}; {host.name} does not answer")
        self.has_begun = asyncio.Event()
        self.refusal: Refused | None = None  # if it could not begin

    def report_to(self, client: Peer) -> WaitProgress:
        """Returns how the wait stands. The client gets each change from now on."""
        self._client = client
        return self._progress

    def send(self, message: Mapping[str, Any]) -> None:
        if message["type"] == "wait" and message["pane"] == self._pane:
            self._has_heard = True
            reason = message["reason"] and f"{message['reason']} (on {self._host.name})"
            self._tell(message["status"], reason, message["text"])

    async def run(self) -> None:
        try:
            while self._progress["status"] == "waiting":
                try:
                    await self._check()
                except Refused as refusal:
                    self.refusal = refusal
                    self._tell("failed", str(refusal))
                self.has_begun.set()
                await asyncio.sleep(_CHECK_SECONDS)
        finally:
            self._hosts.context.tasks.spawn(self._host.drop_client(self))

    async def _check(self) -> None:
        request, name = self._request, self._host.name
        has_pattern = isinstance(request, WaitFor) and request.pattern is not None
        if self._is_there and self in self._host.clients:
            self._agent = self._agent_now() or self._agent
            return
        if self._is_there and has_pattern:
            raise Refused(f"the link to {name} has ended, so a match in {self._name} could have been missed")
        self._is_there = False
        if (host := self._hosts.by_name.get(name)) is None:
            raise Refused(f"{name} has left the config")
        self._host = host
        if has_pattern and not host.is_up:
            raise Refused(f"{self._addressing.trouble_of(host)}, so a match in {self._name} would be missed")
        if hindrance := self._hindrance():
            self._tell("waiting", f"{self._goal()}; {hindrance}")
        elif isinstance(request, WaitFor) and (ending := self._how_it_ended()):
            is_wanted = request.until == "exit" and not has_pattern
            self._tell(*(("done", "") if is_wanted else ("failed", ending)))
        else:
            await self._ask_host()

    def _hindrance(self) -> str:
        """Says why the host cannot do the waiting yet. Raises `Refused` if the message will not reach it."""
        request, outbox, host = self._request, self._messages.outbox, self._host
        held = []
        if isinstance(request, AwaitReply):
            if queued := outbox.table.by_id.get(on_host(request.id, host.name)):
                if (verdict := queued.message.verdict) and queued.message.finished:
                    raise Refused(f"the message is {verdict.status}: {verdict.reason}")
                held = [queued]
        elif request.pattern is None and request.until in (None, "idle"):
            held = [queued for queued in outbox.waiting_for(host.name) if queued.pane == self._pane]
        if held:
            message = held[0].message
            return f"message {message.id} is {message.verdict.status}: {message.verdict.reason}".rstrip(": ")
        is_linked = host.is_up and host.link is not None
        return "" if is_linked else self._addressing.trouble_of(host)

    def _how_it_ended(self) -> str:
        """Says what has ended while the link was down, which a new wait there would not notice."""
        pane = self._host.panes.get(self._pane)
        if self._recording and (pane is None or pane.get("recording") != self._recording):
            return f"{self._name} has closed"
        return f"{self._agent} has exited in {self._name}" if self._agent and not self._agent_now() else ""

    def _agent_now(self) -> str | None:
        pane = self._host.panes.get(self._pane)
        if pane and pane["watching"] == "ignored":  # an editor that it has opened
            return self._agent
        return pane["agent"] if pane else None

    async def _ask_host(self) -> None:
        self._has_heard = False
        try:
            reply = await self._host.forward(self._request, self)
        except (NotSent, ReplyLost):
            if self in self._host.clients:
                raise  # the link lasts, so the next try would end the same way
            return
        self._is_there, self._agent = True, self._agent_now()
        for progress in [] if self._has_heard else reply["waits"]:
            self.send(progress)

    def _goal(self) -> str:
        if isinstance(self._request, AwaitReply):
            return f"the reply of {self._name}"
        goals = {"idle": "be idle", "blocked": "open a prompt", "exit": "exit"}
        return f"{self._name} to {goals[self._request.until or 'idle']}"

    def _tell(self, status: WaitStatus, reason: str, text: str = "") -> None:
        before = self._progress
        if before["status"] == "waiting" and (status, reason) != ("waiting", before["reason"]):
            self._progress = self._event(status, reason, text)
            if self._client:
                self._client.send(self._progress)

    def _event(self, status: WaitStatus, reason: str, text: str = "") -> WaitProgress:
        return WaitProgress(
            type="wait",
            time=time.time(),
            pane=self._pane,
            name=self._name,
            status=status,
            reason=reason,
            text=text,
        )
