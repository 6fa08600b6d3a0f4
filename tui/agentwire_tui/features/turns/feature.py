"""Connects the parts that find, merge and announce finished turns, and answers their requests."""

from collections.abc import Iterable, Sequence

from agentwire_tui.config.load import Config
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.session_files.feature import SessionFilesFeature
from agentwire_tui.features.sharing import Sharing, port_digest
from agentwire_tui.features.turns.announcer import Announcer
from agentwire_tui.features.turns.harold_port import HaroldPort
from agentwire_tui.features.turns.locator import TurnLocator
from agentwire_tui.features.turns.merger import TurnMerger
from agentwire_tui.features.turns.messenger import Messenger
from agentwire_tui.features.turns.presence import UserPresence
from agentwire_tui.features.turns.report import TurnReport
from agentwire_tui.protocol.events import Event
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.turns import (
    OfferTurn,
    PresenceReply,
    ReportTurn,
    SetPresence,
    TurnReply,
    TurnSource,
)


class TurnsFeature(Feature):
    """Hears of finished turns from screens, hooks and Harold's port, and tells the user of each once."""

    def __init__(
        self,
        context: EngineContext,
        presence: UserPresence,
        session_files: SessionFilesFeature,
        sharing: Sharing,
        messenger: Messenger,
    ) -> None:
        super().__init__(context)
        self._presence = presence
        self._sharing = sharing
        self.announcer = Announcer(context, presence, messenger)
        self.merger = TurnMerger(context, session_files, self.announcer.accept)
        self._locator = TurnLocator(context, self.merger, self.announcer)
        self._harold = HaroldPort(context, self._locator)

    @property
    def keeps_engine(self) -> bool:
        settings = self.config.settings
        return settings.harold or settings.away.announce

    def add_requests(self, router: Router) -> None:
        router.add(SetPresence, self._set_presence)
        router.add(ReportTurn, self._report_turn)
        router.add(OfferTurn, self._offer_turn)

    async def start(self) -> None:
        self.context.panes.topics.frame_read.subscribe(self.merger.on_frame)
        await self._presence.load()
        await self.announcer.start()
        self._apply_settings()
        self._sharing.changed.subscribe(self._apply_settings)
        if self._sharing.uses_any_for("harold"):
            await self._harold.has_tried.wait()  # so the port is open by `ready`

    def config_changed(self, before: Config) -> None:
        self._apply_settings()
        self.context.lifetime.recheck_idle_exit()

    def initial_events(self) -> Iterable[Event]:
        return [self._presence.event] if self._presence.is_in_use else []

    async def forget(self, recordings: Sequence[str] | None) -> None:
        """Erases these recordings' turns, once those that have only just ended are reported.

        The features that store `turn` events are added after this one, so they erase those too.
        """
        for pane in list(self.context.panes.by_id.values()):
            if recordings is None or pane.output.recording in recordings:
                await self.merger.wait_until_reported(pane)
        await self.announcer.forget(recordings)

    async def close(self) -> None:
        """Takes in no more turns, and then deals with those that it has."""
        await self._harold.close()
        await self.merger.close()
        await self.announcer.close()

    async def _set_presence(self, request: SetPresence) -> PresenceReply:
        if request.mode is not None:
            await self._presence.set_mode(request.mode)
        settings = self.config.settings
        hub = self._sharing.left_to(port_digest(settings.away.port)) if settings.harold else None
        harold = f"Harold's port is left to the hub {hub}" if hub else self._harold.state
        return {"presence": await self._presence.refresh(), "harold": harold}

    async def _report_turn(self, request: ReportTurn) -> TurnReply:
        report = _report(request, "hook")
        if request.folder:
            return {"accepted": await self._locator.from_anywhere(report, request.folder)}
        return {"accepted": await self._locator.from_our_pane(report, request.headless)}

    async def _offer_turn(self, request: OfferTurn) -> TurnReply:
        report = _report(request, "grpc" if request.source == "grpc" else "hook")
        return {"accepted": bool(await self._locator.take_if_ours(report, request.folder))}

    def _apply_settings(self) -> None:
        settings = self.config.settings
        self._sharing.want("harold", [port_digest(settings.away.port)] if settings.harold else [])
        is_ours = self._sharing.uses_any_for("harold")
        self._harold.serve((settings.away.host, settings.away.port) if is_ours else None)
        self._presence.set_needed("turns", settings.away.announce)


def _report(request: ReportTurn | OfferTurn, source: TurnSource) -> TurnReport:
    texts = request.label, request.prompt, request.answer, request.context
    return TurnReport(source, request.pane or "", *texts, request.agent)
