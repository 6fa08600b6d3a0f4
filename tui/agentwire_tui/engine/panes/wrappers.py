"""Finds the agents that run under `wrap`, so that either side may start first."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.tasks import TaskSet
from agentwire_tui.base.topic import Topic
from agentwire_tui.engine.panes.bookmarks import Bookmarks, StoredHistory
from agentwire_tui.engine.panes.outside_pane import SERVER, OutsidePane, as_listed
from agentwire_tui.engine.panes.pane import PaneTopics, WatchedPane
from agentwire_tui.engine.panes.services import PaneServices
from agentwire_tui.engine.panes.wrapper_link import WrapperLink
from agentwire_tui.mirror.seed import Seed
from agentwire_tui.protocol.async_client import LONGEST_MESSAGE, AsyncClient
from agentwire_tui.protocol.wire import EngineUnavailable, Json
from agentwire_tui.protocol.wrapped import SOCKETS, WatchWrapper, screen_from_json
from agentwire_tui.tmux.jobs import Jobs
from agentwire_tui.tmux.listing import PaneListing
from agentwire_tui.tmux.server import TmuxAbsent, TmuxError

_ANSWER_SECONDS = 2.0
# A younger socket that refuses may be between its bind and its listen.
_ABANDONED_SECONDS = 5.0


@dataclass(eq=False)
class _FoundWrapper:
    id: str
    new: bool  # it started while we were watching
    placed: asyncio.Event
    link: WrapperLink | None = None
    tmux_pane: str | None = None  # the id of the pane that it runs in
    outside: OutsidePane | None = None
    earlier: StoredHistory | None = None


class Wrappers:
    """Connects to each wrapper's socket.

    A wrapper is linked to its tmux pane, or becomes a pane of its own.
    """

    def __init__(
        self,
        services: PaneServices,
        topics: PaneTopics,
        bookmarks: Bookmarks,
        folder: Path,
        panes: dict[str, WatchedPane],
        release: Callable[[str], None],
    ) -> None:
        """`panes` is the registry's own table, and `release` takes a pane out of it."""
        self._services, self._topics, self._bookmarks, self._folder = services, topics, bookmarks, folder
        self._panes, self._release = panes, release
        self._found: dict[Path, _FoundWrapper] = {}
        self._tasks = TaskSet()
        self._looked_before = False
        self.relay_written: Topic[[WatchedPane, str, str]] = Topic()  # the sender, a name and the text

    async def find(self) -> None:
        """Connects to new wrappers, and waits until each has its pane.

        A suspended one is not waited for long.
        """
        new = []
        for path in set(self._folder.glob(SOCKETS)) - self._found.keys():
            found = self._found[path] = _FoundWrapper(
                f"wrap-{path.stem[1:]}", self._looked_before, asyncio.Event()
            )
            self._tasks.spawn(self._follow(path, found))
            new.append(found)
        self._looked_before = True
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_ANSWER_SECONDS):
                for found in new:
                    await found.placed.wait()

    @property
    def recordings(self) -> set[str]:
        """The recordings that the wrappers have, or would have if they were in no tmux pane."""
        return {f"{SERVER}/{found.id}" for found in self._found.values()}

    def amend(self, listing: PaneListing) -> PaneListing:
        """Puts each wrapped program's command and folder into the listing. tmux sees only the wrapper."""
        for pane, link in self._links_by_tmux_pane().items():
            if (listed := listing.panes.get(pane)) and not link.description["suspended"]:
                listed.command, listed.folder = link.description["command"], link.description["folder"]
        return listing

    def link_tmux_panes(self) -> None:
        """Gives each tmux pane the link to the wrapper that runs in it now, if any."""
        links = self._links_by_tmux_pane()
        for pane in self._panes.values():
            if pane.in_tmux and pane.wrapper is not links.get(pane.id):
                pane.wrapper = links.get(pane.id)
                pane.reader.doubt_program()  # another terminal's program and modes count now
                pane.publish()

    async def close(self) -> None:
        await self._tasks.close()

    def _links_by_tmux_pane(self) -> dict[str, WrapperLink]:
        """Returns each pane's wrapper. Of two in one pane, it takes the one that is not suspended."""
        links = [
            (found.tmux_pane, found.link) for found in self._found.values() if found.tmux_pane and found.link
        ]
        return dict(sorted(links, key=lambda pair: not pair[1].description["suspended"]))

    async def _follow(self, path: Path, found: _FoundWrapper) -> None:
        try:
            client = AsyncClient(*await asyncio.open_unix_connection(path, limit=LONGEST_MESSAGE))
            link = found.link = WrapperLink(client, lambda event: self._on_event(found, event))
            await link.load_description()
            await self._place(found, link)
            found.placed.set()
            await link.listening
        except ConnectionRefusedError:
            with contextlib.suppress(OSError):
                if time.time() - path.stat().st_mtime > _ABANDONED_SECONDS:
                    path.unlink()
        except (OSError, EngineUnavailable, Refused, TmuxError):
            pass  # it is tried again on the next round, if it is still there
        finally:
            del self._found[path]
            found.placed.set()
            if found.link:
                found.link.listening.cancel()
            if found.outside and self._panes.get(found.id) is found.outside:
                self._services.hits.forget_pane(found.outside.output.recording)
                self._release(found.id)
            self.link_tmux_panes()

    async def _place(self, found: _FoundWrapper, link: WrapperLink) -> None:
        """Links the wrapper to its tmux pane, or else starts to watch it as a pane outside tmux."""
        if await self._runs_in_its_pane(link):
            found.tmux_pane = link.description["pane"]
            self.link_tmux_panes()
        elif not self._services.active_config.ignores_session(
            listed := as_listed(found.id, link.description)
        ):
            found.earlier = await self._bookmarks.stored_history(f"{SERVER}/{found.id}")
            found.outside = OutsidePane(
                self._services, self._topics, listed, found.earlier.resumption.next_line, link
            )
            await link.call(WatchWrapper())

    async def _runs_in_its_pane(self, link: WrapperLink) -> bool:
        """Checks that the wrapper's terminal is that of the pane that it names.

        A daemon that was started in tmux hands its TMUX_PANE on to wrappers that are not in that pane.
        """
        pane, device = link.description["pane"], link.description["device"]
        if not (pane and device):
            return False
        try:
            panes = await self._services.tmux.run(["list-panes", "-a", "-F", "#{pane_id} #{pane_tty}"])
        except TmuxAbsent:
            return False
        return f"{pane} {device}" in panes.split("\n")

    def _on_event(self, found: _FoundWrapper, event: Json) -> None:
        pane, outside = self._panes.get(found.tmux_pane or found.id), found.outside
        match event["type"]:
            case "first_look" if outside and found.earlier:
                self._panes[found.id] = outside
                first = Seed(screen_from_json(event["screen"]))
                new = found.new and found.earlier.resumption.is_first
                self._bookmarks.begin(outside, first, Jobs(), new, found.earlier)
                found.earlier = None
            case "output" if outside and pane:
                outside.on_output_event(event)
            case "described" if outside and pane:
                outside.update(as_listed(found.id, event["description"]))
            case "described":
                self.link_tmux_panes()
                self._services.list_panes_soon()
            case "problem" if pane:
                pane.output.warn(event["message"])
            case "relay" if pane:
                self.relay_written.publish(pane, event["to"], event["body"])
            case "relay":
                self._services.events.warn(
                    f"a message to {event['to']} from an unwatched pane was not routed"
                )
