"""Interrupts an agent whose output breaks a rule."""

import asyncio
import contextlib
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from agentwire_tui.agents.dialog import Dialog
from agentwire_tui.config.load import Config
from agentwire_tui.delivery.courier import NotTyped
from agentwire_tui.delivery.interrupt import NotStopped
from agentwire_tui.delivery.message import FINISHED, Message, Rejected, Withheld, checked_text
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.engine.fields import field
from agentwire_tui.engine.queues.message_table import QueuedMessage
from agentwire_tui.engine.withdrawing import withdraw
from agentwire_tui.features.rules.conversations import Conversations, Followed
from agentwire_tui.features.rules.correction import (
    interrupt_text,
    is_correction,
    reminder_text,
    rule_paths,
    with_request,
)
from agentwire_tui.features.rules.interrupting import Interruption
from agentwire_tui.features.rules.interventions import MOST_INTERVENTIONS, Interventions
from agentwire_tui.features.rules.passage import Passage
from agentwire_tui.features.rules.records import Records
from agentwire_tui.features.rules.referee import Offence, Record, Referee
from agentwire_tui.features.rules.rulebook import Rulebook
from agentwire_tui.features.rules.rulebooks import Rulebooks
from agentwire_tui.features.rules.trust import trust
from agentwire_tui.protocol.events import Delivery, Event
from agentwire_tui.protocol.rules import Outcome
from agentwire_tui.protocol.server import Peer
from agentwire_tui.protocol.wire import Json, Refused
from agentwire_tui.text.screen import squeeze
from agentwire_tui.tmux.server import TmuxError

_NO_CONSENT = "its rule is from a project that is not trusted"


@dataclass(eq=False)
class _Case:
    """Offences that one message answers, from their match until it is delivered."""

    followed: Followed
    record: Record
    book: Rulebook
    offences: list[Offence]
    interrupts: bool
    turn: int
    message: Message
    is_typed: bool = False

    @property
    def names(self) -> list[str]:
        return [offence.rule.name for offence in self.offences]


