"""Stores each text that is meant for a pane, and takes it there exactly once, also across a crash."""

import asyncio
import contextlib
import hashlib
import time
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from agentwire_tui.base.errors import OutcomeUnknown, Refused
from agentwire_tui.delivery.message import LONGEST_TEXT_BYTES, MessageRejected, checked_text
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.prompt_events import redacted_prompt
from agentwire_tui.features.chat.inbound.receipts import (
    ChatReceipts,
    PendingReceipt,
    PostFunction,
    unknown_outcome,
)
from agentwire_tui.features.chat.inbound.routing import (
    CLOCK_SLACK_SECONDS,
    TOO_OLD,
    ReplyRoute,
    Unroutable,
    find_addressee,
    is_too_old,
    route,
)
from agentwire_tui.features.chat.inbound.routing_history import RoutingHistory
from agentwire_tui.features.chat.message import IncomingText, PaneRef
from agentwire_tui.features.chat.prompt_text import answer_in_words, choices_in, is_numbers, why_not_from_chat
from agentwire_tui.features.pane_directory import KnownPane, PaneDirectory, answer_request
from agentwire_tui.features.turns.model_runner import ModelRunner
from agentwire_tui.protocol.panes import ListPanes
from agentwire_tui.protocol.queue import ForecastDelivery, SendMessage
from agentwire_tui.store.durable_queue import MOST_ENTRIES, DurableQueue
from agentwire_tui.store.journal import JournalEntry
from agentwire_tui.text.redact.lines import redact

_FINISH_SECONDS = 3.0
_PROBE_SECONDS = 3.0
_ANSWERING_KEY = "replies.answering"  # the id of the last entry for which keys were pressed in a prompt
_UNCONFIRMED = "Unconfirmed: the engine stopped while it was giving your answer. Look at the pane."


class _StoredReply(NamedTuple):
    """A text, as it is read back from the journal."""

    entry_id: int
    message_id: str  # the same after a restart, so the delivery queue shows whether the text got that far
    key: str
    channel: str
    sender: str
    text: str | None  # None if it may be a password
    replied_to: PaneRef | None
    written_at: float  # at the latest

    @classmethod
    def from_entry(cls, entry: JournalEntry) -> "_StoredReply":
        fields = entry.fields
        return cls(
            entry_id=entry.id,
            message_id=hashlib.sha256(f"{entry.id}/{entry.time}".encode()).hexdigest()[:8],
            key=fields["key"],
            channel=fields["channel"],
            sender=fields["sender"],
            text=fields["text"],
            replied_to=PaneRef(*fields["about"]) if fields["about"] else None,
            written_at=min(entry.time, float(fields["written"] or entry.time) + CLOCK_SLACK_SECONDS),
        )


