"""Takes each report of the hosts once: emits it, stores it, and if this engine leads has it acted on."""

import asyncio
import time
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from typing import Any

from agentwire_tui.base.topic import Topic
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.features.hosts.hub.leading import Leading
from agentwire_tui.features.hosts.hub.link.incoming import BadMessage
from agentwire_tui.features.hosts.hub.reports.action_pace import ActionPace
from agentwire_tui.features.hosts.hub.reports.attention import LATE_SECONDS, FarAttention
from agentwire_tui.features.hosts.hub.reports.forgetting import Forgetting
from agentwire_tui.features.hosts.hub.reports.place import LONGEST_RUN, SharedPlace
from agentwire_tui.features.hosts.hub.reports.stored_reports import StoredReports
from agentwire_tui.features.hosts.hub.reports.stream import ReportStream
from agentwire_tui.features.hosts.hub.warnings import FarWarnings
from agentwire_tui.features.hosts.identity import hub_id
from agentwire_tui.features.turns.announcer import Announcer
from agentwire_tui.protocol.automation import Keystroke
from agentwire_tui.protocol.control import Forget
from agentwire_tui.protocol.events import Forgot, Hit, Warned
from agentwire_tui.protocol.host_names import split_host
from agentwire_tui.protocol.link_reports import FollowReports, Report
from agentwire_tui.protocol.panes import ListHits
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.turns import FeedEntry, ListFeed, Turn

_KINDS: dict[str, type] = {
    "hit": Hit,
    "turn": Turn,
    "feed_entry": FeedEntry,
    "keystroke": Keystroke,
    "warning": Warned,
    "forgot": Forgot,
}
_MAY_BE_LATE = frozenset({"hit", "turn", "feed_entry"})
_MOST_LAST_HITS = 5000


