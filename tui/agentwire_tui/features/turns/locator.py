"""Finds the pane that a reported turn comes from. An id alone does not tell: each tmux server has a %0."""

import asyncio
from dataclasses import asdict, replace

from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.features.turns.announcer import Announcer
from agentwire_tui.features.turns.merger import TurnMerger
from agentwire_tui.features.turns.report import TurnReport
from agentwire_tui.protocol.other_engine import ask_other_engine
from agentwire_tui.protocol.wire import Json
from agentwire_tui.text.line_key import line_key

_OFFER_SECONDS = 4.0
_DRAWING_SECONDS = 0.5  # a hook can be quicker than its agent's screen
_LONGEST_TEXT = 50_000


class TurnLocator:
    """Hands each reported turn to the merger with its pane. Each method says whether it was taken."""

    def __init__(self, context: EngineContext, merger: TurnMerger, announcer: Announcer) -> None:
        self._context = context
        self._panes = context.panes
        self._merger = merger
        self._announcer = announcer

    async def from_our_pane(self, report: TurnReport, headless: bool) -> bool:
        """Takes a turn from a hook that ran in a pane of this tmux server."""
        await self._list_panes()
        pane = self._panes.by_id.get(report.pane)
        if pane is None and report.pane in self._panes.listing.panes:
            return False  # `tui.ignore` leaves it alone
        if pane and pane.status.agent and headless:
            return False  # the pane's own agent has run it
        return await (self._merger.add_report(report, pane) if pane else self.from_anywhere(report, ""))

    async def from_anywhere(self, report: TurnReport, folder: str) -> bool:
        """Takes a turn that may come from any tmux server. The other engines are asked if it is theirs."""
        if (taken := await self.take_if_ours(report, folder)) is not None:
            return taken
        if taker := await self._offer_to_other_engines(report, folder):
            if taker.get("relayed"):
                return True
            # Only one engine holds each channel, and it may be this one.
            return await self._announcer.accept(replace(report.cleaned(), spoken_elsewhere=True))
        namesake = self._panes.by_id.get(report.pane)
        if namesake and not (
            _has_label(namesake, report.label) and report.agent in (None, namesake.status.agent)
        ):
            report = replace(report, pane="")
        return await self._merger.add_report(report, None)

    async def take_if_ours(self, report: TurnReport, folder: str) -> bool | None:
        """Takes the turn if one of our panes shows it. Returns None if it is no turn of ours."""
        await self._list_panes()
        panes = [pane for pane in self._panes.by_id.values() if _may_be_from(pane, report, folder)]
        if panes and not (found := await self._panes_showing(panes, report)):
            await asyncio.sleep(_DRAWING_SECONDS)
            found = await self._panes_showing(panes, report)
        if panes and len(found) == 1:
            return await self._merger.add_report(report, found[0])
        # Whichever of them it is, its screen will tell of the turn.
        return (
            any(pane.status.agent == report.agent and pane.listed.folder == folder for pane in panes) or None
        )

    async def _panes_showing(self, panes: list[WatchedPane], report: TurnReport) -> list[WatchedPane]:
        """Returns the panes that show the turn's answer or, if several do, its prompt."""
        found = [pane for pane in panes if await self._merger.shows(pane, report)]
        if len(found) > 1:
            return [pane for pane in found if await self._merger.shows(pane, replace(report, answer=""))]
        return found

    async def _list_panes(self) -> None:
        self._context.lifetime.start_watching()
        await self._panes.refresh()

    async def _offer_to_other_engines(self, report: TurnReport, folder: str) -> Json | None:
        """Returns the reply of the engine that has taken the turn, if any."""
        others = self._context.paths.other_engines()
        fields = {
            key: value[-_LONGEST_TEXT:] for key, value in asdict(report).items() if isinstance(value, str)
        }
        request = {"request": "offer_turn", "folder": folder, **fields}
        replies = await asyncio.gather(
            *(ask_other_engine(paths, request, _OFFER_SECONDS) for paths in others)
        )
        return next((reply for reply in replies if reply.get("accepted") is True), None)


def _may_be_from(pane: WatchedPane, report: TurnReport, folder: str) -> bool:
    if not pane.in_tmux:
        return bool(folder) or not report.pane
    if folder and pane.status.agent:
        return pane.status.agent == report.agent
    return pane.id == report.pane and _has_label(pane, report.label)


def _has_label(pane: WatchedPane, label: str) -> bool:
    """Whether the pane may have this label. Harold's hook keeps only its printable ASCII, and may not know
    it.
    """

    def key(text: str) -> str:
        return line_key(text.encode("ascii", "ignore").decode())

    return label in ("", "unknown") or any(
        key(label) == key(address.label) for address in pane.listed.addresses
    )
