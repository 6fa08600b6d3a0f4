"""Gives each agent's pane a `Follower`, and looks at their files for changes."""

import asyncio
import contextlib
import os
import time
from collections.abc import Iterable, Sequence
from itertools import count
from math import inf
from pathlib import Path
from weakref import WeakKeyDictionary

from agentwire_tui.base.tasks import TaskSet
from agentwire_tui.config.load import Config
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.features.session_files.conversation import SessionTurn
from agentwire_tui.features.session_files.follower import Follower
from agentwire_tui.features.session_files.formats import FORMATS
from agentwire_tui.protocol.events import Event
from agentwire_tui.protocol.panes import Reason
from agentwire_tui.text.line_key import line_key
from agentwire_tui.watching.frame import Frame

# Files are polled, since macOS gives no event for an append to a file that stays open. An agent that writes
# also paints, so a quiet pane's files need only a rare look.
_ACTIVE_SECONDS, _QUIET_SECONDS = 0.04, 2.0
_LOOKS_PER_UPDATE = 6  # of the facts that change with time alone
_CATCH_UP_SECONDS = 1.0

# A database is overwritten in place: a second write can leave its size and time as they are, and a commit
# shows a moment after its write. So a file is read once more when it has been still for this long.
_FRESH_SECONDS = 0.1

_Versions = list[tuple[int, int, bool] | None]  # the size and time of each file, and whether it is fresh


