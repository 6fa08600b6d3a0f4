"""Finds the local panes that are attached to a host's tmux, and keeps their text from counting twice.

The host reports what its panes print. So a window that we have opened is not watched at all, and a pane in
which the user has attached is ignored for as long as they stay attached.
"""

import asyncio
import contextlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from agentwire_tui.base.errors import Refused
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.features.hosts.hub.jump.attach_command import WindowMark
from agentwire_tui.features.hosts.hub.jump.evidence import look_into, mark_of, panes_of_clients
from agentwire_tui.protocol.jump import ListTmuxClients
from agentwire_tui.protocol.panes import Reason
from agentwire_tui.text.screen import Screen
from agentwire_tui.tmux.listing import ListedPane
from agentwire_tui.watching.frame_reader import Program

# A new full screen of `ssh` or `tmux` is left unread this long at most, while the hosts are asked.
_DOUBT_SECONDS = 2.0
_SWITCHES_SCREENS = b"\x1b[?1049"


@dataclass(eq=False)
class _FullScreen:
    """One stay of a pane's `ssh` or `tmux` on the alternate screen."""

    pane: WatchedPane
    is_over_ssh: bool
    is_in_doubt: bool = False
    host: Host | None = None


class AttachedPanes(Feature):
    def __init__(self, context: EngineContext, hosts: Hosts) -> None:
        super().__init__(context)
        self._hosts = hosts
        self._full_screens: dict[str, _FullScreen] = {}  # by pane
        self._opened: dict[tuple[str | None, str], str] = {}  # hosts' names, by tmux server and pane
        self._mark_of = lru_cache(maxsize=4096)(lambda server, pane, pid: mark_of(pid))
        self._follows_output = False
        context.panes.left_out.panes.append(self._is_own_window)
        context.panes.left_out.screens.append(self._shows_a_host)
        context.hits.pane_closed.subscribe(self._on_pane_closed)
        hosts.came_up.subscribe(self._on_came_up)
        hosts.removed.subscribe(self._on_removed)

    def note_opened(self, pane: str, host: Host) -> None:
        """Notes a new window of ours, whose process may not carry its mark yet."""
        self._opened[self.context.panes.listing.server, pane] = host.name

    def windows_of(self, host: Host) -> list[ListedPane]:
        """Returns the panes that we have opened for this host, in this run or an earlier one."""
        return [
            pane for pane in self.context.panes.listing.panes.values() if self._opened_for(pane) == host.name
        ]

    def by_host(self) -> dict[str, list[ListedPane]]:
        """Returns our windows and the panes that are known to be attached, by their host's name."""
        found: dict[str, list[ListedPane]] = {}
        for pane in self.context.panes.listing.panes.values():
            known = self._full_screens.get(pane.id)
            if name := known.host.name if known and known.host else self._opened_for(pane):
                found.setdefault(name, []).append(pane)
        return found

    async def find_clients(self, host: Host) -> dict[int, str]:
        """Returns the local pane of each of the host's clients that runs in one. Raises `Refused`."""
        asked_about = [each for each in self._full_screens.values() if _may_show(each, host)]
        panes = [*self.windows_of(host), *(each.pane.listed for each in asked_about)]
        if not panes:
            return {}
        clients = (await host.call(ListTmuxClients()))["clients"][:200]
        local = await asyncio.to_thread(lambda: {pane.id: look_into(pane) for pane in panes})
        found = panes_of_clients(host.settings, clients, local)
        for each in asked_about:
            if each.pane.id in found.values() and self._hosts.by_name.get(host.name) is host:
                each.host = host
                self._look_again(each)
        return found

    async def explain(self, pane: WatchedPane) -> Iterable[Reason]:
        known = self._full_screens.get(pane.id)
        if not (known and known.host):
            return []
        text = f"it is attached to the tmux of {known.host.name}, which reports that text itself"
        return [Reason(subject="ignored", text=text)]

    def _opened_for(self, pane: ListedPane) -> str | None:
        server = self.context.panes.listing.server
        mark: WindowMark | None = self._mark_of(server, pane.id, pane.pid)
        return mark.host if mark else self._opened.get((server, pane.id))

    def _is_own_window(self, pane: ListedPane) -> bool:
        return bool(self._hosts.by_name) and self._opened_for(pane) in self._hosts.by_name

    def _shows_a_host(self, id: str, screen: Screen, program: Program) -> bool:
        if not self._hosts.by_name:
            return False
        names = {name.partition(":")[0] for name in (screen.command, *program.foreground)}
        pane = self.context.panes.by_id.get(id)
        if not (pane and screen.alternate and names & {"ssh", "tmux"}):
            self._full_screens.pop(id, None)
            return False
        known = self._full_screens.get(id)
        if known is None or known.pane is not pane:
            known = self._full_screens[id] = _FullScreen(pane, is_over_ssh="ssh" in names)
            self._follow_output()
            if hosts := [host for host in self._hosts if host.is_up and _may_show(known, host)]:
                # What a pane showed before the engine came fires nothing, but would if it were read later.
                known.is_in_doubt = not pane.output.catching_up
                self.context.tasks.spawn(self._settle_doubt(known, hosts))
        return known.is_in_doubt or known.host is not None

    async def _settle_doubt(self, full_screen: _FullScreen, hosts: list[Host]) -> None:
        asking = [self.context.tasks.spawn(self._ask(host)) for host in hosts]
        await asyncio.wait(asking, timeout=_DOUBT_SECONDS)
        full_screen.is_in_doubt = False
        self._look_again(full_screen)

    async def _ask(self, host: Host) -> None:
        with contextlib.suppress(Refused):  # it is asked again when it is next up
            await self.find_clients(host)

    def _look_again(self, full_screen: _FullScreen) -> None:
        if self.context.panes.by_id.get(full_screen.pane.id) is full_screen.pane:
            full_screen.pane.look()

    def _follow_output(self) -> None:
        """Begins to look for the end of a full screen in all output, which is not free."""
        if not self._follows_output:
            self._follows_output = True
            self.context.panes.topics.output_came.subscribe(self._on_output)

    def _on_output(self, pane: WatchedPane, data: bytes) -> None:
        """Forgets a full screen that has ended. The next may begin before a frame has shown that."""
        if pane.id in self._full_screens and _SWITCHES_SCREENS + b"l" in data:
            del self._full_screens[pane.id]

    def _on_pane_closed(self, recording: str) -> None:
        self._full_screens = {
            id: each for id, each in self._full_screens.items() if each.pane.output.recording != recording
        }

    def _on_came_up(self, host: Host) -> None:
        if any(_may_show(each, host) for each in self._full_screens.values()):
            self.context.tasks.spawn(self._ask(host))

    def _on_removed(self, host: Host) -> None:
        for each in self._full_screens.values():
            if each.host is host:
                each.host = None
                self._look_again(each)


def _may_show(full_screen: _FullScreen, host: Host) -> bool:
    return full_screen.host in (None, host) and full_screen.is_over_ssh == bool(host.settings.ssh)
