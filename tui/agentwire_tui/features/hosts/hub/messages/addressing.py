"""Finds a far pane by asking its host, or among the host's last known panes if that does not answer."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.topic import Topic
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.engine.panes.targets import find_target
from agentwire_tui.features.hosts.addressees import is_asking
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.features.hosts.hub.link.incoming import BadMessage
from agentwire_tui.features.hosts.hub.link.requests import NotSent, ReplyLost
from agentwire_tui.features.hosts.hub.targets import Next, by_host, with_hints
from agentwire_tui.protocol.events import Event, Pane
from agentwire_tui.protocol.host_names import split_host
from agentwire_tui.protocol.link_messages import AddressMessage, PaneAddressed, Recipient, TargetNames
from agentwire_tui.protocol.request import ReplyT, Request
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.scripting import FindPanes, FoundPanesReply
from agentwire_tui.protocol.server import Peer
from agentwire_tui.protocol.wire import encode
from agentwire_tui.store.kept_rows import KeptRows
from agentwire_tui.tmux.listing import ListedPane, PaneAddress, PaneName

ANSWER_SECONDS = 2.0  # then a host counts as silent, and its last panes are used
# For a host's first attempt, as its last panes may be days old; and for a target that they do not settle.
PATIENT_SECONDS = 10.0
_MOST_PANES, _LARGEST_DESCRIPTION = 4000, 16 << 10  # a host's last panes and its new ones are both here


class _Status(NamedTuple):
    is_agent: bool


@dataclass(eq=False)
class _NamedPane:
    """A last known pane, as `find_target` needs it. Its names lack the host's."""

    id: str
    listed: ListedPane
    in_tmux: bool
    wrap_name: str | None
    status: _Status


