"""Finds the agents that run under `wrap`, so that either side may start first."""

import asyncio
import contextlib
import logging
import time
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from agentwire_tui.base.topic import Topic
from agentwire_tui.engine.panes.bookmarks import Earlier
from agentwire_tui.engine.panes.outside_pane import SERVER, OutsidePane, as_listed
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.engine.panes.services import PaneServices
from agentwire_tui.engine.panes.wrapper_link import WrapperLink
from agentwire_tui.protocol.async_client import LONGEST_MESSAGE, AsyncClient
from agentwire_tui.protocol.wire import EngineUnavailable, Json, Refused
from agentwire_tui.protocol.wrapped import SOCKETS, screen_from_json
from agentwire_tui.tmux.attach import Attached
from agentwire_tui.tmux.listing import Listing
from agentwire_tui.tmux.server import TmuxAbsent, TmuxError

if TYPE_CHECKING:
    from agentwire_tui.engine.panes.registry import PaneRegistry

_ANSWER_SECONDS = 2.0
# A younger socket that refuses may be between its bind and its listen.
_ABANDONED_SECONDS = 5.0

log = logging.getLogger(__name__)


@dataclass(eq=False)
class _Found:
    id: str
    new: bool  # it started while we were watching
    placed: asyncio.Event
    link: WrapperLink | None = None
    host: str | None = None  # the tmux pane that it runs in
    outside: OutsidePane | None = None
    earlier: Earlier | None = None


class Wrappers:
    def __init__(self, services: PaneServices, panes: "PaneRegistry", folder: Path) -> None:
        self._services, self._panes, self._folder = services, panes, folder
        self._found: dict[Path, _Found] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._looked_before = False
        self.relay_written: Topic[[WatchedPane, str, str]] = Topic()  # the sender, a name and the text

    async def find(self) -> None:
        """Returns once each new wrapper is placed, unless it is stopped."""
        new = []
        for path in set(self._folder.glob(SOCKETS)) - self._found.keys():
            found = self._found[path] = _Found(f"wrap-{path.stem[1:]}", self._looked_before, asyncio.Event())
            task = asyncio.create_task(self._follow(path, found))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
            new.append(found)
        self._looked_before = True
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_ANSWER_SECONDS):
                for found in new:
                    await found.placed.wait()

    @property
    def recordings(self) -> set[str]:
        """Those that the wrappers have, or would have if they were in no pane."""
        return {f"{SERVER}/{found.id}" for found in self._found.values()}

    def amend(self, listing: Listing) -> Listing:
        """tmux only sees the wrapper, not the program in it."""
        for pane, link in self._hosted().items():
            if (listed := listing.panes.get(pane)) and not link.description["suspended"]:
                listed.command, listed.folder = link.description["command"], link.description["folder"]
        return listing

    def connect_hosts(self) -> None:
        hosted = self._hosted()
        for pane in self._panes.by_id.values():
            if pane.in_tmux and pane.wrapper is not hosted.get(pane.id):
                pane.wrapper = hosted.get(pane.id)
                pane.look()  # another terminal's modes count now
                pane.publish()

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _hosted(self) -> dict[str, WrapperLink]:
        """Of two in one pane, the one that is not suspended."""
        links = [(found.host, found.link) for found in self._found.values() if found.host and found.link]
        return dict(sorted(links, key=lambda pair: not pair[1].description["suspended"]))

    async def _follow(self, path: Path, found: _Found) -> None:
        try:
            client = AsyncClient(*await asyncio.open_unix_connection(path, limit=LONGEST_MESSAGE))
            link = found.link = WrapperLink(client, lambda event: self._on_event(found, event))
            await link.introduce()
            await self._place(found, link)
            found.placed.set()
            await link.listening
        except ConnectionRefusedError:
            with contextlib.suppress(OSError):
                if time.time() - path.stat().st_mtime > _ABANDONED_SECONDS:
                    path.unlink()
        except (OSError, EngineUnavailable, Refused, TmuxError):
            pass  # it is tried again on the next round, if it is still there
        except Exception:
            log.exception("following the wrapper at %s failed", path)
        finally:
            del self._found[path]
            found.placed.set()
            if found.link:
                found.link.listening.cancel()
            if found.outside and self._panes.by_id.get(found.id) is found.outside:
                self._services.hits.forget_pane(found.outside.output.recording)
                self._panes.release(found.id)
            self.connect_hosts()

    async def _place(self, found: _Found, link: WrapperLink) -> None:
        if await self._runs_in_its_pane(link):
            found.host = link.description["pane"]
            self.connect_hosts()
        elif not self._services.active_config.ignores_session(
            listed := as_listed(found.id, link.description)
        ):
            found.earlier = await self._panes.bookmarks.earlier(f"{SERVER}/{found.id}")
            found.outside = OutsidePane(
                self._services, self._panes.topics, listed, found.earlier.resumption.next_line, link
            )
            await link.request("watch")

    async def _runs_in_its_pane(self, link: WrapperLink) -> bool:
        """A daemon that was started in tmux hands its TMUX_PANE on to wrappers that are not in that pane."""
        pane, device = link.description["pane"], link.description["device"]
        if not (pane and device):
            return False
        try:
            panes = await self._services.tmux.run(["list-panes", "-a", "-F", "#{pane_id} #{pane_tty}"])
        except TmuxAbsent:
            return False
        return f"{pane} {device}" in panes.split("\n")

    def _on_event(self, found: _Found, event: Json) -> None:
        pane, outside = self._panes.by_id.get(found.host or found.id), found.outside
        match event["type"]:
            case "first_look" if outside and found.earlier:
                self._panes.by_id[found.id] = outside
                first = Attached(screen_from_json(event["screen"]), True, [])
                new = found.new and found.earlier.resumption.is_first
                self._panes.bookmarks.begin(outside, first, new, found.earlier)
                found.earlier = None
            case "output" if outside and pane:
                outside.on_output_event(event)
            case "described" if outside and pane:
                outside.update(as_listed(found.id, event["description"]))
            case "described":
                self.connect_hosts()
                self._services.list_panes_soon()
            case "problem" if pane:
                pane.output.warn(event["message"])
            case "relay" if pane:
                self.relay_written.publish(pane, event["to"], event["body"])
            case "relay":
                self._services.events.warn(
                    f"a message to {event['to']} from an unwatched pane was not routed"
                )
