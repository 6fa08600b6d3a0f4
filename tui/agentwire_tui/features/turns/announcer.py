"""Tells the user of each finished turn: aloud, in a chat message, or not at all."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace

from agentwire_tui.config.away import AwaySettings
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.features.turns.messenger import Messenger
from agentwire_tui.features.turns.model_runner import ModelRunner
from agentwire_tui.features.turns.presence import UserPresence
from agentwire_tui.features.turns.presence_signs import active_panes
from agentwire_tui.features.turns.report import TurnReport, message_texts, spoken_sentence
from agentwire_tui.features.turns.summarizer import detailed_summary, short_summary
from agentwire_tui.protocol.host_names import split_host
from agentwire_tui.store.durable_queue import DurableQueue
from agentwire_tui.store.journal import JournalEntry

_FINISH_SECONDS = 3.0
_LONGEST_WAIT_FOR_VOICE_SECONDS = 60.0  # triggers may never let it fall silent
_TOO_OLD_TO_SPEAK_SECONDS = 600.0
# A turn that has waited this long gets no summary, so that the queue catches up after an outage.
_TOO_OLD_TO_SUM_UP_SECONDS = 120.0
_NO_TEXT = dict.fromkeys(("prompt", "answer", "question"), "")


class Announcer:
    """Stores each turn, and announces them in order, also across a restart."""

    def __init__(self, context: EngineContext, presence: UserPresence, messenger: Messenger) -> None:
        self._context = context
        self._presence = presence
        self._messenger = messenger
        self._queue = DurableQueue(context.store, "turns", self._announce, context.faults.report)
        self._unrecorded: dict[float, TurnReport] = {}  # whose text stays off the disk, by the entry's mark
        # Each is offered a turn first, and returns True if another engine will announce it.
        self.delegates: list[Callable[[TurnReport], bool]] = []

    @property
    def is_user_away(self) -> bool:
        return self._presence.is_away

    @property
    def sends_to_chat(self) -> bool:
        return self._presence.is_away and bool(self._messenger.channel_names)

    @property
    def announces_by_itself(self) -> bool:
        """Whether it can reach the user with no hub."""
        return self._settings.announce and not self._messenger.is_left_to_hub

    @property
    def _settings(self) -> AwaySettings:
        return self._context.active_config.settings.away

    async def start(self) -> None:
        await self._queue.start()

    async def accept(self, report: TurnReport, may_store: bool = True) -> bool:
        """Queues a turn, and returns False if it had to be stored and could not be."""
        if any(delegate(report) for delegate in self.delegates):
            return True
        if not (self._settings.announce or report.source == "grpc"):
            return True
        fields, pane = asdict(report), self._context.panes.by_recording(report.recording or "")
        del fields["reply"]
        config = self._context.active_config
        is_recorded = config.records(pane.listed) if pane else config.settings.recording.enabled
        if not (may_store and is_recorded):
            mark = time.time()
            self._unrecorded[mark] = report
            fields |= {**_NO_TEXT, "mark": mark}
        return await self._queue.append(fields)

    async def tell(self, text: str, recording: str | None, label: str) -> None:
        """Says a text that stands for several turns, or sends it to a user who is away."""
        await self._presence.refresh()
        report = TurnReport("screen", label=label, recording=recording)
        if not (self.sends_to_chat and await self._send_while_away(text, report, key=f"{time.time()}/0")):
            self._context.desktop.speech.speak(text, self._settings.tts_command)

    async def forget(self, recordings: Sequence[str] | None) -> None:
        def without_text(entry: JournalEntry) -> dict[str, object] | None:
            is_meant = recordings is None or entry.fields["recording"] in recordings
            return entry.fields | _NO_TEXT if is_meant else None

        await self._queue.rewrite(without_text)

    async def close(self) -> None:
        await self._queue.close(_FINISH_SECONDS)

    async def _announce(self, entry: JournalEntry) -> None:
        report = self._unrecorded.pop(entry.fields.pop("mark", 0), None) or TurnReport(**entry.fields)
        if not self._settings.announce or self._context.hits.is_muted(report.recording or ""):
            return
        await self._context.panes.first_listed.wait()
        pane = self._context.panes.by_recording(report.recording or "")
        name = pane.listed.mention if pane and pane.listed.mention != pane.listed.label else ""
        if pane and name:
            context = " · ".join(filter(None, (pane.session_facts.title, report.context)))
            report = replace(report, label=name, context=context)
        await self._presence.refresh()
        model = self._model_for(entry)
        if self.sends_to_chat and await self._send_messages(
            entry, report, await detailed_summary(model, report)
        ):
            return
        is_old = time.time() - entry.time > _TOO_OLD_TO_SPEAK_SECONDS
        if not (is_old or report.spoken_elsewhere or await self._is_in_view(report)):
            summary = await short_summary(model, report)
            is_named = name or _is_far(report)
            await self._speak(
                entry, spoken_sentence(replace(report, context="") if is_named else report, summary)
            )

    def _model_for(self, entry: JournalEntry) -> ModelRunner:
        is_late = time.time() - entry.time > _TOO_OLD_TO_SUM_UP_SECONDS
        settings = AwaySettings() if is_late else self._settings
        return ModelRunner(settings, self._context.paths.state, self._context.events.warn)

    async def _is_in_view(self, report: TurnReport) -> bool:
        """Whether the user is looking at the turn's pane, and the settings then ask for silence."""
        pane, settings = self._context.panes.by_recording(report.recording or ""), self._settings
        if pane is None or self._presence.is_away:
            return False
        sessions = {address.session_number for address in pane.listed.addresses}
        return any(
            (settings.skip_if_session_active and session in sessions)
            or (settings.skip_if_pane_active and active == pane.id)
            for session, active in await active_panes(self._context.tmux)
        )

    async def _send_messages(self, entry: JournalEntry, report: TurnReport, summary: str | None) -> bool:
        """Sends the turn to the chats, and returns whether at least its first message has arrived."""
        for part, text in enumerate(message_texts(report, summary)):
            if not await self._send_while_away(text, report, key=f"{entry.time}/{part}"):
                return part > 0
        return True

    async def _send_while_away(self, text: str, report: TurnReport, key: str) -> bool:
        """Sends one message. It waits for a channel that is down, but only until the user is back."""
        sending = asyncio.create_task(self._messenger.send_turn(text, report.recording, report.label, key))
        coming_back = asyncio.create_task(self._presence.is_here.wait())
        try:
            await asyncio.wait([sending, coming_back], return_when=asyncio.FIRST_COMPLETED)
            return sending.done() and not sending.cancelled() and sending.result()
        finally:
            sending.cancel()
            coming_back.cancel()

    async def _speak(self, entry: JournalEntry, sentence: str) -> None:
        """Says the sentence once the voice is free. Until then it stays stored, to outlast a stop."""
        await self._wait_for_voice()
        await self._queue.mark_done(entry)
        self._context.desktop.speech.speak(sentence, self._settings.tts_command)
        await self._wait_for_voice()

    async def _wait_for_voice(self) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_LONGEST_WAIT_FOR_VOICE_SECONDS):
                await self._context.desktop.speech.wait_until_silent()


def _is_far(report: TurnReport) -> bool:
    """Whether its pane is on another host. It then goes by its name, which says where."""
    return split_host(report.recording or "")[1] is not None