class Reports(Feature):
    """A report is marked as acted on before its actions begin, so a crash cannot double one."""

    def __init__(
        self,
        context: EngineContext,
        hosts: Hosts,
        leading: Leading,
        warnings: FarWarnings,
        announcer: Announcer,
        are_actions_crowded: Callable[[], bool],
    ) -> None:
        super().__init__(context)
        self._leading, self._warnings = leading, warnings
        # A hit that this engine is to act on.
        self.hit_taken: Topic[[Host, Hit]] = Topic(context.faults.handler_for("acting on a far hit"))
        self._are_actions_crowded = are_actions_crowded
        self._stored = StoredReports(context)
        self._attention = FarAttention(context, hosts, announcer, self._is_behind)
        self._forgetting = Forgetting(context, hosts, self._stored)
        self._streams: dict[Host, ReportStream] = {}
        self._receipts: dict[Host, asyncio.Task[None]] = {}
        # By recording and trigger, the run and the text's hash of the last hit.
        self._showing: dict[tuple[str, str], tuple[str, int]] = {}
        hosts.accept(Report, self._on_report)
        leading.preparations.append(self._follow)
        hosts.preparations.append(self._follow_unless_leading)
        hosts.farewells.append(self._send_last_receipt)
        hosts.came_up.subscribe(self._take_held)
        hosts.unlinked.subscribe(self._end_stream)
        hosts.removed.subscribe(self._on_removed)
        self._stored.saving.subscribe(self._on_saving)
        self._stored.saved.subscribe(self._on_saved)

    def add_requests(self, router: Router) -> None:
        router.wrap(ListHits, self._stored.list_hits)
        router.wrap(ListFeed, self._stored.list_feed)
        router.wrap(Forget, self._forgetting.forget)

    async def forget(self, recordings: Sequence[str] | None) -> None:
        await self._stored.forget(recordings)

    async def close(self) -> None:
        await self._stored.save()

    def _is_behind(self, host: Host) -> bool:
        stream = self._streams.get(host)
        return stream is None or stream.is_behind or stream.next is not None

    async def _follow_unless_leading(self, host: Host) -> None:
        if not host.leads:
            await self._follow(host)

    async def _follow(self, host: Host) -> None:
        places = await self._stored.places_of(host.name)
        shared = SharedPlace(self._leading.locks[host], places.acted) if host.leads else None
        self._end_stream(host)
        pace = ActionPace(self._are_actions_crowded)
        stream = self._streams[host] = ReportStream(host, places, shared, self.context.events, pace)
        self._receipts[host] = self.context.tasks.spawn(stream.send_receipts())
        waiting = (await host.call(FollowReports(hub=hub_id(), stream=stream.number)))["waiting"]
        if not stream.received:
            stream.is_behind = waiting > 0

    def _end_stream(self, host: Host) -> None:
        if self._streams.pop(host, None):
            self._receipts.pop(host).cancel()

    async def _send_last_receipt(self, host: Host) -> None:
        await asyncio.shield(self.context.tasks.spawn(self._stored.save()))  # a farewell is cut short
        if stream := self._streams.get(host):
            await stream.send_receipt()

    def _on_removed(self, host: Host) -> None:
        if host.name not in self.config.settings.hosts:
            self._stored.drop_places(host.name)

    def _on_saving(self) -> None:
        for stream in self._streams.values():
            stream.note_saving()

    def _on_saved(self) -> None:
        for stream in self._streams.values():
            stream.note_saved()

    def _on_report(self, host: Host, report: Report) -> None:
        stream = self._streams.get(host)
        if stream is None or stream.number != report["stream"]:
            return  # it was on its way as this engine took the lead, and comes again
        if not (report["run"].isascii() and report["run"].isalnum() and len(report["run"]) <= LONGEST_RUN):
            raise BadMessage("`run` is no id")
        stream.hold(report)
        self._take_held(host)

    def _take_held(self, host: Host) -> None:
        """Reports wait for the host's panes and for an erasure. A stopping engine leaves them."""
        stream = self._streams.get(host)
        while stream and (report := stream.next) and host.is_up and not stream.is_paused:
            if self.context.lifetime.stopping.is_set():
                return
            if not is_late(report):
                stream.pace.caught_up()
            elif stream.shared is not None and report["event"].get("type") == "hit" and stream.pace.must_wait:
                stream.is_paused = True
                self.context.tasks.spawn(self._wait_for_actions(stream))
                return
            stream.release_next()
            event = self._read_event(host, report)
            if event and event["type"] == "forgot" and _id_of(report) not in stream.places.shown:
                stream.is_paused = True
                self.context.tasks.spawn(self._erase(stream, report, event))
            else:
                self._take(stream, report, event)

    def _read_event(self, host: Host, report: Report) -> Any:
        if (kind := _KINDS.get(str(report["event"].get("type")))) is None:
            return None  # of a later release
        try:
            event: Any = host.incoming.read(kind, report["event"])
        except BadMessage as error:
            host.refuse(f"a `{report['event']['type']}` event in which {error}")
            return None
        if event["type"] in _MAY_BE_LATE:
            event.pop("late", None)
            if is_late(report):
                event["late"] = True
        return event

    async def _erase(self, stream: ReportStream, report: Report, forgot: Forgot) -> None:
        with self.context.faults.guard(f"erasing what {stream.host.name} has forgotten"):
            await self._forgetting.follow_host(stream.host, forgot["recordings"])
        self._take(stream, report, None)
        stream.is_paused = False
        self._take_held(stream.host)

    async def _wait_for_actions(self, stream: ReportStream) -> None:
        await stream.pace.wait()
        stream.is_paused = False
        self._take_held(stream.host)

    def _take(self, stream: ReportStream, report: Report, event: Any) -> None:
        host, places, id = stream.host, stream.places, _id_of(report)
        is_new = id not in places.shown
        was_acted_on = stream.shared is not None and id in stream.shared
        is_in_doubt = was_acted_on and id not in places.acted
        if stream.shared is not None:
            if not was_acted_on:
                stream.shared.extend(report["run"], 0, report["number"])
            places.acted.extend(report["run"], 0, report["number"])
        stream.mark_shown(report)
        stream.is_behind = report.get("more", False)
        self._stored.note_progress(host.name)
        if event and not (is_new and self._is_found_again(report, event)):
            if is_new:
                self._show(host, report, event, was_emitted=was_acted_on)
            if stream.shared is not None and not was_acted_on:
                self._act(host, report, event)
            elif is_in_doubt and event["type"] == "hit":
                host.warn(
                    f"hits of {host.name} came just as an engine here ended; their actions may not have run"
                )
        self._attention.give_notice_soon(host)

    def _is_found_again(self, report: Report, event: Any) -> bool:
        """Whether a persistent match is reported anew by an engine whose last run had not stored its hit."""
        if event["type"] != "hit":
            return False
        key, text = (event["recording"], event["trigger"]), hash(event["text"])
        last_run, last_text = self._showing.pop(key, ("", None))
        if event["edge"] == "appear":
            self._showing[key] = report["run"], text
            if len(self._showing) > _MOST_LAST_HITS:
                del self._showing[next(iter(self._showing))]
        is_same = event["edge"] == "appear" and last_text == text
        return report.get("found_at_start", False) and is_same and last_run != report["run"]

    def _show(self, host: Host, report: Report, event: Any, was_emitted: bool) -> None:
        if event["type"] == "warning":
            self._warnings.on_warning(host, event | {"lasting": False})
            return
        if not was_emitted:
            self.context.events.emit(event)
        self._forgetting.note_recording(host, report["recording"])
        if event["type"] in ("hit", "feed_entry") and self._may_store(report, event):
            self._stored.add(event)

    def _act(self, host: Host, report: Report, event: Any) -> None:
        if event["type"] == "hit":
            self.hit_taken.publish(host, event)
        self._attention.take(host, report, event, self._may_store(report, event))

    def _may_store(self, report: Report, event: Any) -> bool:
        """Both ends must record the pane. Here it is also excluded by its name without the host's."""
        recording = self.config.settings.recording
        names = [event.get(field, "") for field in ("session", "label")] if recording.exclude else []
        names += [split_host(name)[0] for name in names]
        is_excluded = any(n == glob or fnmatchcase(n, glob) for n in names for glob in recording.exclude)
        return report["may_store"] and recording.enabled and not is_excluded


def is_late(report: Report) -> bool:
    return report.get("late", False) or time.time() - report["time"] > LATE_SECONDS


def _id_of(report: Report) -> tuple[str, int]:
    return report["run"], report["number"]