class ReplyQueue:
    """Routes the stored texts in order. Each answers its pane's prompt or joins the delivery queue."""

    def __init__(self, context: EngineContext, panes: PaneDirectory, post: PostFunction) -> None:
        self._context = context
        self._panes = panes
        self._journal = DurableQueue(context.store, "replies", self._process, context.faults.report)
        self.history = RoutingHistory(context, panes)
        self._receipts = ChatReceipts(context, panes, post)
        self._started_at = time.time()
        self._keys: dict[str, None] = {}  # of the newest entries, oldest first
        self._passwords: dict[str, str] = {}  # texts that must stay off the disk, by key

    @property
    def is_busy(self) -> bool:
        return self._journal.is_busy

    async def start(self) -> None:
        """Goes on with the texts and receipts that the previous engine left."""
        await self.history.load()
        self._keys = dict.fromkeys(entry.fields["key"] for entry in await self._journal.entries())
        await self._receipts.start()
        await self._journal.start()

    async def accept(
        self, incoming: IncomingText, replied_to: PaneRef | None, keep: Mapping[str, object]
    ) -> bool:
        """Stores a text, and `keep` in the same commit. Returns whether the service may forget the text."""
        key = f"{incoming.channel}/{incoming.key}"
        if key in self._keys:
            await self._journal.keep(keep)
            return True
        self._keys = dict.fromkeys([*self._keys, key][-MOST_ENTRIES:])
        text = incoming.text[: LONGEST_TEXT_BYTES + 1]  # still too long, so that it is refused later
        fields = {
            "key": key,
            "channel": incoming.channel,
            "sender": incoming.sender,
            "text": text,
            "about": replied_to,
            "written": incoming.written_at,
        }
        if await self._may_be_password(incoming.text, replied_to):
            self._passwords[key] = text
            fields["text"] = None
        if await self._journal.append(fields, keep):
            return True
        if any(entry.fields["key"] == key for entry in await self._journal.entries()):
            return True  # the store is in memory, and the receipt will say that nothing can be queued
        self._keys.pop(key, None)
        self._passwords.pop(key, None)
        return False

    async def forget(self) -> None:
        """Erases the text of every reply that has been routed. Which pane each was for is not stored."""
        journal = self._journal
        await journal.rewrite(lambda entry: entry.fields | {"text": ""} if journal.is_done(entry) else None)

    async def close(self) -> None:
        """Gives the stored texts and their receipts a few seconds. The rest waits for the next start."""
        await self._journal.close(_FINISH_SECONDS)
        await self._receipts.close()

    async def _may_be_password(self, text: str, replied_to: PaneRef | None) -> bool:
        """Whether the text is a reply to, or has the label or name of, a pane that asks for a password."""
        recording = replied_to.recording if replied_to else None
        for pane in self._panes:
            tags = (pane.label, f"[{pane.mention}]")
            is_tagged = any(tag.casefold() in text.casefold() for tag in tags)
            if (pane.recording == recording or is_tagged) and await self._asks_for_password(pane):
                return True
        return False

    async def _asks_for_password(self, pane: KnownPane) -> bool:
        """Has the pane's engine look at it. If that does not reply soon, the last prompt heard of decides."""
        if pane.agent:
            return False
        with contextlib.suppress(Refused, TimeoutError):
            async with asyncio.timeout(_PROBE_SECONDS if pane.host else None):
                forecasts = (await self._context.clients.call(ForecastDelivery(targets=[pane.id])))[
                    "forecasts"
                ]
                if any(forecast.get("secret") for forecast in forecasts):
                    return True
        return pane.prompt is not None and pane.prompt["kind"] == "secret"

    async def _process(self, entry: JournalEntry) -> None:
        """Delivers one text, starts its receipt, and then masks the secrets in its stored copy."""
        reply = _StoredReply.from_entry(entry)
        receipt = PendingReceipt(reply.channel, reply.sender)
        self._receipts.expect(reply.message_id)
        if entry.time < self._started_at and (queued := await self._receipts.find(reply.message_id)):
            pane = self._panes.by_id.get(queued["pane"])  # it was queued before a restart
            receipt.pane = PaneRef(pane.recording, pane.mention) if pane else None
        elif await self._journal.kept(_ANSWERING_KEY) == entry.id:
            receipt.text = _UNCONFIRMED
        else:
            try:
                await self._deliver(reply, receipt)
            except OutcomeUnknown as doubt:
                receipt.text = unknown_outcome(doubt)
            except (Unroutable, MessageRejected, Refused) as error:
                receipt.text = f"Not sent: {error}"
        await self._journal.mark_done(entry, keep=self._receipts.add(reply.message_id, receipt))
        self._receipts.send_when_due(reply.message_id)
        self._passwords.pop(reply.key, None)
        if reply.text and (masked := redact(reply.text)) != reply.text:
            await self._journal.rewrite(
                lambda other: other.fields | {"text": masked} if other.id == entry.id else None
            )

    async def _deliver(self, reply: _StoredReply, receipt: PendingReceipt) -> None:
        """Answers a prompt with the text, or else queues it, and fills in the receipt."""
        if is_too_old(reply.written_at):
            raise Unroutable(TOO_OLD)
        if (text := self._passwords.get(reply.key, reply.text)) is None:
            raise Unroutable("the engine stopped, and a text for a password prompt is never stored.")
        chosen = await self._choose_route(checked_text(text), reply.replied_to)
        if (pane := self._panes.by_recording(chosen.pane.recording)) is None:
            raise Unroutable(f"{chosen.pane.mention} has just gone.")
        if chosen.by != "reply":
            if watched := self._context.panes.by_recording(pane.recording):
                self._context.panes.check_name_is_current(watched)
            if chosen.pane.label == self.history.memory.foreign_label:
                self.history.remember(foreign_label=None)
                raise Unroutable(
                    f"the last turn may have come from a {chosen.pane.label} on another tmux server. "
                    "Send it again if you mean the one here."
                )
            if self.history.take_closed_prompt(pane):
                raise Unroutable(
                    f"the prompt in [{chosen.pane.tag}] has closed, and a shell would run your answer. "
                    "Send it again if you mean what runs there now."
                )
        receipt.text = await self._answer_if_meant(reply, pane, chosen)
        receipt.is_answer = receipt.text is not None
        if not receipt.is_answer:
            await self._queue_message(reply, pane, chosen)
            receipt.pane = PaneRef(pane.recording, pane.mention)
        self.history.remember(routed=chosen.pane.recording, foreign_label=None)

    async def _choose_route(self, text: str, replied_to: PaneRef | None) -> ReplyRoute:
        """Lists the panes again and routes the text. A bare number goes only to the one posted prompt."""
        context, settings = self._context, self._context.active_config.settings.away
        await context.clients.call(ListPanes())
        memory = self.history.memory
        asking = self.history.panes_with_posted_prompt()
        newest = next((pane for pane in asking if pane.recording == memory.announced), None)
        if asking and replied_to is None and is_numbers(text):
            if newest is None or len(asking) > 1:
                raise _which_prompt(self.history.candidate(asking[-1], by_label=True).tag, text)
            return ReplyRoute(self.history.candidate(newest, by_label=True), text, "guess")
        if newest or not settings.sticky_replies:
            memory = replace(memory, routed=None)
        panes = [self.history.candidate(pane, by_label=replied_to is None) for pane in self._panes]
        model = ModelRunner(settings, context.paths.state, context.events.warn)
        hosts = {host: self._panes.why_unreachable(host) for host in self._panes.hosts}
        return await route(text, replied_to, panes, memory, partial(find_addressee, model), hosts)

    async def _answer_if_meant(self, reply: _StoredReply, pane: KnownPane, chosen: ReplyRoute) -> str | None:
        """Answers the pane's prompt and returns the receipt, or returns None if the text is no answer.

        A reply to a message is none: `PromptAnswers` has taken those to a prompt's own message.
        """
        prompt, label = pane.prompt, chosen.pane.tag
        if prompt is None or prompt["kind"] == "secret" or chosen.by == "reply":
            return None
        if prompt["kind"] == "text" and chosen.by == "guess":
            raise _which_prompt(label, chosen.text)
        choices = choices_in(chosen.text, prompt)
        is_choice = bool(choices) or (is_numbers(chosen.text) and prompt["kind"] != "text")
        is_question = prompt["kind"] == "question"
        # While the engine was stopped, an equal approval may have taken the place of the one that was meant.
        if (choices or prompt["kind"] == "text") and not is_question and reply.written_at < self._started_at:
            raise Unroutable("the engine has restarted since you wrote. Answer again.")
        if not self.history.was_posted(pane, before=reply.written_at):
            if is_choice:
                raise Unroutable(f"[{label}] has a newer prompt, which this may not be meant for.")
            return None
        takes_text = prompt["more"] or any(option["free_text"] for option in prompt["options"])
        takes_text |= prompt["kind"] == "text"
        if not (is_choice or (takes_text and (is_question or chosen.by == "tag"))):
            return None
        # A bare `yes` may be for any message, so only a question is ever answered without a tag.
        is_obvious = (
            is_question
            and self.history.panes_with_posted_prompt() == [pane]
            and self.history.memory.announced == chosen.pane.recording
        )
        if not (chosen.by == "tag" or is_obvious):
            raise _which_prompt(label, chosen.text)
        if is_choice and not choices:
            raise Unroutable(f"{chosen.text} is not an option of the prompt in [{label}].")
        if refusal := why_not_from_chat(prompt, choices):
            raise Unroutable(refusal)
        if not await self._journal.keep({_ANSWERING_KEY: reply.entry_id}):
            raise Unroutable("the store cannot be written, and a crash could then answer twice.")
        if not pane.still_shows(prompt):
            raise Unroutable(f"the prompt in [{label}] has just closed.")
        await self._context.clients.call(answer_request(prompt, choices, None if choices else chosen.text))
        return f"Answered [{label}]: {answer_in_words(redacted_prompt(prompt), choices, None) or 'your text'}"

    async def _queue_message(self, reply: _StoredReply, pane: KnownPane, chosen: ReplyRoute) -> None:
        """Queues the text for the agent or password prompt that it was routed to, and no successor."""
        if chosen.pane.has_agent and not pane.agent:
            raise Unroutable(f"the agent in {pane.mention} has just exited.")
        # By the time that the host is back, a shell may have taken the place of the program that asked.
        if not pane.agent and pane.asks and (cause := self._panes.why_unreachable(pane.host)):
            raise Unroutable(cause)
        prefix = self._context.active_config.settings.away.reply_prefix if pane.agent else ""
        request = SendMessage(
            target=pane.id,
            server=pane.server,
            id=reply.message_id,
            text=prefix + checked_text(chosen.text),
            source=f"chat:{reply.channel}",
            for_reply=bool(pane.agent),
            for_password=reply.text is None and not pane.agent,
        )
        await self._context.clients.call(request)


def _which_prompt(label: str, text: str) -> Unroutable:
    example = text if is_numbers(text) else "…"  # the receipt is stored, and `forget` does not reach it
    return Unroutable(f"which prompt is this for? Reply to its message, or name it: [{label}] {example}")
