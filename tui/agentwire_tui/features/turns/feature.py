"""Finished turns, presence and replies."""

import asyncio
import contextlib
from collections.abc import Iterable, Mapping, Sequence

from agentwire_tui.config.load import Config
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.features.chat.channels.client import IncomingText
from agentwire_tui.features.chat.inbound.replies import Replies
from agentwire_tui.features.turns.announcer import Announcer
from agentwire_tui.features.turns.harold_port import HaroldPort
from agentwire_tui.features.turns.locator import TurnLocator
from agentwire_tui.features.turns.merger import TurnMerger
from agentwire_tui.features.turns.presence import UserPresence
from agentwire_tui.features.turns.report import TurnReport
from agentwire_tui.protocol.away import (
    OfferTurn,
    PresenceReply,
    ReportTurn,
    SetPresence,
    TurnReply,
    TurnSource,
)
from agentwire_tui.protocol.events import Event
from agentwire_tui.protocol.router import Router


class Turns(Feature):
    def __init__(self, context: EngineContext) -> None:
        super().__init__(context)
        self._has_channels = False
        self._whereabouts = UserPresence(context)
        self._replies = Replies(context)
        self._announcer = Announcer(context, self._whereabouts, self._replies.note_announced)
        self._turns = TurnMerger(context, self._announcer.accept)
        self._placing = TurnLocator(context, self._turns, self._announcer)
        self._harold = HaroldPort(context, self._placing)

    @property
    def is_away(self) -> bool:
        """A `presence` event tells of each change."""
        return self._whereabouts.is_away

    @property
    def keeps_engine(self) -> bool:
        settings = self.config.settings
        return settings.harold or settings.away.announce or self._replies.log.busy

    def follow_presence(self, has_channels: bool) -> None:
        """Presence is only looked at while announcing is on, or a channel needs it."""
        self._has_channels = has_channels
        self._whereabouts.follow(has_channels or self.config.settings.away.announce)
        for pane in self.context.panes.by_id.values():
            self._note_agent(pane)

    async def accept(self, reply: IncomingText, keep: Mapping[str, object]) -> bool:
        """True once it is on the disk, now or earlier. `keep`, such as a cursor, shares the commit."""
        return await self._replies.accept(reply, keep)

    def note_asked(self, recording: str) -> None:
        """The pane's prompt or plan has been posted, so a reply with no address may be for it."""
        if pane := self.context.delivery.pane_of(recording):
            self._replies.note_asked(pane)

    def add_requests(self, router: Router) -> None:
        router.add(SetPresence, self._set_presence)
        router.add(ReportTurn, self._report_turn)
        router.add(OfferTurn, self._offer_turn)

    async def start(self) -> None:
        self.context.panes.topics.screen_read.subscribe(self._turns.observe)
        self.context.events.emitted.subscribe(self._hear)
        await self._whereabouts.load()
        await self._replies.start()
        await self._announcer.log.start()
        self._apply(None)
        if self.config.settings.harold:
            await self._harold.tried.wait()  # so the port is open by `ready`

    def config_changed(self, before: Config) -> None:
        self._apply(before)
        self.context.lifetime.recheck_idle_exit()

    def initial_events(self) -> Iterable[Event]:
        return [self._whereabouts.event] if self._whereabouts.matters else []

    async def forget(self, recordings: Sequence[str] | None) -> None:
        await self._announcer.forget(recordings)
        await self._replies.forget(recordings)

    async def close(self) -> None:
        """Nothing more is taken in, and then what was taken is dealt with."""
        await asyncio.gather(self._harold.close(), self.context.TEMPORARY_features.chat.stop_listening())
        await self._turns.close()
        await asyncio.gather(self._replies.close(), self._announcer.close())
        with contextlib.suppress(ValueError):  # the engine may have failed before `start`
            self.context.events.emitted.unsubscribe(self._hear)
        self._whereabouts.follow(False)

    async def _set_presence(self, request: SetPresence) -> PresenceReply:
        if request.mode is not None:
            await self._whereabouts.switch(request.mode)
        return {"presence": await self._whereabouts.look(), "harold": self._harold.state}

    async def _report_turn(self, request: ReportTurn) -> TurnReply:
        report = _report(request, "hook")
        if request.folder:
            return {"accepted": await self._placing.from_anywhere(report, request.folder)}
        return {"accepted": await self._placing.from_our_pane(report, request.headless)}

    async def _offer_turn(self, request: OfferTurn) -> TurnReply:
        report = _report(request, "grpc" if request.source == "grpc" else "hook")
        return {"accepted": bool(await self._placing.offered(report, request.folder))}

    def _apply(self, before: Config | None) -> None:
        settings = self.config.settings
        self._harold.serve((settings.away.host, settings.away.port) if settings.harold else None)
        if settings.imessage != (before and before.settings.imessage):
            if settings.imessage:
                from agentwire_tui.features.chat.channels.imessage import IMessage

                self.context.TEMPORARY_features.chat.add(IMessage(settings.imessage))
            else:
                self.context.TEMPORARY_features.chat.remove("imessage")
        self.follow_presence(self._has_channels)

    def _note_agent(self, pane: WatchedPane | None) -> None:
        if self._has_channels and pane and pane.status.agent:
            self._replies.note_agent(pane.output.recording, pane.listed.label)

    def _hear(self, event: Event) -> None:
        if event["type"] == "delivery":
            self._replies.outcomes.tell(event["id"])
        elif event["type"] == "prompt_closed":
            self._replies.note_prompt_closed(event["pane"])
        elif event["type"] == "pane":
            self._note_agent(self.context.panes.by_id.get(event["pane"]))


def _report(request: ReportTurn | OfferTurn, source: TurnSource) -> TurnReport:
    texts = request.label, request.prompt, request.answer, request.context
    return TurnReport(source, request.pane or "", *texts, request.agent)
