"""Takes each logged reply to its pane, exactly once."""

import hashlib
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from weakref import WeakKeyDictionary

from agentwire_tui.base.errors import Refused
from agentwire_tui.delivery.message import LONGEST_TEXT_BYTES, Message, MessageRejected, checked_text
from agentwire_tui.engine import answering
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.engine.prompt_events import redacted_prompt
from agentwire_tui.features.chat.channels.client import IncomingText, PaneRef
from agentwire_tui.features.chat.inbound.receipts import Outcomes, Owed
from agentwire_tui.features.chat.inbound.routing import (
    TOO_OLD,
    Route,
    RouteCandidate,
    RoutingMemory,
    Unroutable,
    is_too_old,
    route,
)
from agentwire_tui.features.chat.prompt_text import answer_in_words, choices_in, is_numbers, why_not_from_chat
from agentwire_tui.features.turns.report import TurnReport
from agentwire_tui.features.turns.summarizer import Summarizer
from agentwire_tui.store.durable_queue import MOST_ENTRIES, EventLog
from agentwire_tui.store.journal import JournalEntry
from agentwire_tui.text.redact import redact

_FINISH_SECONDS = 3.0
_CLOCK_SECONDS = 1.0  # a service may tell the time in whole seconds
# A text this soon after an approval was written for the one before it, if that has only just closed.
_READING_SECONDS, _JUST_CLOSED_SECONDS = 3.0, 60.0
_MOST_AGENTS = 1000
_MEMORY_KEY, _AGENTS_KEY, _ASKED_KEY = "replies.memory", "replies.agents", "replies.asked"
_ANSWERING_KEY = "replies.answering"