class SessionFilesFeature(Feature):
    """Reads agents' session files, and tells other features of their turns."""

    def __init__(self, context: EngineContext) -> None:
        super().__init__(context)
        self._followers: dict[str, Follower] = {}  # by pane
        self._versions: dict[Follower, _Versions] = {}
        self._steps: dict[Follower, asyncio.Task[None]] = {}
        self._read_until: WeakKeyDictionary[WatchedPane, float] = WeakKeyDictionary()  # by earlier followers
        self._tasks = TaskSet()
        self._frame_came = asyncio.Event()

    async def start(self) -> None:
        self.context.panes.topics.frame_read.subscribe(self._on_frame)
        self.context.events.emitted.subscribe(self._on_event)
        self._tasks.spawn(self._poll())

    def config_changed(self, before: Config) -> None:
        if self.config.settings.session_files != before.settings.session_files:
            for id in list(self._followers):
                self._stop_following(id)
            for pane in self.context.panes.by_id.values():
                self._read_until[pane] = time.time()
                pane.look()

    async def recent_turns(self, pane: WatchedPane, catch_up: bool = True) -> Sequence[SessionTurn]:
        """Returns the last turns in the pane's session file, newest last. `catch_up` reads the file first."""
        follower = await self._caught_up(pane) if catch_up else self._followers.get(pane.id)
        return list(follower.binding.session.main.turns) if follower and follower.binding.session else ()

    async def is_history(self, pane: WatchedPane, reply: str, began: float) -> bool:
        """Whether a reply is from before the agent's start or last command, though it was drawn after.

        `began` is when its turn began on the screen.
        """
        follower, keys = self._followers.get(pane.id), list(map(line_key, reply.splitlines()))
        if follower is None or began < follower.binding.old_before:
            return False
        return await follower.is_history(keys, before=0)

    async def explain(self, pane: WatchedPane) -> Iterable[Reason]:
        follower, agent = await self._caught_up(pane), pane.status.agent
        if follower and follower.binding.session:
            text = f"{follower.binding.session.path}, as {follower.binding.session.reason}"
        elif follower:
            text = f"none: {follower.binding.reason}"
        elif not self.config.settings.session_files:
            text = "none: tui.session_files is off"
        else:
            text = (
                f"none: the files of {agent} are in no known format" if agent else "none: it has no profile"
            )
        return [Reason(subject="session file", text=text)]

    async def close(self) -> None:
        self.context.panes.topics.frame_read.unsubscribe(self._on_frame)
        for id in list(self._followers):
            self._stop_following(id)
        await self._tasks.close()

    async def _caught_up(self, pane: WatchedPane) -> Follower | None:
        if follower := self._followers.get(pane.id):
            await asyncio.wait([self._tasks.spawn(follower.catch_up())], timeout=_CATCH_UP_SECONDS)
        return follower

    def _on_frame(self, pane: WatchedPane, frame: Frame) -> None:
        follower, profile = self._followers.get(pane.id), frame.screen_state.profile
        if follower and (follower.pane is not pane or (profile and profile.agent != follower.profile.agent)):
            self._stop_following(pane.id)
            follower = None
        if follower is None and profile and profile.agent in FORMATS and self.config.settings.session_files:
            follower = self._followers[pane.id] = Follower(
                pane, profile, lambda: self._files_of_others(pane), self._read_until.get(pane, 0)
            )
        if follower:
            follower.on_frame(frame)
            self._frame_came.set()
        elif profile:
            pane.reader.scanner.twins.is_on = False
            pane.reader.scanner.release_held(inf)
        else:
            pane.reader.scanner.expect_agent()

    def _on_event(self, event: Event) -> None:
        if event["type"] == "pane" and (event["agent"] is None or event["state"] in ("dead", "gone")):
            follower = self._followers.get(event["pane"])
            if follower and (event["state"] in ("dead", "gone") or not follower.pane.screen_state.agent):
                asyncio.get_running_loop().call_soon(self._stop_following, event["pane"])

    def _stop_following(self, id: str) -> None:
        if follower := self._followers.pop(id, None):
            self._versions.pop(follower, None)
            if step := self._steps.pop(follower, None):
                step.cancel()
            follower.close()
            self._read_until[follower.pane] = follower.binding.read_until
            follower.pane.reader.scanner.expect_agent()

    def _files_of_others(self, pane: WatchedPane) -> dict[Path, float]:
        sessions = (
            follower.binding.session for follower in self._followers.values() if follower.pane is not pane
        )
        return {session.path: session.last_message_time for session in sessions if session}

    async def _poll(self) -> None:
        """Looks at the files of active panes often, and at all of them now and then."""
        loop, all_at = asyncio.get_running_loop(), 0.0
        for look in count():
            active = [follower for follower in self._followers.values() if follower.is_active]
            due = active
            if loop.time() >= all_at:
                due, all_at = list(self._followers.values()), loop.time() + _QUIET_SECONDS
            with self.context.faults.guard("looking at the session files"):
                idle = [follower for follower in due if follower not in self._steps]
                await self._look_at(idle, updates_facts=due is not active or look % _LOOKS_PER_UPDATE == 0)
            self._frame_came.clear()
            if not active:
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout_at(all_at if self._followers else None):
                        await self._frame_came.wait()
            await asyncio.sleep(_ACTIVE_SECONDS)

    async def _look_at(self, followers: Sequence[Follower], updates_facts: bool) -> None:
        watched = [follower.watched for follower in followers]
        all_versions = (
            await asyncio.to_thread(list, map(_versions_of, watched)) if any(watched) else [[]] * len(watched)
        )
        for follower, versions in zip(followers, all_versions, strict=True):
            if self._followers.get(follower.pane.id) is not follower:
                continue
            if follower.wants_step or versions != self._versions.get(follower):
                self._versions[follower] = versions
                self._steps[follower] = self._tasks.spawn(self._step(follower))
            elif updates_facts:
                follower.update_facts()

    async def _step(self, follower: Follower) -> None:
        try:
            await follower.step()
        finally:
            self._steps.pop(follower, None)


def _versions_of(paths: Sequence[Path]) -> _Versions:
    versions: _Versions = []
    for path in paths:
        try:
            status = os.stat(path)  # noqa: PTH116
            is_fresh = abs(time.time() - status.st_mtime) < _FRESH_SECONDS
            versions.append((status.st_size, status.st_mtime_ns, is_fresh))
        except OSError:
            versions.append(None)
    return versions
