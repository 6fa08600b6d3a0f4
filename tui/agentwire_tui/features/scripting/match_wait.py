"""Waits for a pattern in a pane's new output."""

import secrets

from agentwire_tui.engine.event_bus import EventBus
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.engine.panes.pane_output import AWAITED
from agentwire_tui.features.scripting.wait import Verdict, Wait
from agentwire_tui.protocol.events import Event
from agentwire_tui.triggers.model import Match, Mode, Trigger


class MatchWait(Wait):
    """Gives the pane one more trigger, so that neither old text, a repaint nor a message's echo can match."""

    def __init__(self, pane: WatchedPane, pattern: str, events: EventBus, then: Wait | None) -> None:
        """`then` is waited for once the pattern has matched."""
        super().__init__(pane)
        self._events, self._then = events, then
        mode: Mode = "block" if "\\n" in pattern or "\n" in pattern else "transient"
        self._trigger = Trigger(AWAITED + secrets.token_hex(4), pattern, mode)
        self._line: str | None = None
        self._fault = ""
        events.emitted.subscribe(self._on_event)
        pane.output.awaited[self._trigger] = self._on_match
        pane.reload_rules()

    async def check(self) -> Verdict:
        if self._line is not None:
            verdict = await self._then.check() if self._then else Verdict("done")
            return verdict._replace(text=self._line) if verdict.status == "done" else verdict
        if failure := self._fault or self.how_it_ended():
            return Verdict("failed", failure)
        prompt = f"; {self.what_it_does()}" if self.pane.prompt.event else ""
        return Verdict("waiting", f"{self.name} to print a match of {self._trigger.pattern}{prompt}")

    def close(self) -> None:
        self._events.emitted.unsubscribe(self._on_event)
        del self.pane.output.awaited[self._trigger]
        if self.state != "gone":
            self.pane.reload_rules()

    def _on_match(self, match: Match) -> None:
        if self._line is None and not self.pane.output.catching_up:
            self._line = match.line

    def _on_event(self, event: Event) -> None:
        if event["type"] == "warning" and event["trigger"] == self._trigger.name and not event.get("host"):
            self._fault = event["message"]  # it is too slow
