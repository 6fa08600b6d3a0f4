"""Keeps each pane's last reply, and finds one that was given while no engine ran."""

import time
from collections.abc import Sequence

from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.features.session_files.conversation import SessionTurn
from agentwire_tui.features.session_files.feature import SessionFilesFeature
from agentwire_tui.features.turns.merger import TurnMerger
from agentwire_tui.features.turns.report import TurnReport
from agentwire_tui.protocol.events import Event
from agentwire_tui.protocol.review import AgentReply
from agentwire_tui.store.stored_log import StoredLog

_REPLY_KEY = "reply/"  # before a recording. The fields of `AgentReply` are stored.
_FORGOT_KEY = "reply-forgotten/"  # likewise; the time of the last `forget`
_ALL_FORGOT_KEY = "replies-forgotten"


class LastReplies:
    """The last reply of each open pane. That of a pane which is not recorded stays off the disk."""

    def __init__(self, context: EngineContext, session_files: SessionFilesFeature, turns: TurnMerger) -> None:
        self._context, self._session_files, self._turns = context, session_files, turns
        self._store, self._kept = context.store, StoredLog(context.store)
        self._unrecorded: dict[str, AgentReply] = {}  # by recording

    def on_event(self, event: Event) -> None:
        """Keeps the reply of a `turn` event."""
        if event["type"] != "turn" or not (event["watched"] and event["reply"]):
            return
        if pane := self._context.panes.by_id.get(event["pane"]):
            reply = AgentReply(
                text=event["reply"], prompt=event["prompt"], time=event["time"], whole=event["whole"]
            )
            recording, is_recorded = pane.output.recording, self._context.active_config.records(pane.listed)
            self._store.keep_soon(_REPLY_KEY + recording, reply if is_recorded else None)
            self._unrecorded.pop(recording, None)
            if not is_recorded:
                self._unrecorded[recording] = reply

    async def of(self, pane: WatchedPane) -> AgentReply | None:
        """Returns the newest reply that the store, the agent's session file or its screen has."""
        await self._turns.wait_until_reported(pane)
        recording = pane.output.recording
        turn = _last_answered(await self._session_files.recent_turns(pane), _is_at_rest(pane))
        kept: AgentReply | None = self._unrecorded.get(recording) or await self._kept.kept(
            _REPLY_KEY + recording
        )
        forgot_at = max(
            [await self._kept.kept(key) or 0 for key in (_FORGOT_KEY + recording, _ALL_FORGOT_KEY)]
        )
        if turn and turn.replied_at > forgot_at:
            written = reply_in_file(turn)
            if kept is None or turn.replied_at > (kept["time"] or 0):
                return written
            if not kept["whole"] and _report_of(written).shows_in(kept["text"]):
                return written
        shown = None if turn or forgot_at else self._turns.unreported_turn_on_screen(pane)
        if shown and not (kept and _report_of(kept).shows_in(shown.reply)):
            return AgentReply(text=shown.reply, prompt=shown.prompt, time=None, whole=False)
        return kept

    def drop(self, recording: str) -> None:
        """Drops what is kept for a pane that has closed."""
        self._unrecorded.pop(recording, None)
        for prefix in (_REPLY_KEY, _FORGOT_KEY):
            self._store.keep_soon(prefix + recording, None)

    async def drop_closed(self) -> None:
        """Drops what is kept for the panes that closed while no engine ran."""
        panes = self._context.panes
        await panes.first_listed.wait()
        stored = {*await self._stored(_REPLY_KEY), *await self._stored(_FORGOT_KEY)}
        if server := panes.listing.server:
            listed = {f"{server}/{pane}" for pane in panes.listing.panes}
            for recording in stored - listed - set(panes.wrappers.recordings):
                self.drop(recording)

    async def forget(self, recordings: Sequence[str] | None) -> None:
        """Erases these replies, and notes the time, so that they are not read from a session file again."""
        for recording in (
            (*self._unrecorded, *await self._stored(_REPLY_KEY)) if recordings is None else recordings
        ):
            self.drop(recording)
        for key in [_ALL_FORGOT_KEY] if recordings is None else [_FORGOT_KEY + each for each in recordings]:
            self._store.keep_soon(key, time.time())

    async def _stored(self, prefix: str) -> list[str]:
        keys = await self._store.ask(lambda tables: tables.journal.keys(prefix), list[str]())
        return [key.removeprefix(prefix) for key in keys]


def reply_in_file(turn: SessionTurn) -> AgentReply:
    """Returns the reply of a turn in a session file, redacted."""
    report = TurnReport("screen").with_markdown(turn.prompt, turn.reply)
    return AgentReply(text=report.reply, prompt=report.prompt, time=turn.replied_at, whole=True)


def _last_answered(turns: Sequence[SessionTurn], last_has_ended: bool) -> SessionTurn | None:
    ended = turns if last_has_ended else turns[:-1]
    return next((turn for turn in reversed(ended) if turn.is_answered), None)


def _is_at_rest(pane: WatchedPane) -> bool:
    return pane.event is not None and pane.event["state"] not in ("working", "blocked")


def _report_of(reply: AgentReply) -> TurnReport:
    return TurnReport("screen", answer=reply["text"])
