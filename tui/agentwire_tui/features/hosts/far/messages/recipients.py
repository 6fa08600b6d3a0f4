"""Tells the hubs whom a message for each pane would be for, so that they can address one without a link."""

import asyncio

from agentwire_tui.delivery.addressee import set_addressee
from agentwire_tui.delivery.message import Message
from agentwire_tui.delivery.modes import read_modes_async
from agentwire_tui.delivery.snapshot import TerminalSnapshot
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.features.hosts.addressees import addressee_of
from agentwire_tui.features.hosts.far.hubs import Hubs
from agentwire_tui.features.hosts.far.linked_hub import LinkedHub
from agentwire_tui.protocol.events import Event
from agentwire_tui.protocol.link_messages import AddressMessage, PaneAddressed, Recipient, TargetNames
from agentwire_tui.protocol.router import Router


class Recipients(Feature):
    """Looks again whenever a pane's event changes. It reads the screen in memory, and never runs tmux."""

    def __init__(self, context: EngineContext, hubs: Hubs) -> None:
        super().__init__(context)
        self._hubs = hubs
        self._told: dict[str, PaneAddressed] = {}  # by pane
        self._changed: dict[str, None] = {}
        self._task: asyncio.Task[None] | None = None
        hubs.linked.subscribe(self._on_linked)

    def add_requests(self, router: Router) -> None:
        router.add(AddressMessage, self._address_message)

    async def _address_message(self, request: AddressMessage) -> Recipient:
        pane, probe = await self.context.find_pane(request.target), Message("")
        await self.context.delivery.address(probe, pane)
        return _recipient(pane, probe)

    def _on_linked(self, hub: LinkedHub) -> None:
        self.context.events.emitted.unsubscribe(self._on_event)
        self.context.events.emitted.subscribe(self._on_event)
        self._told.clear()
        for id in self.context.panes.by_id:
            self._look_soon(id)

    def _on_event(self, event: Event) -> None:
        if event["type"] == "pane" and self._hubs.by_peer:
            self._look_soon(event["pane"])

    def _look_soon(self, id: str) -> None:
        self._changed[id] = None
        if self._task is None or self._task.done():
            self._task = self.context.tasks.spawn(self._tell_changes())

    async def _tell_changes(self) -> None:
        while self._changed:
            del self._changed[id := next(iter(self._changed))]
            pane, before = self.context.panes.by_id.get(id), self._told.pop(id, None)
            if pane and (event := await self._describe(pane)):
                self._told[id] = event
                for hub in list(self._hubs.by_peer.values()) if event != before else ():
                    hub.send(event)
            await asyncio.sleep(0)

    async def _describe(self, pane: WatchedPane) -> PaneAddressed | None:
        modes, probe = await read_modes_async(*pane.device(), None), Message("")
        if pane.event is None:
            return None
        snapshot = TerminalSnapshot(pane.reader.frame.screen, pane.screen_state, modes)
        set_addressee(probe, snapshot, self.context.active_config.profiles)
        if pane.status.agent:  # the frame may be half drawn
            probe.agent, probe.question, probe.secret = pane.status.agent, None, False
        return PaneAddressed(
            type="pane_addressed",
            recipient=_recipient(pane, probe),
            names=_names(pane),
            agent=pane.event["agent"],
            command=pane.event["command"],
        )


def _recipient(pane: WatchedPane, probe: Message) -> Recipient:
    listed = pane.listed
    return Recipient(
        pane=pane.id,
        recording=pane.output.recording,
        session=listed.session,
        label=listed.label,
        name=listed.name,
        addressee=addressee_of(probe),
    )


def _names(pane: WatchedPane) -> TargetNames:
    listed = pane.listed
    return TargetNames(
        addresses=list(listed.addresses),
        window=listed.window_name,
        name=listed.name,
        own=list(listed.naming.own if listed.naming else ()),
        wrap=pane.wrap_name,
        in_tmux=pane.in_tmux,
        is_agent=pane.status.is_agent,
    )
