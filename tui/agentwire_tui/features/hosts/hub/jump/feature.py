"""Carries out `jump` for a far pane: selects it there, and shows a local pane that is attached."""

import asyncio
from collections import defaultdict

from agentwire_tui.base.errors import Refused
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.features.hosts.hub.jump.attach_command import typed_command, window_command
from agentwire_tui.features.hosts.hub.jump.attached_panes import AttachedPanes
from agentwire_tui.features.hosts.hub.jump.evidence import look_into
from agentwire_tui.features.hosts.hub.targets import Next, locate, with_hints
from agentwire_tui.protocol.host_names import on_host
from agentwire_tui.protocol.jump import Selected, SelectPane
from agentwire_tui.protocol.panes import JumpToPane
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.server import Peer
from agentwire_tui.tmux.clients import asking_client, show_pane
from agentwire_tui.tmux.server import TmuxAbsent, TmuxError


class FarJump(Feature):
    def __init__(self, context: EngineContext, hosts: Hosts, attached: AttachedPanes) -> None:
        super().__init__(context)
        self._hosts, self._attached = hosts, attached
        self._jumping: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)  # by host
        self._latest: JumpToPane | None = None
        self._sessions: dict[str, tuple[str, int]] = {}  # by host: our last window, and its session there

    def add_requests(self, router: Router) -> None:
        router.wrap(JumpToPane, self._jump)

    async def _jump(self, request: JumpToPane, peer: Peer, near: Next) -> None:
        self._latest = request
        host, target = await locate(self._hosts, request.target)
        if host is None:
            async with with_hints(self._hosts, peer):
                await near(request.replace(target=target))
            return
        peer.expect_slow_reply()
        async with self._jumping[host.name]:  # or a key pressed twice would open two windows
            try:
                await self._jump_far(request, host, target, peer)
            except TmuxError as error:
                raise Refused(str(error)) from error

    async def _jump_far(self, request: JumpToPane, host: Host, target: str, peer: Peer) -> None:
        await host.was_tried.wait()
        self.context.lifetime.start_watching()
        await self.context.panes.refresh(quick=True)
        panes = await self._attached.find_clients(host) if host.is_up else {}
        selected = await host.forward(SelectPane(target=target, own_clients=list(panes)), peer)
        name = on_host(target, host.name)
        name = host.panes[name]["name"] if name in host.panes else name
        command = typed_command(host.settings, selected["session_number"])
        if selected["would_move"]:
            raise Refused(
                f"another terminal is using the session of {name}, and would be moved too. "
                f"To join it as it is: {command}"
            )
        if self._latest is not request:
            return  # the host was slow, and the user has asked for another pane since
        asked_from = self._sessions_of(peer)
        try:
            client = await asking_client(self.context.tmux, asked_from)
        except TmuxAbsent:
            client = None
        if client is None:
            raise Refused(f"{name} is selected, but no client is attached here: {command}")
        pane = panes.get(selected["shown_in"] or 0) or await self._window_for(host, selected, client.session)
        await self.context.panes.refresh(quick=True)
        if (listed := self.context.panes.listing.panes.get(pane)) is None:
            raise Refused(f"the window for {host.name} has closed; try this: {command}")
        await show_pane(self.context.tmux, listed, asked_from)

    def _sessions_of(self, peer: Peer) -> list[int]:
        """Returns the sessions that show the asking dashboard."""
        subscriber = self.context.events.subscribers.get(peer)
        own = self.context.panes.listing.panes.get(subscriber.pane or "") if subscriber else None
        return [address.session_number for address in own.addresses] if own else []

    async def _window_for(self, host: Host, selected: Selected, local_session: int) -> str:
        """Returns our window that is still logging in to that session, or else opens one."""
        last, session = self._sessions.get(host.name, (None, None))
        for pane in self._attached.windows_of(host):
            is_for_it = (pane.id, selected["session_number"]) == (last, session)
            if is_for_it and len((await asyncio.to_thread(look_into, pane)).processes) > 1:
                return pane.id
        command = window_command(host.name, host.settings, selected["session_number"], selected["is_shared"])
        opened = await self.context.tmux.run(
            [
                "new-window",
                "-dP",
                "-F",
                "#{pane_id}",
                "-t",
                f"${local_session}:",
                "-n",
                f"@{host.name}",
                *command,
            ]
        )
        self._attached.note_opened(opened.strip(), host)
        self._sessions[host.name] = opened.strip(), selected["session_number"]
        return opened.strip()