class Replies:
    def __init__(self, context: EngineContext) -> None:
        self._context = context
        self.log = EventLog(context.store, "replies", self._deliver, context.events.warn)
        self.outcomes = Outcomes(context, self.log)
        self._memory = RoutingMemory()
        self._started = time.time()
        self._keys: dict[str, None] = {}  # of the newest entries, oldest first
        self._unstored: dict[str, str] = {}  # by key, the texts for a password prompt
        self._agents: list[str] = []  # recordings in which one has run, and labels that one has had
        self._asked: dict[str, tuple[str, float]] = {}  # by recording, the posted prompt, and since when
        self._closed_at: WeakKeyDictionary[WatchedPane, float] = WeakKeyDictionary()

    async def start(self) -> None:
        self._memory = RoutingMemory(**await self.log.kept(_MEMORY_KEY) or {})
        self._agents = await self.log.kept(_AGENTS_KEY) or []
        self._asked = await self.log.kept(_ASKED_KEY) or {}
        self._keys = dict.fromkeys(entry.fields["key"] for entry in await self.log.entries())
        await self.outcomes.start()
        await self.log.start()

    async def accept(self, incoming: IncomingText, keep: Mapping[str, object]) -> bool:
        key = f"{incoming.channel}/{incoming.key}"
        if key in self._keys:
            await self.log.keep(keep)
            return True
        self._keys = dict.fromkeys([*self._keys, key][-MOST_ENTRIES:])
        fields = {
            "key": key,
            "channel": incoming.channel,
            "sender": incoming.sender,
            "text": incoming.text[: LONGEST_TEXT_BYTES + 1],
            "about": incoming.about,
            "written": incoming.written,
        }
        if await self._may_be_password(incoming):
            self._unstored[key], fields["text"] = incoming.text[: LONGEST_TEXT_BYTES + 1], None
        if await self.log.append(fields, keep):
            return True
        if any(entry.fields["key"] == key for entry in await self.log.entries()):
            return True  # the store is in memory, and the sender will hear that nothing can be queued
        self._keys.pop(key, None)
        self._unstored.pop(key, None)
        return False

    async def _may_be_password(self, incoming: IncomingText) -> bool:
        """Whether the text is a reply to, or has the label of, a pane that asks for a password."""
        recording = incoming.about.recording if incoming.about else None
        for pane in list(self._context.panes.by_id.values()):
            is_named = pane.output.recording == recording or pane.listed.label in incoming.text
            if is_named and await self._context.delivery.asks_for_password(pane):
                return True
        return False

    def note_announced(self, report: TurnReport) -> None:
        self.note_agent(report.recording, report.label)
        self._remember(announced=report.recording, stranger=None if report.recording else report.label)

    def note_asked(self, pane: WatchedPane) -> None:
        recording, dialog = pane.output.recording, pane.prompt.dialog
        self._remember(announced=recording, stranger=None)
        if dialog and self._asked.get(recording, ("",))[0] != dialog.id:
            self._asked = {
                key: asked for key, asked in self._asked.items() if self._context.delivery.pane_of(key)
            }
            follows = (
                dialog.kind != "question"
                and time.time() - self._closed_at.get(pane, 0) < _JUST_CLOSED_SECONDS
            )
            self._asked[recording] = (dialog.id, time.time() + _READING_SECONDS * follows)
            self._keep(_ASKED_KEY, dict(self._asked))

    def note_prompt_closed(self, pane_id: str) -> None:
        """An equal prompt that follows has the same id, and has not been seen."""
        if (pane := self._context.panes.by_id.get(pane_id)) and self._asked.pop(pane.output.recording, None):
            self._closed_at[pane] = time.time()
            self._keep(_ASKED_KEY, dict(self._asked))

    def note_agent(self, recording: str | None, label: str) -> None:
        """After tmux has restarted, the label in an old message may be a shell's."""
        if new := [name for name in (recording, label) if name and name not in self._agents]:
            self._agents = [*self._agents, *new][-_MOST_AGENTS:]
            self._keep(_AGENTS_KEY, self._agents)

    async def forget(self, recordings: Sequence[str] | None) -> None:
        """Which pane a reply was for is not logged, so all that have been routed lose their text."""
        await self.log.rewrite(lambda entry: entry.fields | {"text": ""} if self.log.is_done(entry) else None)

    async def close(self) -> None:
        await self.log.close(_FINISH_SECONDS)
        await self.outcomes.close()

    async def _deliver(self, entry: JournalEntry) -> None:
        # The same after a restart, so the queue shows whether the entry got that far.
        id = hashlib.sha256(f"{entry.id}/{entry.time}".encode()).hexdigest()[:8]
        owed = Owed(entry.fields["channel"], entry.fields["sender"])
        try:
            if id not in self._context.delivery.messages.by_id:
                owed.text = await self._route(entry, id)
        except (Unroutable, MessageRejected, Refused) as error:
            owed.text = f"Not sent: {error}"
        await self.log.advance(entry, self.outcomes.owe(id, owed))
        self.outcomes.tell(id)
        self._unstored.pop(entry.fields["key"], None)
        if entry.fields["text"] and (masked := redact(entry.fields["text"])) != entry.fields["text"]:
            await self.log.rewrite(lambda e: e.fields | {"text": masked} if e.id == entry.id else None)

    async def _route(self, entry: JournalEntry, id: str) -> str | None:
        """The outcome, unless the queue will have it."""
        if await self.log.kept(_ANSWERING_KEY) == entry.id:
            return "Unconfirmed: the engine stopped while it was giving your answer. Look at the pane."
        if is_too_old(_written(entry)):
            raise Unroutable(TOO_OLD)
        if (text := self._unstored.get(entry.fields["key"], entry.fields["text"])) is None:
            raise Unroutable("the engine stopped, and a text for a password prompt is never stored.")
        chosen = await self._choose(checked_text(text), entry.fields["about"])
        if (pane := self._context.delivery.pane_of(chosen.pane.recording)) is None:
            raise Unroutable(f"{chosen.pane.label} has just gone.")
        if chosen.by != "reply":
            self._context.panes.check_name_is_current(pane)
        if chosen.by != "reply" and chosen.pane.label == self._memory.stranger:
            self._remember(stranger=None)
            raise Unroutable(
                f"the last turn may have come from a {chosen.pane.label} on another tmux server. "
                "Send it again if you mean the one here."
            )
        if (outcome := await self._answer(entry, pane, chosen)) is None:
            await self._queue(entry, pane, chosen, id)
        self._remember(routed=chosen.pane.recording, stranger=None)
        return outcome

    async def _choose(self, text: str, about: list[str] | None) -> Route:
        fleet, settings = self._context.panes, self._context.active_config.settings.away
        self._context.lifetime.start_watching()
        await fleet.refresh()
        await fleet.settle()
        panes = [self._candidate(pane, by_label=about is None) for pane in fleet.by_id.values()]
        memory, asking = self._memory, self._asking()
        newest = next((pane for pane in asking if pane.output.recording == memory.announced), None)
        if newest or not settings.sticky_replies:
            memory = replace(memory, routed=None)
        if asking and about is None and is_numbers(text):
            if asking != [newest]:
                raise _unnamed(asking[-1].listed.label, text)
            return Route(next(p for p in panes if p.recording == memory.announced), text, "guess")
        models = Summarizer(settings, self._context.paths.state, self._context.events.warn)
        return await route(text, PaneRef(*about) if about else None, panes, memory, models.addressee)

    def _candidate(self, pane: WatchedPane, by_label: bool) -> RouteCandidate:
        recording, label = pane.output.recording, pane.listed.label
        had_agent = recording in self._agents or (by_label and label in self._agents)
        return RouteCandidate(recording, label, bool(pane.status.agent), had_agent)

    def _asking(self) -> list[WatchedPane]:
        return [pane for pane in self._context.panes.by_id.values() if self._was_asked(pane)]

    def _was_asked(self, pane: WatchedPane, before: float = float("inf")) -> bool:
        """Whether the prompt that it shows has been posted."""
        id, posted = self._asked.get(pane.output.recording, (None, 0.0))
        return pane.prompt.dialog is not None and pane.prompt.dialog.id == id and posted <= before

    async def _answer(self, entry: JournalEntry, pane: WatchedPane, chosen: Route) -> str | None:
        """None unless the text is for the pane's prompt. A reply to some other message is not."""
        prompt, opened, label = pane.prompt.event, pane.prompt.opened, chosen.pane.label
        if prompt is None or chosen.by == "reply":
            return None
        choices, written = choices_in(chosen.text, prompt), _written(entry)
        is_question, is_choice = prompt["kind"] == "question", bool(choices) or is_numbers(chosen.text)
        # While the engine was stopped, an equal approval may have taken its place.
        if choices and not is_question and written < self._started:
            raise Unroutable("the engine has restarted since you wrote. Answer again.")
        if not self._was_asked(pane, before=written):
            if is_choice:
                raise Unroutable(f"[{label}] has a newer prompt, which this may not be meant for.")
            return None
        takes_text = prompt["more"] or any(option["free_text"] for option in prompt["options"])
        if not (is_choice or (takes_text and (is_question or chosen.by == "tag"))):
            return None
        # A bare `yes` may be for any message, so it never approves.
        is_obvious = (
            is_question and self._asking() == [pane] and self._memory.announced == chosen.pane.recording
        )
        if not (chosen.by == "tag" or is_obvious):
            raise _unnamed(label, chosen.text)
        if is_choice and not choices:
            raise Unroutable(f"{chosen.text} is not an option of the prompt in [{label}].")
        if refusal := why_not_from_chat(prompt, choices):
            raise Unroutable(refusal)
        if not await self.log.keep({_ANSWERING_KEY: entry.id}):
            raise Unroutable("the store cannot be written, and a crash could then answer twice.")
        if pane.prompt.opened != opened:
            raise Unroutable(f"the prompt in [{label}] has just closed.")
        await answering.answer(pane, prompt["id"], choices, None if choices else chosen.text)
        return f"Answered [{label}]: {answer_in_words(redacted_prompt(prompt), choices, None) or 'your text'}"

    async def _queue(self, entry: JournalEntry, pane: WatchedPane, chosen: Route, id: str) -> None:
        message = Message(checked_text(chosen.text), id=id, source=f"chat:{entry.fields['channel']}")
        await self._context.delivery.address(message, pane)
        if message.agent:
            message.text = checked_text(self._context.active_config.settings.away.reply_prefix + message.text)
        elif chosen.pane.agent:
            raise Unroutable(f"the agent in {chosen.pane.label} has just exited.")
        elif entry.fields["text"] is None and not message.secret:
            raise Unroutable(f"the password prompt in {chosen.pane.label} has just gone.")
        await self._context.delivery.accept(message, pane)

    def _remember(self, **changes: str | None) -> None:
        self._memory = replace(self._memory, **changes)
        self._keep(_MEMORY_KEY, asdict(self._memory))

    def _keep(self, key: str, value: object) -> None:
        async def keep() -> None:
            await self.log.keep({key: value})

        self._context.tasks.spawn(keep())


def _unnamed(label: str, text: str) -> Unroutable:
    example = text if is_numbers(text) else "…"  # the outcome is stored, and `forget` does not reach it
    return Unroutable(f"which prompt is this for? Reply to its message, or name it: [{label}] {example}")


def _written(entry: JournalEntry) -> float:
    return min(entry.time, float(entry.fields["written"] or entry.time) + _CLOCK_SECONDS)