class StreamRules(Feature):
    def __init__(self, context: EngineContext) -> None:
        super().__init__(context)
        self.conversations = Conversations(self.context, lambda event: self.context.delivery.text_of(event))
        self._books = Rulebooks(self.context, self._books_changed)
        self._referee = Referee(self.context.events.warn)
        self._list = Interventions(self.context)
        self._records = Records(self.context)
        self._cases: dict[str, _Case] = {}  # by the message's id
        self._was_enabled = False

    @property
    def keeps_engine(self) -> bool:
        return self._books.enabled

    async def start(self) -> None:
        await self._records.load()
        self.context.events.emitted.subscribe(self._notice)
        self.conversations.on_session_end.append(self._end_session)
        self._books.configure(self.config.settings.steering.ttsr)
        for message, reason in self._no_longer_allowed():  # which an earlier engine has left
            await withdraw(self.context.delivery, message, reason)
        await self._books.loaded()

    def config_changed(self, before: Config) -> None:
        if self.config.settings.steering.ttsr != before.settings.steering.ttsr:
            self._books.configure(self.config.settings.steering.ttsr)

    def initial_events(self) -> Iterable[Event]:
        return [self._books.event()] if self._books.is_wanted else []

    async def forget(self, recordings: Sequence[str] | None) -> None:
        await self._list.forget(recordings)

    async def close(self) -> None:
        self.context.events.emitted.unsubscribe(self._notice)
        self.conversations.follow(self._judge, False)
        await self._books.close()

    async def _on_stream_rules(self, peer: Peer, request: Json) -> Json:
        self.context.lifetime.start_watching()
        await self.context.panes.refresh()
        event = await self._books.event_with_unused_rules()
        return {"enabled": event["enabled"], "rules": event["rules"], "untrusted": event["untrusted"]}

    async def _on_trust(self, peer: Peer, request: Json) -> Json:
        folder = Path(field(request, "folder", str))
        if not (folder.is_absolute() and os.path.isdir(folder)):  # noqa: PTH112 (it never raises)
            raise Refused("`folder` must be the absolute path of a folder")
        try:
            folders = await asyncio.to_thread(trust, folder)
        except OSError as error:
            raise Refused(f"your consent cannot be saved: {error}") from None
        self._books.reload()
        await self._books.loaded()
        return {"folders": list(map(str, folders))}

    async def _on_interventions(self, peer: Peer, request: Json) -> Json:
        limit = min(max(field(request, "limit", int, 200), 0), MOST_INTERVENTIONS)
        return {"interventions": await self._list.recent(limit)}

    def _books_changed(self) -> None:
        self.conversations.follow(self._judge, self._books.enabled)
        if self._books.is_wanted:
            self.context.events.emit(self._books.event())
        else:
            self.context.tasks.spawn(self._announce_off())
        for message, reason in self._no_longer_allowed():
            self.context.tasks.spawn(withdraw(self.context.delivery, message, reason))
        if self._was_enabled != self._books.enabled:
            self._was_enabled = self._books.enabled
            if self._was_enabled:
                self.context.lifetime.start_watching()
            self.context.lifetime.recheck_idle_exit()

    async def _announce_off(self) -> None:
        event = await self._books.event_with_unused_rules()
        if not self._books.is_wanted:
            self.context.events.emit(event)

    def _no_longer_allowed(self) -> Iterator[tuple[Message, str]]:
        """Yields each queued correction that may not be typed any more, with the reason."""
        for queued in self.context.delivery.messages.unfinished:
            if not queued.message.source.startswith("rule:"):
                continue
            if not all(map(self._books.has_consent, rule_paths(queued.message.text))):
                yield queued.message, _NO_CONSENT
            elif (book := self._books.of(queued.pane)) and not book.settings.enabled:
                yield queued.message, "stream rules were switched off"

    def _notice(self, event: Event) -> None:
        if event["type"] == "pane":
            has_agent = event["agent"] and event["state"] not in ("dead", "gone")
            self._books.place(event["pane"], event["folder"] if has_agent else None)
            if has_agent and event["state"] == "working":
                self._books.look_again(event["pane"])
        elif event["type"] == "delivery" and event["id"] in self._cases:
            self._follow_delivery(self._cases[event["id"]], event)

    def _end_session(self, followed: Followed) -> None:
        self.context.tasks.spawn(self._records.drop(followed.pane.output.recording))
        for case in self._waiting(followed):
            self._withdraw(case, "the session in which the rule was broken has ended")

    def _waiting(self, followed: Followed) -> list[_Case]:
        return [case for case in self._cases.values() if case.followed is followed and not case.is_typed]

    def _withdraw(self, case: _Case, reason: str) -> None:
        self.context.tasks.spawn(withdraw(self.context.delivery, case.message, reason))

    def _follow_delivery(self, case: _Case, event: Delivery) -> None:
        conversation = case.followed.conversation
        if event["status"] == "injecting" and not case.is_typed:
            case.is_typed = True
            for passage in conversation.passages:
                passage.judged.update(case.names)
            case.record.injected_at |= dict.fromkeys(case.names, conversation.messages)
        elif event["status"] in FINISHED:
            del self._cases[event["id"]]
            if event["status"] in ("failed", "unconfirmed"):
                outcome = f"{event['status']}: {event['reason']}"
                case.followed.pane.output.warn(f"may not have the correction for {case.names[0]} ({outcome})")

    def _judge(self, followed: Followed) -> None:
        book = self._books.of(followed.pane.id)
        if book is None or not book.settings.enabled:
            return
        if self._records.awaits(followed):
            self.context.tasks.spawn(self._records.restore(followed))
        due: dict[bool, dict[str, Offence]] = {True: {}, False: {}}
        for passage in followed.conversation.take_changed():
            for offence in self._offences(book, passage):
                name, interrupts = offence.rule.name, offence.rule.interrupts(passage.source, book.settings)
                passage.judged.add(name)
                # A reminder that waits for the turn's end is no reason to let a call through.
                if any(name in c.names and c.interrupts >= interrupts for c in self._waiting(followed)):
                    continue
                objection = followed.record.objection(
                    offence.rule, book.settings, followed.conversation.messages
                )
                if name in followed.skipped and (objection or self.context.delivery.typing.reason):
                    continue
                if objection:
                    followed.skipped.add(name)
                    self.context.tasks.spawn(self._report(followed, [offence], "skipped", objection))
                else:
                    due[interrupts].setdefault(name, offence)
        if due[True]:
            self._supersede_reminders(followed, due[True])
            self._open_case(followed, book, list(due[True].values()), interrupts=True)
        if reminders := [offence for name, offence in due[False].items() if name not in due[True]]:
            self._open_case(followed, book, reminders, interrupts=False)

    def _supersede_reminders(self, followed: Followed, names: Collection[str]) -> None:
        for case in self._waiting(followed):
            if rest := [offence for offence in case.offences if offence.rule.name not in names]:
                if rest != case.offences:
                    case.offences = rest
                    case.message.text = checked_text(reminder_text(offence.rule for offence in rest))
            else:
                self._withdraw(case, "a correction for the same rule takes its place")

    def _offences(self, book: Rulebook, passage: Passage) -> list[Offence]:
        return list(self._referee.offences(book.active, passage, [str(p) for p in reversed(book.projects)]))

    def _open_case(
        self, followed: Followed, book: Rulebook, offences: list[Offence], interrupts: bool
    ) -> None:
        rules = [offence.rule for offence in offences]
        # Consent may have been taken back since the book was read.
        if book.has_lost_consent or not all(self._books.has_consent(rule.path) for rule in rules):
            self._books.reload()
            return
        message = Message(
            interrupt_text(rules, book.settings.context_mode) if interrupts else reminder_text(rules),
            source=f"rule:{','.join(rule.name for rule in rules)}",
            cause=offences[0].line,
            agent=followed.conversation.profile.agent,
        )
        case = _Case(followed, followed.record, book, offences, interrupts, followed.turn, message)
        self._cases[message.id] = case
        self.context.tasks.spawn(self._intervene(case))

    async def _intervene(self, case: _Case) -> None:
        followed, message, pane = case.followed, case.message, case.followed.pane
        if case.interrupts and not followed.is_resting:  # so that a dry run lists the key too
            key = followed.conversation.profile.interrupt_key
            self.context.delivery.typing.allows(pane, key, message.source, message.cause, is_key=True)
        try:
            message.text = checked_text(message.text)
            # Queued before the key, so that nothing passes it, and no crash leaves the agent stopped.
            queued = await self.context.delivery.accept(message, pane, first=True)
        except Rejected as error:
            self._cases.pop(message.id, None)
            followed.skipped.update(case.names)
            if not isinstance(error, Withheld):
                pane.output.warn(f"broke the rule {case.names[0]}, and could not be corrected: {error}")
            outcome: Outcome = "withheld" if isinstance(error, Withheld) else "failed"
            await self._report(followed, case.offences, outcome, str(error))
            return
        case.record.attempts.update(case.names)
        self.context.tasks.spawn(self._records.keep(followed, case.record))
        outcome, reason = (
            await self._stop(case, queued) if case.interrupts else ("reminded", "a reminder follows its turn")
        )
        await self._report(followed, case.offences, outcome, reason, message.id)

    async def _stop(self, case: _Case, queued: QueuedMessage) -> tuple[Outcome, str]:
        followed, message, delivery = case.followed, case.message, self.context.delivery

        def is_same_turn() -> bool:
            return followed.turn == case.turn and not (case.is_typed or message.finished)

        def offends(dialog: Dialog) -> bool:
            if not (call := followed.conversation.call_of(dialog)):
                return False
            # The transcript may have shown the call first, and in another form.
            lines = [squeeze(o.line) for o in case.offences if o.passage.head.tool == call.head.tool != ""]
            return any(line and line in squeeze(call.text()) for line in lines) or any(
                o.rule.name in case.names and o.rule.interrupts("tool", case.book.settings)
                for o in self._offences(case.book, call)
            )

        terminal = delivery.typing.terminal(followed.pane, message.source, message.cause)
        try:
            await Interruption(followed.pane, terminal, message, is_same_turn, offends).run()
            result: tuple[Outcome, str] = (
                "interrupted",
                "the agent was stopped, and its correction is queued",
            )
        except (NotStopped, NotTyped, TmuxError, OSError) as error:
            if not isinstance(error, NotStopped) or error.pressed:
                followed.pane.output.warn(f"could not be stopped for the rule {case.names[0]}: {error}")
            result = ("corrected", f"the agent was not stopped, as {error}; its correction is queued")
        if delivery.is_withdrawn(message):
            return "withheld", "automatic typing was paused"
        if not (case.is_typed or message.finished):
            if request := _lost_request(followed, message, result[0] == "interrupted"):
                with contextlib.suppress(Rejected):  # too long: the rule matters more
                    message.text = checked_text(with_request(message.text, request))
            await delivery.save(queued)
        return result

    async def _report(
        self,
        followed: Followed,
        offences: list[Offence],
        outcome: Outcome,
        reason: str,
        delivery: str | None = None,
    ) -> None:
        for offence in offences:
            attempt = followed.record.attempts[offence.rule.name] + (delivery is None)
            await self._list.add(followed.pane, offence, outcome, reason, attempt, delivery)


def _lost_request(followed: Followed, correction: Message, was_stopped: bool) -> str:
    sending, displaced = followed.conversation.profile.sending, correction.displaced
    if displaced and not (sending.folded.search(displaced) or is_correction(displaced)):
        return displaced
    return followed.conversation.request if displaced or (was_stopped and sending.forgets_request) else ""
