"""Keeps a pane's output for a client that records it. The engine has the pane's only pipe."""

import asyncio
import codecs

from agentwire_tui.base.errors import Refused
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.features.record.held_output import HeldOutput
from agentwire_tui.mirror.mirror import HISTORY_ROWS
from agentwire_tui.mirror.seed import Seed, output_for
from agentwire_tui.protocol.record import (
    ENDED_BY_CLIENT,
    RecordedOutput,
    RecordingBegun,
    RecordPane,
    TakeRecorded,
)
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.server import Peer
from agentwire_tui.text.screen import Screen
from agentwire_tui.watching.frame import Frame

MOST_CHARACTERS = 2_000_000
_FRAME_SECONDS, _FRAME_TRIES = 0.005, 200
_BRACKETED_PASTE = "\x1b[?2004h"
_TO_BLANK_MAIN_SCREEN = "\x1b[?1049l\x1b[0m\x1b[r\x1b[?25h\x1b[H\x1b[2J"


class RecordFeature(Feature):
    """Follows the panes' output only while somebody records."""

    def __init__(self, context: EngineContext) -> None:
        super().__init__(context)
        self._recorders: dict[Peer, _Recorder] = {}
        self._held: dict[Peer, HeldOutput] = {}  # for the clients of hubs

    def add_requests(self, router: Router) -> None:
        router.add_with_peer(RecordPane, self._record)
        router.add_with_peer(TakeRecorded, self._take)

    def client_left(self, peer: Peer) -> None:
        self._held.pop(peer, None)
        if recorder := self._recorders.pop(peer, None):
            recorder.stop("its client has left")

    async def _record(self, request: RecordPane, peer: Peer) -> RecordingBegun:
        pane = await self.context.find_pane(request.target)
        if (capture := await pane.capture_whole(0)) is None:
            raise Refused(f"{pane.listed.mention} has closed")
        for _ in range(_FRAME_TRIES):
            if not (pane.reader.awaits_program or pane.reader.is_mid_frame):
                break
            await asyncio.sleep(_FRAME_SECONDS)
        self.client_left(peer)
        # Only the mirror ends exactly where the next output begins, and only tmux tells its hidden state.
        screen = _without_history(pane)
        self._recorders[peer] = _Recorder(self.context, pane, Seed(screen, hidden=capture.hidden))
        if peer.is_relayed:
            self._held[peer] = HeldOutput((screen.width, screen.height))
        return {
            "name": pane.listed.name,
            "width": screen.width,
            "height": screen.height,
            "profiles": str(self.config.profiles_folder),
        }

    async def _take(self, request: TakeRecorded, peer: Peer) -> RecordedOutput:
        if (recorder := self._recorders.get(peer)) is None:
            raise Refused("this client records nothing; `record` comes first")
        if request.last:
            recorder.stop(ENDED_BY_CLIENT)
        return await self._held[peer].pass_on(recorder.take()) if peer.is_relayed else recorder.take()


class _Recorder:
    """Collects one pane's output and sizes. For a pane with no pipe, it draws each capture."""

    def __init__(self, context: EngineContext, pane: WatchedPane, seed: Seed) -> None:
        self._panes, self._pane = context.panes, pane
        self._loop = asyncio.get_running_loop()
        self._began = self._loop.time()
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._events: list[tuple[float, str, str]] = []
        self._characters, self._ended = 0, ""
        self._size = seed.screen.width, seed.screen.height
        self._drawn = "" if pane.reader.has_output else output_for(Seed(seed.screen))
        self._add("o", output_for(seed) + (_BRACKETED_PASTE if pane.paste_mode.bracketed else ""))
        topics = self._panes.topics
        topics.output_came.subscribe(self._on_output)
        topics.resized.subscribe(self._on_resize)
        topics.frame_read.subscribe(self._on_frame)

    def stop(self, reason: str) -> None:
        self._ended = self._ended or reason
        topics = self._panes.topics
        topics.output_came.unsubscribe(self._on_output)
        topics.resized.unsubscribe(self._on_resize)
        topics.frame_read.unsubscribe(self._on_frame)

    def take(self) -> RecordedOutput:
        pane, program = self._pane, self._pane.reader.program
        if self._panes.by_id.get(pane.id) is not pane:
            self.stop("the pane has closed")
        events, self._events = self._events, []
        return {
            "events": events,
            "command": program.command or pane.listed.command,
            "script": program.script,
            "agent": pane.status.agent,
            "state": pane.event["state"] if pane.event else "unknown",
            "ended": self._ended or None,
        }

    def _on_output(self, pane: WatchedPane, data: bytes) -> None:
        if pane is self._pane:
            self._add("o", self._decode(data))

    def _on_resize(self, pane: WatchedPane, size: tuple[int, int]) -> None:
        if pane is self._pane and size != self._size:
            self._size = size
            self._add("r", f"{size[0]}x{size[1]}")

    def _on_frame(self, pane: WatchedPane, frame: Frame) -> None:
        if pane is self._pane and not pane.reader.has_output:
            screen = _without_history(pane)
            if (drawn := output_for(Seed(screen))) != self._drawn:
                self._drawn = drawn
                self._on_resize(pane, (screen.width, screen.height))
                self._add("o", _TO_BLANK_MAIN_SCREEN + drawn)

    def _add(self, kind: str, text: str) -> None:
        self._characters += len(text)
        if text:
            self._events.append((round(self._loop.time() - self._began, 4), kind, text))
        if self._characters > MOST_CHARACTERS:
            self.stop(f"the pane has printed {MOST_CHARACTERS:,} characters, which is the most that is kept")


def _without_history(pane: WatchedPane) -> Screen:
    """Returns the pane's screen, with only such history as a tall dialog reaches into."""
    reader, frame = pane.reader, pane.reader.frame
    dialog = frame.screen_state.on_screen
    rows = min(max(frame.screen.top - dialog.rows.start, 0), HISTORY_ROWS) if dialog else 0
    return reader.mirror.screen(rows) if reader.has_output else frame.screen.as_drawn.with_history(rows)
