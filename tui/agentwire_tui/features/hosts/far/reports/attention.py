"""Leaves it to the linked hubs to call the user to a prompt or a finished turn, so that it happens once."""

import time

from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.features.hosts.far.known_hubs import KnownHubs
from agentwire_tui.features.hosts.far.linked_hub import LinkedHub
from agentwire_tui.features.turns.announcer import Announcer
from agentwire_tui.features.turns.report import TurnReport
from agentwire_tui.protocol.events import Prompt
from agentwire_tui.protocol.link_reports import PromptCall, TurnCall


class AttentionLeftToHubs:
    """This engine decides whether a call is due, as it knows the mutes. A hub makes the call."""

    def __init__(self, context: EngineContext, known_hubs: KnownHubs, announcer: Announcer) -> None:
        self._context, self._known_hubs = context, known_hubs
        self._announcer = announcer
        self._left_turns: set[str] = set()  # the recordings whose next `turn` event a hub is to announce
        context.desktop.delegates.append(self._leave_prompt)
        announcer.delegates.append(self._leave_turn)

    def take_turn(self, pane: WatchedPane) -> TurnCall | None:
        """Returns what a hub needs to announce the pane's turn, or None if none is to."""
        recording = pane.output.recording
        was_left = recording in self._left_turns
        self._left_turns.discard(recording)
        # With no link, a hub counts the turn in its notice, which it speaks unless this engine has.
        is_unsaid = was_left or not self._announcer.announces_by_itself
        if not is_unsaid or pane.output.muted:
            return None
        sessions = {address.session_number for address in pane.listed.addresses}
        attended = (other for other in self._context.panes.listing.panes.values() if other.in_use)
        return TurnCall(
            pane_active=pane.listed.in_use,
            session_active=any(at.session_number in sessions for other in attended for at in other.addresses),
        )

    def _attending(self) -> list[LinkedHub]:
        """The links of the leading engines, except those that are about to leave with their one command."""
        return [hub.link for hub in self._known_hubs if hub.link and hub.attends]

    def _leave_prompt(self, prompt: Prompt, trigger: str | None) -> bool:
        listed = self._context.panes.listing.panes.get(prompt["pane"])
        call = PromptCall(
            type="prompt_call",
            time=time.time(),
            pane=prompt["pane"],
            id=prompt["id"],
            trigger=trigger,
            visible=bool(listed and listed.visible),
        )
        for link in (links := self._attending()):
            link.send(call)
        return bool(links)

    def _leave_turn(self, report: TurnReport) -> bool:
        # A turn of one of our own hosts is passed on to no hub, so it is ours to announce.
        if report.recording and "@" not in report.recording and self._attending():
            self._left_turns.add(report.recording)
            return True
        return False
