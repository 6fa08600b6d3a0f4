"""Follows the server's panes as they come and go, and keeps each one tapped."""

import asyncio
import contextlib
import gc
from collections.abc import Collection, Iterator, Mapping, Sequence

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.git_branches import Branches
from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.base.topic import Topic
from agentwire_tui.engine.panes.bookmarks import OLD_HISTORY_ROWS, Bookmarks, FullCapture, StoredHistory
from agentwire_tui.engine.panes.missed_panes import MissedPanes
from agentwire_tui.engine.panes.names import PaneNames
from agentwire_tui.engine.panes.pane import PaneTopics, WatchedPane
from agentwire_tui.engine.panes.services import PaneServices
from agentwire_tui.engine.panes.tap_budget import TapBudget, least_needed_taps
from agentwire_tui.engine.panes.tap_health import TapHealth
from agentwire_tui.engine.panes.targets import find_target
from agentwire_tui.engine.panes.wrappers import Wrappers
from agentwire_tui.mirror.seed import Seed
from agentwire_tui.tmux.attach import Attached, AttachRequest, attach
from agentwire_tui.tmux.capture import WHOLE_HISTORY
from agentwire_tui.tmux.jobs import Jobs, jobs_on
from agentwire_tui.tmux.listing import ListedPane, PaneListing, QuickLister, list_panes
from agentwire_tui.tmux.server import TmuxAbsent, TmuxError
from agentwire_tui.tmux.tap import Tap, abandoned_taps
from agentwire_tui.watching.status import BUSY_SECONDS

_PANES_PER_CALL, _ROWS_PER_CALL = 10, 3000
_FINISH_TYPING_SECONDS = 3.0
_SETTLE_SECONDS = 1.0
_FIRST_READING_SECONDS, _FIRST_OUTPUT_SECONDS = 10.0, 0.3
_PANES_PER_COLLECTION = 20
_FULL_LISTING_SECONDS = 10.0
_ACTIVE_SECONDS = 2 * BUSY_SECONDS