class Addressing(Feature):
    """Keeps, also across a restart, how each far pane can be named and whom a message for it is for."""

    def __init__(self, context: EngineContext, hosts: Hosts) -> None:
        super().__init__(context)
        self._hosts, self._rows = hosts, KeptRows(context.store, "far_recipient/")
        self._by_host: dict[str, dict[str, PaneAddressed]] = {}  # and by pane
        self._overdue: dict[asyncio.Task[object], Host] = {}
        self.answered: Topic[[Host]] = Topic(context.faults.handler_for("following a host"))
        hosts.accept(PaneAddressed, self._on_addressed)
        hosts.came_up.subscribe(self._drop_closed)

    def add_requests(self, router: Router) -> None:
        router.wrap(FindPanes, self._find_panes)

    async def start(self) -> None:
        for id, row in (await self._rows.load()).items():
            if (name := split_host(id)[1]) in self._hosts.by_name:
                self._by_host.setdefault(str(name), {})[id] = row
            else:
                self._rows.save_soon(id, None)
        self.context.events.emitted.subscribe(self._on_event)

    def is_silent(self, host: Host) -> bool:
        """Whether the host has left a question unanswered, although its link may not have timed out."""
        return host in self._overdue.values()

    def trouble_of(self, host: Host, outcome: str = "") -> str:
        """Says why the host cannot be reached. The `outcome` comes before the cause, which may be long."""
        so = f", so {outcome}" if outcome else ""
        if host.state == "connecting":
            return f"{host.name} is not connected yet{so}"
        return (
            f"{host.name} does not answer{so}" if host.is_up else f"{host.name} is down{so} ({host.reason})"
        )

    def asks_for_password(self, host: Host, pane: str) -> bool:
        known, prompt = self._by_host.get(host.name, {}).get(pane), host.prompts.get(pane)
        return bool(known and known["recipient"]["addressee"]["secret"]) or bool(
            prompt and prompt["kind"] == "secret"
        )

    async def find(self, host: Host, targets: Sequence[str]) -> list[str]:
        """Returns the ids of the panes that these targets name on the host, or raises `Refused`."""

        def from_memory() -> FoundPanesReply:
            return {"panes": list(dict.fromkeys(self._last_known(host, each)["pane"] for each in targets))}

        return (await self.ask(host, FindPanes(targets=list(targets)), from_memory))["panes"]

    async def address(self, host: Host, target: str) -> tuple[Recipient, bool]:
        """Returns whom a message for this target is for, and whether the host has said so just now."""
        remembered = []

        def from_memory() -> Recipient:
            remembered.append(self.last_recipient(host, target))
            return remembered[-1]

        return await self.ask(host, AddressMessage(target=target), from_memory), not remembered

    def last_recipient(self, host: Host, target: str) -> Recipient:
        """Like `address`, without asking. It refuses a pane that asks, as an answer must not come late."""
        pane, trouble = self._last_known(host, target), self.trouble_of(host)
        known = self._description_of(host, pane)
        if pane["state"] == "dead":
            raise Refused(f"the program in {pane['name']} has gone")
        if known is None or (known["agent"], known["command"]) != (pane["agent"], pane["command"]):
            raise Refused(f"{trouble}, and what runs in {pane['name']} is not known")
        addressee = known["recipient"]["addressee"]
        if is_asking(addressee) or (pane["state"] == "blocked" and not addressee["agent"]):
            raise Refused(f"{trouble}, and a text for the prompt in {pane['name']} is not kept for later")
        return known["recipient"]

    async def ask(self, host: Host, request: Request[ReplyT], from_memory: Callable[[], ReplyT]) -> ReplyT:
        """Returns the reply to a request that changes nothing, or `from_memory()` if none comes soon."""
        patience = 0.0 if self.is_silent(host) else ANSWER_SECONDS
        asking = self.context.tasks.spawn(_reply_to(host, request))
        await asyncio.wait([asking], timeout=patience if host.was_tried.is_set() else PATIENT_SECONDS)
        if not asking.done():
            self._overdue[asking] = host
            asking.add_done_callback(self._on_answered)
            try:
                return from_memory()
            except Refused:
                await asyncio.wait([asking], timeout=PATIENT_SECONDS if host.was_tried.is_set() else None)
        reply = asking.result() if asking.done() else None
        if reply is None or isinstance(reply, NotSent | ReplyLost):
            return from_memory()
        if isinstance(reply, Refused):
            raise reply
        return reply

    async def _find_panes(self, request: FindPanes, peer: Peer, near: Next) -> FoundPanesReply:
        found: list[str] = []
        for host, targets in await by_host(self._hosts, request.targets):
            if host:
                peer.expect_slow_reply()
                found += await self.find(host, targets)
            else:
                async with with_hints(self._hosts, peer):
                    found += (await near(FindPanes(targets=targets)))["panes"]
        return {"panes": list(dict.fromkeys(found))}

    def _on_answered(self, asking: asyncio.Task[object]) -> None:
        if not self.is_silent(host := self._overdue.pop(asking)) and not asking.cancelled():
            self.answered.publish(host)

    def _last_known(self, host: Host, target: str) -> Pane:
        if pane := host.panes.get(f"{target}@{host.name}"):
            return pane
        described = [self._description_of(host, pane) for pane in host.panes.values()]
        named = [_named_pane(each["recipient"]["pane"], each["names"]) for each in described if each]
        if not named or len(named) < len(described):  # the name could mean one of the others
            raise Refused(f"{self.trouble_of(host)}, and its panes are not known")
        try:
            return host.panes[f"{find_target(target, named).id}@{host.name}"]
        except Refused as error:
            raise Refused(f"{self.trouble_of(host)}; when it was last heard, {error}") from None

    def _description_of(self, host: Host, pane: Pane) -> PaneAddressed | None:
        known = self._by_host.get(host.name, {}).get(pane["pane"])
        return known if known and known["recipient"]["recording"] == pane.get("recording") else None

    def _on_addressed(self, host: Host, event: PaneAddressed) -> None:
        id, panes = event["recipient"]["pane"], self._by_host.setdefault(host.name, {})
        if (id not in panes and len(panes) >= _MOST_PANES) or len(encode(event)) > _LARGEST_DESCRIPTION:
            raise BadMessage("a limit is passed")
        if not event["names"]["addresses"]:
            raise BadMessage("`addresses` is empty")
        if panes.get(id) != event:
            panes[id] = event
            self._rows.save_soon(id, event)

    def _on_event(self, event: Event) -> None:
        if event["type"] == "pane" and event["state"] == "gone":
            panes = self._by_host.get(event.get("host") or "", {})
            known = panes.get(event["pane"])
            # A new tmux server's pane may have been described already, under the same id.
            if known and known["recipient"]["recording"] == event.get("recording"):
                del panes[event["pane"]]
                self._rows.save_soon(event["pane"], None)

    def _drop_closed(self, host: Host) -> None:
        panes = self._by_host.get(host.name, {})
        for id in panes.keys() - host.panes.keys():
            del panes[id]
            self._rows.save_soon(id, None)


async def _reply_to(host: Host, request: Request[ReplyT]) -> ReplyT | Refused:
    try:
        return await host.forward(request)
    except Refused as refusal:
        return refusal


def _named_pane(id: str, names: TargetNames) -> _NamedPane:
    listed = ListedPane(
        id=split_host(id)[0],
        addresses=[PaneAddress(*address) for address in names["addresses"]],
        command="",
        folder="",
        size=(0, 0),
        progress=(0, 0, 0),
        piped=False,
        dead=False,
        visible=False,
        in_use=False,
        window_name=names["window"],
        naming=PaneName(names["name"], tuple(names["own"])),
    )
    return _NamedPane(listed.id, listed, names["in_tmux"], names["wrap"], _Status(names["is_agent"]))
