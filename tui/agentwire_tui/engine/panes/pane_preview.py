"""Sends a pane's screen to the dashboards that preview it. A hub's dashboards get it masked."""

import asyncio
import time

from agentwire_tui.engine.event_bus import EventBus
from agentwire_tui.protocol.events import Preview
from agentwire_tui.text.redact.screens import ROWS_ABOVE, masked_rows
from agentwire_tui.text.screen import Screen
from agentwire_tui.watching.reader import PaneReader

_INTERVAL_SECONDS = 0.04
_REST_OF_FRAME_SECONDS = 0.005


class PanePreview:
    """Follows the mirror, at most 25 times a second, and leaves out frames that are half drawn."""

    def __init__(self, events: EventBus, pane: str, reader: PaneReader) -> None:
        self._events, self._pane, self._reader = events, pane, reader
        self._loop = asyncio.get_running_loop()
        self._timer: asyncio.TimerHandle | None = None
        self._sent: tuple[list[str], list[int]] | None = None
        self._sent_at = 0.0

    def send_again(self) -> None:
        """Sends the screen even if it has not changed, for a dashboard that has just chosen the pane."""
        self._sent = None
        self.may_have_changed()

    def may_have_changed(self) -> None:
        if self._timer is None and self._events.previewers(self._pane):
            self._timer = self._loop.call_at(self._sent_at + _INTERVAL_SECONDS, self._send)

    def stop(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _send(self) -> None:
        reader, self._timer = self._reader, None
        if reader.is_mid_frame:
            self._timer = self._loop.call_later(_REST_OF_FRAME_SECONDS, self._send)
            return
        screen = self._screen(0)
        rows, self._sent_at = list(screen.styled_rows), self._loop.time()
        cursor = list(screen.cursor) if screen.cursor_visible else []
        if (rows, cursor) != self._sent:
            self._sent = rows, cursor
            preview = Preview(type="preview", time=time.time(), pane=self._pane, rows=rows)
            if cursor:
                preview["cursor"] = cursor
            peers, masked = [subscriber.peer for subscriber in self._events.previewers(self._pane)], preview
            if any(peer.is_relayed for peer in peers):
                masked = {**preview, "rows": masked_rows(self._screen(ROWS_ABOVE))}
            for peer in peers:
                peer.send(masked if peer.is_relayed else preview)

    def _screen(self, history: int) -> Screen:
        reader = self._reader
        return (
            reader.mirror.screen(history) if reader.has_output else reader.frame.screen.with_history(history)
        )
