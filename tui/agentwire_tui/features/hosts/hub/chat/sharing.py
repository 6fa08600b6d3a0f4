"""Has each host leave this engine the bots and ports that both want, and takes over the host's messages."""

import asyncio
import contextlib
from collections.abc import Iterable

from agentwire_tui.base.errors import Refused
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.chat.feature import ChatFeature
from agentwire_tui.features.chat.message import ChatAddress, PaneRef
from agentwire_tui.features.chat.sent_messages import SentMessage
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.features.hosts.hub.leading import Leading
from agentwire_tui.features.hosts.identity import engine_id, hub_id, hub_name
from agentwire_tui.features.sharing import Sharing
from agentwire_tui.protocol.host_names import on_host
from agentwire_tui.protocol.link_chat import MOST_HANDED_MESSAGES, ClaimShared, HandedMessage

_LONGEST_FIELD = 1000


class ClaimSender(Feature):
    """It also opens the links while this engine has a chat, which must hear of every far prompt."""

    def __init__(
        self, context: EngineContext, hosts: Hosts, leading: Leading, sharing: Sharing, chat: ChatFeature
    ) -> None:
        super().__init__(context)
        self._hosts, self._leading, self._sharing, self._chat = hosts, leading, sharing, chat
        self._told: dict[Host, frozenset[str]] = {}  # over the present link
        self._engines: dict[Host, str] = {}
        self._claiming: dict[Host, asyncio.Lock] = {}
        hosts.preparations.append(self._prepare)
        hosts.unlinked.subscribe(self._on_unlinked)
        hosts.removed.subscribe(self._on_unlinked)

    def claimed_of(self, engine: str) -> frozenset[str]:
        """Returns what we have claimed of that engine, if it is one of our hosts."""
        return frozenset().union(
            *(told for host, told in self._told.items() if self._engines[host] == engine)
        )

    async def start(self) -> None:
        self._sharing.changed.subscribe(self._on_sharing_changed)
        self._on_sharing_changed()

    def _on_sharing_changed(self) -> None:
        self._leading.is_lasting = self._sharing.uses_any_for("chat")
        if self._leading.is_lasting:
            self._hosts.connect()
            self.context.lifetime.work_changed.publish()
        for host in self._told:
            self.context.tasks.spawn(self._claim_again(host))

    def _on_unlinked(self, host: Host) -> None:
        for table in (self._told, self._engines, self._claiming):
            table.pop(host, None)

    async def _prepare(self, host: Host) -> None:
        if ClaimShared.wire_name in host.capabilities:
            await self._claim(host)

    async def _claim_again(self, host: Host) -> None:
        with contextlib.suppress(Refused):  # the next link says it
            await self._claim(host)

    async def _claim(self, host: Host) -> None:
        async with self._claiming.setdefault(host, asyncio.Lock()):
            while (used := self._sharing.used) != self._told.get(host):
                request = ClaimShared(
                    engine_id=engine_id(self.context), hub=hub_id(), name=hub_name(), digests=sorted(used)
                )
                reply = await host.call(request)
                self._told[host], self._engines[host] = used, reply["engine_id"]
                self._sharing.claims_changed.publish()
                if self._chat.runtime and used:
                    await self._chat.runtime.take_over(self._read(host, reply["messages"]))

    def _read(
        self, host: Host, handed: Iterable[HandedMessage]
    ) -> dict[tuple[ChatAddress, str], SentMessage]:
        """Puts the messages in our terms. Only a server of this machine may speak of another host's pane."""
        messages = {}
        for message in list(handed)[-MOST_HANDED_MESSAGES:]:
            recording, name = message["about_id"], message["about_name"]
            if any(len(str(field)) > _LONGEST_FIELD for field in message.values()):
                continue
            if "@" not in recording:
                recording, name = on_host(recording, host.name), on_host(name, host.name)
            elif host.settings.ssh:
                continue
            to = ChatAddress(message["channel"], message["recipient"])
            sent = SentMessage(PaneRef(recording, name), message["subject_id"], message["awaits_answer"])
            messages[to, message["id"]] = sent
        return messages