class PaneRegistry:
    """Holds the watched panes, both those in tmux and the agents that `wrap` runs outside it."""

    def __init__(self, services: PaneServices, paths: EnginePaths) -> None:
        self._services, self._paths = services, paths
        self.server_changed: Topic[[]] = Topic()  # tmux has started, stopped or been replaced
        self.was_listed: Topic[[]] = Topic(services.faults.handler_for("following tmux's panes"))
        self.first_listed = asyncio.Event()
        self.by_id: dict[str, WatchedPane] = {}
        self.listing = PaneListing(None, {})
        self.topics = PaneTopics(services.faults.handler_for("following a pane's output"))
        self.bookmarks = Bookmarks(services, paths.state / "forgotten")
        self.wrappers = Wrappers(
            services, self.topics, self.bookmarks, paths.runtime, self.by_id, self.release
        )
        self.left_out = services.left_out
        self.names = PaneNames(services.store)
        self._tap_health = TapHealth()
        self._branches = Branches()
        self._tap_budget = TapBudget(services, paths.runtime)
        self._missed = MissedPanes(services.events.warn)
        self._quick_lister = QuickLister(services.tmux)
        self._listed_fully_at = float("-inf")
        self._abandoned_taps = abandoned_taps(paths.runtime)
        self._new_panes: set[str] = set()  # opened since the first listing, and not yet watched
        self._unconfirmed: dict[WatchedPane, float] = {}  # until when a second look is waited for
        self._first_watched_at = 0.0
        self._released = 0  # panes, since the last collection of garbage
        self._listed_once = self._closed = False
        self._listing_failure = ""
        self._refreshing = asyncio.Lock()

    async def refresh(self, quick: bool = False) -> None:
        """Returns once every pane that exists now is watched, and a prompt that it came with is known.

        A quick refresh does not wait for those prompts, and can miss a silent new command.
        """
        await self._refresh(quick)
        now = asyncio.get_running_loop().time()
        self._unconfirmed = {pane: until for pane, until in self._unconfirmed.items() if until > now}
        if quick:
            return
        for pane, until in list(self._unconfirmed.items()):
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout_at(until):
                    await pane.caught_up()
            self._unconfirmed.pop(pane, None)

    async def _refresh(self, quick: bool) -> None:
        async with self._refreshing:
            if self._closed:
                return
            if self._released >= _PANES_PER_COLLECTION:
                # A pane's parts refer to each other, and Python seldom looks for such old garbage by itself.
                self._released = 0
                gc.collect()
            await self.wrappers.find()
            began = asyncio.get_running_loop().time()
            for pane in self.by_id.values():
                pane.mirror_check.start_if_due(began)
            listing = None
            try:
                listing = await self._list(quick, began)
                self._listing_failure = ""
                self._apply_listing(self.wrappers.amend(listing), began)
                await self._attach_missing()
                self.wrappers.link_tmux_panes()
                if listing.server:
                    recordings = {*self._listed_recordings(), *self.wrappers.recordings}
                    self.names.keep_only(recordings)
                    await self.bookmarks.keep_only(recordings)
            except TmuxAbsent:
                self._apply_listing(PaneListing(None, {}), began)
            except TmuxError as error:
                self._listing_failure = "" if listing else str(error)
                self._services.events.warn(str(error))

    def by_recording(self, recording: str) -> WatchedPane | None:
        return next((pane for pane in self.by_id.values() if pane.output.recording == recording), None)

    def addressed_by(self, target: str) -> WatchedPane:
        """Returns the pane that a target names, to be typed into, or raises `Refused`."""
        pane = find_target(target, self.by_id.values())
        if target not in (pane.id, pane.wrap_name):
            self.check_name_is_current(pane)
        return pane

    def check_name_is_current(self, pane: WatchedPane) -> None:
        """Raises `Refused` while tmux gives no listing, since the name may have passed to another pane."""
        if pane.in_tmux and self._listing_failure:
            raise Refused(f"{pane.listed.mention} may be another pane by now: {self._listing_failure}")

    async def rename(self, pane: WatchedPane, name: str) -> None:
        """Gives a pane a name of the user's, or raises `Refused`. An empty one takes it back."""
        await self.names.give(pane, name, self.by_id.values())
        self._assign_names()
        for each in self.by_id.values():
            if each.event:
                each.publish()

    async def settle(self, only: str | None = None) -> None:
        """Waits until what the panes (or one) show has been read, and any prompt in it confirmed."""
        panes = [pane for pane in self.by_id.values() if only in (None, pane.id)]
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_SETTLE_SECONDS):
                await asyncio.gather(*(pane.caught_up() for pane in panes))

    async def wait_for_first_output(self) -> None:
        """Gives a new engine a moment to see which plain panes are printing, and so are `working`."""
        if any(pane.status.agent is None for pane in self.by_id.values()):
            await asyncio.sleep(
                self._first_watched_at + _FIRST_OUTPUT_SECONDS - asyncio.get_running_loop().time()
            )

    async def read_branches(self) -> None:
        branches = await self._branches.of({pane.listed.folder for pane in self.by_id.values()})
        for pane in self.by_id.values():
            if (branch := branches.get(pane.listed.folder, pane.branch)) != pane.branch:
                pane.branch = branch
                pane.publish()

    def close_taps_without_fifo(self) -> None:
        """Closes the taps whose FIFO has been deleted, so that they are made anew.

        Without its FIFO's name, neither the tap watchdog nor a later engine knows a pipe as ours.
        """
        for pane in self.by_id.values():
            if pane.tap and not pane.tap.fifo_exists:
                _close_tap(pane)
                pane.output.warn_even_if_repeated(
                    "is tapped anew, as the runtime folder had gone; brief text may be missed"
                )

    async def look_before_forgetting(
        self, recordings: Collection[str] | None
    ) -> dict[WatchedPane, FullCapture]:
        """Captures these recordings' panes (None: all), and waits until what they show is recorded."""
        captures = await self.bookmarks.capture_all(self._panes_of(recordings))
        await self.settle()
        return captures

    def forget(self, recordings: Collection[str] | None, captures: Mapping[WatchedPane, FullCapture]) -> None:
        """Keeps later engines from recording what these panes show. Erase the recordings right after."""
        watched = self._panes_of(recordings)
        for pane in watched:
            self.bookmarks.forget(pane, captures.get(pane))
        for recording in self._listed_recordings() - {pane.output.recording for pane in watched}:
            if recordings is None or recording in recordings:
                self.bookmarks.forget_unread(recording)

    def release(self, pane_id: str) -> None:
        """Stops watching a pane, and tells the clients that it has gone."""
        if pane := self.by_id.pop(pane_id, None):
            pane.close(gone=True)
            self._tap_health.forget(pane_id)
            self._unconfirmed.pop(pane, None)
            self._released += 1

    async def close(self) -> None:
        """Bookmarks and untaps every pane, once the keys that are being pressed are through.

        It waits for them because half an answer would leave a dialog in a state that nobody chose.
        """
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_FINISH_TYPING_SECONDS):
                for pane in list(self.by_id.values()):
                    await pane.typing.acquire()
        async with self._refreshing:
            self._closed = True
            outdated = [pane for pane in self.by_id.values() if self.bookmarks.is_outdated(pane)]
            if captures := await self.bookmarks.capture_all(outdated):
                await self.settle()
            await asyncio.gather(*(pane.tap.wait_for_helper() for pane in self.by_id.values() if pane.tap))
            while self.by_id:
                self.by_id.popitem()[1].close(gone=False)
            for pane, capture in captures.items():
                self.bookmarks.end(pane, capture)
            await self.wrappers.close()

    def _panes_of(self, recordings: Collection[str] | None) -> list[WatchedPane]:
        return [p for p in self.by_id.values() if recordings is None or p.output.recording in recordings]

    def _listed_recordings(self) -> set[str]:
        return {f"{self.listing.server}/{pane}" for pane in self.listing.panes}

    async def _list(self, quick: bool, now: float) -> PaneListing:
        if not quick or now - self._listed_fully_at > _FULL_LISTING_SECONDS:
            self._listed_fully_at = now
            return await list_panes(self._services.tmux)
        active = [id for id, pane in self.by_id.items() if pane.in_tmux and _may_have_changed(pane, now)]
        return await self._quick_lister.list_panes(self.listing, active)

    def _apply_listing(self, listing: PaneListing, began: float) -> None:
        """Updates the watched panes from a listing, and releases those that have gone."""
        before, self.listing = self.listing, listing
        restarted = listing.server != before.server
        if self._listed_once and listing is not before:
            self._missed.follow(before, listing, self._new_panes)
            self._new_panes |= set(listing.panes) if restarted else listing.panes.keys() - before.panes.keys()
        self._listed_once = True
        self._new_panes = {pane for pane in self._new_panes if self._should_watch(pane)}
        if listing is not before:
            self._assign_names()
        for pane in [pane for pane in self.by_id.values() if pane.in_tmux]:
            if not restarted and pane.id not in listing.panes and pane.tap and pane.tap.has_backlog:
                continue  # it has closed, and its last output is still being searched
            if restarted or pane.id not in listing.panes:
                self._services.hits.forget_pane(pane.output.recording)
            if restarted or not self._should_watch(pane.id):
                self.release(pane.id)
            else:
                if listing is not before or _may_have_changed(pane, began):
                    pane.update(listing.panes[pane.id])
                self._tap_health.check(pane, began)
        if restarted:
            self.server_changed.publish()
        self.was_listed.publish()

    def _assign_names(self) -> None:
        listing = self.listing
        outside = [pane for pane in self.by_id.values() if not pane.in_tmux]
        self.names.assign(
            {f"{listing.server}/{id}": one for id, one in listing.panes.items() if self._should_watch(id)}
            | {pane.output.recording: pane.listed for pane in outside},
            {pane.id: pane.wrap_name for pane in self.by_id.values() if pane.wrap_name},
        )
        for pane in outside:
            if pane.event:
                pane.publish()

    def _should_watch(self, pane_id: str) -> bool:
        listed = self.listing.panes.get(pane_id)
        return bool(
            listed
            and pane_id not in self._services.events.own_panes
            and not self._services.active_config.ignores_session(listed)
            and not any(leaves_out(listed) for leaves_out in self.left_out.panes)
        )

    async def _attach_missing(self) -> None:
        """Begins to watch new panes, and taps as many untapped ones as tmux can afford."""
        spare = await self._tap_budget.spare_taps(self.listing, self.by_id)
        for pane in least_needed_taps(self.by_id.values())[: max(0, -spare)]:
            _close_tap(pane)
        new = [
            one
            for one in self.listing.panes.values()
            if one.id not in self.by_id and self._should_watch(one.id)
        ]
        if new:
            self._assign_names()  # a dashboard may have left its pane, which changes no listing
        untapped = [
            one
            for one in self.listing.panes.values()
            if one.id in self.by_id and self._tap_health.wants_tap(self.by_id[one.id])
        ]
        free = [one for one in (*new, *untapped) if not one.dead and (not one.piped or self._was_ours(one))]
        to_tap = {one.id for one in free[: max(0, spare)]}
        self._tap_budget.warn_of_shortage(len(free) > spare)
        waiting = [*new, *(one for one in untapped if one.id in to_tap)]
        jobs = await jobs_on([listed.tty for listed in waiting])
        # A few at a time: their output waits in the FIFOs until their history has been read.
        for batch in _batches(waiting):
            await self._attach(self.listing.server or "", batch, jobs, to_tap)

    async def _attach(
        self, server: str, panes: Sequence[ListedPane], jobs: Mapping[str, Jobs], to_tap: Collection[str]
    ) -> None:
        """Captures and taps these panes in one tmux call, then begins or resumes each."""
        earlier = {
            listed.id: await self.bookmarks.stored_history(f"{server}/{listed.id}")
            for listed in panes
            if listed.id not in self.by_id
        }
        branches = await self._branches.of({listed.folder for listed in panes})
        requests = [self._attach_request(server, listed, listed.id in to_tap) for listed in panes]
        results: dict[str, Attached] = {}
        tapped_anew = [self.by_id[one.pane] for one in requests if one.tap and one.pane in self.by_id]
        for waiting in tapped_anew:
            waiting.awaits_tap = True
        try:
            results = await attach(self._services.tmux, requests)
        finally:
            for waiting in tapped_anew:
                waiting.awaits_tap = False
            for one in requests:
                if one.tap and not (one.pane in results and results[one.pane].tapped):
                    one.tap.close()
        for listed, one in zip(panes, requests, strict=True):
            if attached := results.get(listed.id):
                tap = one.tap if attached.tapped else None
                if pane := self.by_id.get(listed.id):
                    pane.resume(tap, attached.seed)
                    continue
                next_line = earlier[listed.id].resumption.next_line
                pane = self.by_id[listed.id] = WatchedPane(
                    self._services, self.topics, server, listed, next_line
                )
                pane.branch, pane.tap = branches.get(listed.folder), tap
                self._begin(pane, attached.seed, jobs[listed.tty], earlier[listed.id])

    def _begin(self, pane: WatchedPane, seed: Seed, jobs: Jobs, earlier: StoredHistory) -> None:
        new = pane.id in self._new_panes
        self._new_panes.discard(pane.id)
        self._abandoned_taps.discard((pane.server, pane.id))
        self.bookmarks.begin(pane, seed, jobs, new, earlier)
        now = asyncio.get_running_loop().time()
        self._first_watched_at = self._first_watched_at or now
        if pane.status.look_again is not None:
            self._unconfirmed[pane] = now + _FIRST_READING_SECONDS
        if new and seed.screen.history_size and seed.screen.history_is_full:
            pane.output.warn("had filled its tmux history before it was found; its first lines may be missed")

    def _was_ours(self, listed: ListedPane) -> bool:
        """Returns whether an engine that crashed has left its pipe on the pane."""
        return (self.listing.server, listed.id) in self._abandoned_taps

    def _attach_request(self, server: str, listed: ListedPane, to_tap: bool) -> AttachRequest:
        history = WHOLE_HISTORY if listed.id in self._new_panes else OLD_HISTORY_ROWS
        tap = None
        if to_tap:
            try:
                tap = Tap(self._paths.runtime, server, listed.id)
            except OSError as error:
                self._services.events.warn(
                    f"some panes cannot be tapped and are watched more slowly: {error.strerror}"
                )
        return AttachRequest(listed.id, history, tap, self._was_ours(listed))


def _close_tap(pane: WatchedPane) -> None:
    """Closes a tap on purpose. Unlike a tap that was taken from us, it may be replaced at once."""
    if tap := pane.tap:
        tap.flush()
        tap.close()
        pane.on_tap_closed()
        pane.tap_lost_at = None
        pane.publish()


def _may_have_changed(pane: WatchedPane, now: float) -> bool:
    """Returns whether the pane may have another command or folder than at the last listing."""
    return now - pane.printed_at < _ACTIVE_SECONDS or not pane.tap or pane.wrapper is not None


def _batches(panes: Sequence[ListedPane]) -> Iterator[list[ListedPane]]:
    """Splits the panes into batches with a limited number of history rows.

    The memory that long histories take while they are read is not given back to the system.
    """
    batch: list[ListedPane] = []
    for pane in panes:
        batch.append(pane)
        if len(batch) == _PANES_PER_CALL or sum(each.progress[0] for each in batch) >= _ROWS_PER_CALL:
            yield batch
            batch = []
    if batch:
        yield batch
