"""Tells the user of each logged turn: not at all, aloud, or in a message."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

from agentwire_tui.config.away import AwaySettings
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.features.chat.channels.client import ChatMessage, PaneRef
from agentwire_tui.features.turns.presence import UserPresence
from agentwire_tui.features.turns.presence_signs import places_in_use
from agentwire_tui.features.turns.report import TurnReport, message_texts, spoken_sentence
from agentwire_tui.features.turns.summarizer import Summarizer
from agentwire_tui.store.durable_queue import EventLog
from agentwire_tui.store.journal import JournalEntry

_FINISH_SECONDS = 3.0
_VOICE_SECONDS = 60.0  # triggers may never let it rest
_TOO_OLD_TO_SPEAK_SECONDS = 600.0
# Behind slow summaries or a dead channel, the fallbacks let it catch up.
_TOO_OLD_TO_SUM_UP_SECONDS = 120.0
_NO_TEXT = dict.fromkeys(("prompt", "answer", "question"), "")


class Announcer:
    def __init__(
        self, context: EngineContext, whereabouts: UserPresence, on_sent: Callable[[TurnReport], None]
    ) -> None:
        self._context = context
        self._whereabouts, self._on_sent = whereabouts, on_sent
        self.log = EventLog(context.store, "turns", self._announce, context.events.warn)
        self._unrecorded: dict[float, TurnReport] = {}  # whose text stays off the disk, by the entry's mark

    @property
    def _settings(self) -> AwaySettings:
        return self._context.active_config.settings.away

    async def accept(self, report: TurnReport) -> bool:
        if not (self._settings.announce or report.source == "grpc"):
            return True
        fields, pane = asdict(report), self._context.delivery.pane_of(report.recording or "")
        rules = self._context.active_config
        if not (rules.records(pane.listed) if pane else rules.settings.recording.enabled):
            self._unrecorded[mark := time.time()] = report
            fields |= {**_NO_TEXT, "mark": mark}
        return await self.log.append(fields)

    async def forget(self, recordings: Sequence[str] | None) -> None:
        await self.log.rewrite(
            lambda entry: (
                entry.fields | _NO_TEXT
                if recordings is None or entry.fields["recording"] in recordings
                else None
            )
        )

    async def close(self) -> None:
        await self.log.close(_FINISH_SECONDS)

    async def _announce(self, entry: JournalEntry) -> None:
        report = self._unrecorded.pop(entry.fields.pop("mark", 0), None) or TurnReport(**entry.fields)
        if not self._settings.announce or self._context.hits.is_muted(report.recording or ""):
            return
        await self._context.delivery.panes_known.wait()
        await self._whereabouts.look()
        models, is_away = (
            self._models(entry),
            self._whereabouts.is_away and self._context.TEMPORARY_features.chat.channels,
        )
        if is_away and await self._write(entry, report, await models.detailed_summary(report)):
            return
        is_old = time.time() - entry.time > _TOO_OLD_TO_SPEAK_SECONDS
        if not (is_old or report.spoken_elsewhere or await self._is_seen(report)):
            await self._speak(entry, spoken_sentence(report, await models.short_summary(report)))

    def _models(self, entry: JournalEntry) -> Summarizer:
        is_late = time.time() - entry.time > _TOO_OLD_TO_SUM_UP_SECONDS
        settings = AwaySettings() if is_late else self._settings
        return Summarizer(settings, self._context.paths.state, self._context.events.warn)

    async def _is_seen(self, report: TurnReport) -> bool:
        pane, settings = self._context.delivery.pane_of(report.recording or ""), self._settings
        if pane is None or self._whereabouts.is_away:
            return False
        sessions = {address.session_number for address in pane.listed.addresses}
        return any(
            (settings.skip_if_session_active and session in sessions)
            or (settings.skip_if_pane_active and active == pane.id)
            for session, active in await places_in_use(self._context.tmux)
        )

    async def _write(self, entry: JournalEntry, report: TurnReport, summary: str | None) -> bool:
        about = PaneRef(report.recording or "", report.label)  # with no recording, a reply to it is refused
        for part, text in enumerate(message_texts(report, summary)):
            if not await self._sent(ChatMessage(text, about=about, key=f"{entry.time}/{part}")):
                return part > 0
            self._on_sent(report)
        return True

    async def _sent(self, post: ChatMessage) -> bool:
        """It waits for a channel that is down, until the user is back."""
        sent, back = (
            self._context.TEMPORARY_features.chat.post(post),
            asyncio.create_task(self._whereabouts.back.wait()),
        )
        try:
            either: list[asyncio.Future[Any]] = [sent, back]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            return sent.done() and not sent.cancelled() and sent.result()
        finally:
            sent.cancel()
            back.cancel()

    async def _speak(self, entry: JournalEntry, sentence: str) -> None:
        """It stays in the log while the voice is busy, and a stop lets it be said."""
        await self._silence()
        await self.log.advance(entry)
        self._context.desktop.speech.speak(sentence, self._settings.tts_command)
        await self._silence()

    async def _silence(self) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_VOICE_SECONDS):
                await self._context.desktop.speech.wait_until_silent()
