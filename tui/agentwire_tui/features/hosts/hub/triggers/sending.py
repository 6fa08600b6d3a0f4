"""Keeps the triggers on each host, and their state, up to date."""

import asyncio
import contextlib
import json
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from math import inf
from typing import Literal

from agentwire_tui.base.errors import Refused
from agentwire_tui.config.load import Config
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.hosts.hub.host import Host, Lacking
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.features.hosts.hub.leading import Leading
from agentwire_tui.features.hosts.hub.triggers.shared_state import SharedState
from agentwire_tui.features.hosts.hub.triggers.splitting import HostShare, SplitTrigger
from agentwire_tui.features.hosts.identity import hub_id
from agentwire_tui.features.hosts.trigger_digests import OwnDigests, Version
from agentwire_tui.protocol.link_triggers import ListOwnTriggers, OwnTriggersChanged, SendDocument

_PART_CHARACTERS = 200_000  # of ASCII, which at most doubles in a request
_PAUSE_SECONDS = 0.1  # between two updates, for a busy trigger that sets a variable
# A host learns whether its trigger equals ours, so it may not try out secrets at its own pace.
_COMPARING_SECONDS = 2.0
_IN_FLIGHT_SECONDS = 60.0


@dataclass
class _Sent:
    """What one host has been sent."""

    share: HostShare | None = None
    # The versions that an edit has replaced, by id, each with the time until which its hits may still come.
    replaced: dict[str, tuple[SplitTrigger, float]] = field(default_factory=dict)
    documents: dict[str, str] = field(default_factory=dict)  # over the present link
    compared: Config | None = None  # the config that was last sent
    compared_at: float = -inf
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    is_stale: bool = False
    updating: asyncio.Task[None] | None = None
    comparing: asyncio.Task[None] | None = None


class TriggerSender(Feature):
    """Sends to the hosts on which this engine leads: on each new link, and after each change."""

    def __init__(self, context: EngineContext, hosts: Hosts, leading: Leading, state: SharedState) -> None:
        super().__init__(context)
        self._hosts, self.state = hosts, state
        self._sent: dict[Host, _Sent] = {}
        self._digests = OwnDigests()
        leading.preparations.insert(0, self._prepare)
        hosts.accept(OwnTriggersChanged, self._on_own_triggers_changed)
        hosts.removed.subscribe(self._on_removed)
        state.changed.subscribe(self._update_all)

    def config_changed(self, before: Config) -> None:
        self._update_all()

    def share_of(self, host: Host) -> HostShare:
        sent = self._sent.setdefault(host, _Sent())
        if sent.share is None or sent.share.config is not self.config:
            before, sent.share = sent.share, HostShare(self.config, host.name, hub_id())
            if before and before.config is sent.compared:  # else the host never had it
                sent.replaced |= {id: (split, inf) for id, split in before.by_id.items()}
            now = time.monotonic()
            sent.replaced = {
                id: entry
                for id, entry in sent.replaced.items()
                if id not in sent.share.by_id and now < entry[1]
            }
        return sent.share

    def sent_as(self, host: Host, id: str) -> SplitTrigger | None:
        """Returns the trigger that has this id on the host, or had it until an edit."""
        if split := self.share_of(host).by_id.get(id):
            return split
        split, until = self._sent[host].replaced.get(id, (None, 0))
        return split if time.monotonic() < until else None

    async def _prepare(self, host: Host) -> None:
        sent = self._sent.setdefault(host, _Sent())
        async with sent.lock:
            sent.documents.clear()
            try:
                await self._send(host, sent)
            except Lacking as lacking:
                host.warn(f"your triggers do not run there: {lacking}")

    def _on_removed(self, host: Host) -> None:
        self._sent.pop(host, None)

    def _on_own_triggers_changed(self, host: Host, event: OwnTriggersChanged) -> None:
        if (sent := self._sent.get(host)) and sent.comparing is None:
            sent.comparing = self.context.tasks.spawn(self._compare_again(host, sent))

    async def _compare_again(self, host: Host, sent: _Sent) -> None:
        await asyncio.sleep(_COMPARING_SECONDS - (time.monotonic() - sent.compared_at))
        async with sent.lock:
            sent.comparing = None
            if host.leads and host.link:
                with contextlib.suppress(Refused):  # the next link compares them
                    await self._send(host, sent, compare=True)

    def _update_all(self) -> None:
        for host, sent in self._sent.items():
            sent.is_stale = True
            if sent.updating is None or sent.updating.done():
                sent.updating = self.context.tasks.spawn(self._update(host, sent))

    async def _update(self, host: Host, sent: _Sent) -> None:
        while sent.is_stale and host.leads and host.link:
            async with sent.lock:
                sent.is_stale = False
                with contextlib.suppress(Refused):  # the next link sends it all
                    await self._send(host, sent)
            await asyncio.sleep(_PAUSE_SECONDS)

    async def _send(self, host: Host, sent: _Sent, compare: bool = False) -> None:
        """Sends the state first, so that no trigger runs there before its mute is known."""
        own = None
        if compare or sent.compared is not self.config or "triggers" not in sent.documents:
            sent.compared_at = time.monotonic()
            own = {
                (t["room"], t["name"]): t["digest"] for t in (await host.call(ListOwnTriggers()))["triggers"]
            }
        share = self.share_of(host)
        document = None if own is None else share.document(self._copies(own))
        if document:
            sent.compared = share.config
        await self._send_document(host, sent, "state", self.state.document(host, share))
        if document:
            await self._send_document(host, sent, "triggers", document)
            until = time.monotonic() + _IN_FLIGHT_SECONDS
            if share is sent.share:
                sent.replaced = {id: (split, min(end, until)) for id, (split, end) in sent.replaced.items()}

    def _copies(self, own: Mapping[Version, str]) -> dict[Version, str]:
        return {
            version: digest
            for version, digest in self._digests.of(self.config).items()
            if own.get(version) == digest
        }

    async def _send_document(
        self, host: Host, sent: _Sent, name: Literal["triggers", "state"], document: object
    ) -> None:
        text = json.dumps(document, separators=(",", ":"))
        if text != sent.documents.get(name):
            sent.documents.pop(name, None)
            for offset in range(0, len(text), _PART_CHARACTERS):
                end = offset + _PART_CHARACTERS
                part = SendDocument(
                    document=name, offset=offset, text=text[offset:end], is_last=end >= len(text)
                )
                await host.call(part)
            sent.documents[name] = text
