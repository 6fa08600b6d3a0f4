"""Corrects an agent whose output breaks a stream rule: at once by an interrupt, or after its turn."""

import asyncio
import contextlib
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from agentwire_tui.agents.dialog import Dialog
from agentwire_tui.base.errors import Refused
from agentwire_tui.config.load import Config
from agentwire_tui.delivery.interrupt import NotStopped
from agentwire_tui.delivery.message import (
    FINISHED,
    AutomaticTypingOff,
    Message,
    MessageRejected,
    checked_text,
)
from agentwire_tui.delivery.screen_check import NotTyped
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.engine.queues.message_table import QueuedMessage
from agentwire_tui.features.rules.checker import RuleChecker, Violation
from agentwire_tui.features.rules.conversation_buffer import ConversationItem
from agentwire_tui.features.rules.conversation_reader import AgentRun, ConversationReader, has_agent
from agentwire_tui.features.rules.correction import (
    interrupt_text,
    is_correction,
    reminder_text,
    rule_paths,
    with_request,
)
from agentwire_tui.features.rules.correction_counts import CorrectionCounts, SavedCounts
from agentwire_tui.features.rules.interruption import Interruption
from agentwire_tui.features.rules.intervention_log import MOST_INTERVENTIONS, InterventionLog
from agentwire_tui.features.rules.rule_set import RuleSet
from agentwire_tui.features.rules.rule_set_loader import RuleSetLoader
from agentwire_tui.features.rules.trust import trust
from agentwire_tui.protocol.events import Delivery, Event
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.rules import (
    InterventionOutcome,
    InterventionsReply,
    ListInterventions,
    ListRules,
    RulesReply,
    TrustFolder,
    TrustReply,
)
from agentwire_tui.text.screen import squeeze
from agentwire_tui.tmux.server import TmuxError

_NO_CONSENT = "its rule is from a project that is not trusted"


@dataclass(eq=False)
class _PendingCorrection:
    """A message that answers some violations, from their match until it is delivered."""

    run: AgentRun
    counts: CorrectionCounts
    rule_set: RuleSet
    violations: list[Violation]
    interrupts: bool  # False for a reminder, which waits for the turn's end
    turn: int  # the run's, at the time of the match
    message: Message
    is_typed: bool = False

    @property
    def names(self) -> list[str]:
        return [violation.rule.name for violation in self.violations]


class StreamRulesFeature(Feature):
    """Checks each agent's output against its rules, and stops and corrects an agent that breaks one."""

    def __init__(self, context: EngineContext, conversations: ConversationReader) -> None:
        super().__init__(context)
        self._conversations = conversations
        self._loader = RuleSetLoader(context.events)
        self._checker = RuleChecker(context.events.warn)
        self._log = InterventionLog(context)
        self._saved_counts = SavedCounts(context.store)
        self._pending: dict[str, _PendingCorrection] = {}  # by the message's id
        self._was_enabled = False

    @property
    def keeps_engine(self) -> bool:
        return self._loader.enabled

    def add_requests(self, router: Router) -> None:
        router.add(ListRules, self._list_rules)
        router.add(TrustFolder, self._trust_folder)
        router.add(ListInterventions, self._list_interventions)

    async def start(self) -> None:
        await self._saved_counts.load()
        self.context.events.emitted.subscribe(self._on_event)
        self._conversations.session_ended.subscribe(self._on_session_ended)
        self._loader.changed.subscribe(self._on_rules_changed)
        self._loader.configure(self.config.settings.ttsr)
        for message, reason in self._no_longer_allowed():  # which an earlier engine has left
            await self.context.delivery.cancel_unless_typed(message, reason)
        await self._loader.loaded()

    def config_changed(self, before: Config) -> None:
        if self.config.settings.ttsr != before.settings.ttsr:
            self._loader.configure(self.config.settings.ttsr)

    def initial_events(self) -> Iterable[Event]:
        return [self._loader.event()] if self._loader.is_wanted else []

    async def forget(self, recordings: Sequence[str] | None) -> None:
        await self._log.forget(recordings)

    async def close(self) -> None:
        self.context.events.emitted.unsubscribe(self._on_event)
        self._conversations.unsubscribe(self._check)
        await self._loader.close()

    async def _list_rules(self, request: ListRules) -> RulesReply:
        self.context.lifetime.start_watching()
        await self.context.panes.refresh()
        event = await self._loader.event_with_unused_rules()
        return {"enabled": event["enabled"], "rules": event["rules"], "untrusted": event["untrusted"]}

    async def _trust_folder(self, request: TrustFolder) -> TrustReply:
        folder = Path(request.folder)
        if not (folder.is_absolute() and os.path.isdir(folder)):  # noqa: PTH112 (it never raises)
            raise Refused("`folder` must be the absolute path of a folder")
        try:
            folders = await asyncio.to_thread(trust, folder)
        except OSError as error:
            raise Refused(f"your consent cannot be saved: {error}") from None
        self._loader.reload()
        await self._loader.loaded()
        return {"folders": list(map(str, folders))}

    async def _list_interventions(self, request: ListInterventions) -> InterventionsReply:
        limit = min(max(request.limit, 0), MOST_INTERVENTIONS)
        return {"interventions": await self._log.recent(limit)}

    def _on_rules_changed(self) -> None:
        """Starts or stops checking, tells the clients, and withdraws corrections that are now barred."""
        if self._loader.enabled:
            self._conversations.subscribe(self._check)
        else:
            self._conversations.unsubscribe(self._check)
        if self._loader.is_wanted:
            self.context.events.emit(self._loader.event())
        else:
            self.context.tasks.spawn(self._announce_off())
        for message, reason in self._no_longer_allowed():
            self.context.tasks.spawn(self.context.delivery.cancel_unless_typed(message, reason))
        if self._was_enabled != self._loader.enabled:
            self._was_enabled = self._loader.enabled
            if self._was_enabled:
                self.context.lifetime.start_watching()
            self.context.lifetime.recheck_idle_exit()

    async def _announce_off(self) -> None:
        event = await self._loader.event_with_unused_rules()
        if not self._loader.is_wanted:
            self.context.events.emit(event)

    def _no_longer_allowed(self) -> Iterator[tuple[Message, str]]:
        """Yields each queued correction that may not be typed any more, with the reason."""
        for queued in self.context.delivery.messages.unfinished:
            if not queued.message.source.startswith("rule:"):
                continue
            if not all(map(self._loader.has_consent, rule_paths(queued.message.text))):
                yield queued.message, _NO_CONSENT
            elif (rule_set := self._loader.for_pane(queued.pane)) and not rule_set.settings.enabled:
                yield queued.message, "stream rules were switched off"

    def _on_event(self, event: Event) -> None:
        if event["type"] == "pane" and not event.get("host"):  # a far pane's folder is not on this machine
            self._loader.set_folder(event["pane"], event["folder"] if has_agent(event) else None)
            if has_agent(event) and event["state"] == "working":
                self._loader.recheck(event["pane"])
        elif event["type"] == "delivery" and event["id"] in self._pending:
            self._on_delivery(self._pending[event["id"]], event)

    def _on_session_ended(self, run: AgentRun) -> None:
        self.context.tasks.spawn(self._saved_counts.delete(run.pane.output.recording))
        for pending in self._waiting(run):
            self._withdraw(pending, "the session in which the rule was broken has ended")

    def _waiting(self, run: AgentRun) -> list[_PendingCorrection]:
        """Returns the run's corrections that have not been typed yet."""
        return [pending for pending in self._pending.values() if pending.run is run and not pending.is_typed]

    def _withdraw(self, pending: _PendingCorrection, reason: str) -> None:
        self.context.tasks.spawn(self.context.delivery.cancel_unless_typed(pending.message, reason))

    def _on_delivery(self, pending: _PendingCorrection, event: Delivery) -> None:
        conversation = pending.run.conversation
        if event["status"] == "injecting" and not pending.is_typed:
            pending.is_typed = True
            for item in conversation.items:
                item.matched_rules.update(pending.names)
            pending.counts.typed_at |= dict.fromkeys(pending.names, conversation.message_count)
        elif event["status"] in FINISHED:
            del self._pending[event["id"]]
            if event["status"] in ("failed", "unconfirmed"):
                outcome = f"{event['status']}: {event['reason']}"
                pending.run.pane.output.warn(
                    f"may not have the correction for {pending.names[0]} ({outcome})"
                )

    def _check(self, run: AgentRun) -> None:
        """Checks what the agent has just printed, and starts a correction for the rules that it breaks."""
        rule_set = self._loader.for_pane(run.pane.id)
        if rule_set is None or not rule_set.settings.enabled:
            return
        if self._saved_counts.can_restore(run.pane):
            self.context.tasks.spawn(
                self._saved_counts.restore(run.pane, run.conversation.profile.agent, run.counts)
            )
        interrupting: dict[str, Violation] = {}  # by rule
        reminding: dict[str, Violation] = {}
        for item in run.conversation.take_changed():
            for violation in self._violations(rule_set, item):
                name = violation.rule.name
                interrupts = violation.rule.interrupts(item.source, rule_set.settings)
                item.matched_rules.add(name)
                # A reminder that waits for the turn's end is no reason to let a call through.
                waiting = (pending for pending in self._waiting(run) if name in pending.names)
                if any(pending.interrupts or not interrupts for pending in waiting):
                    continue
                reason_to_skip = run.counts.reason_to_skip(
                    violation.rule, rule_set.settings, run.conversation.message_count
                )
                if name in run.skipped and (reason_to_skip or self.context.delivery.typing.reason):
                    continue
                if reason_to_skip:
                    run.skipped.add(name)
                    self.context.tasks.spawn(self._log_outcome(run, [violation], "skipped", reason_to_skip))
                elif interrupts:
                    interrupting.setdefault(name, violation)
                else:
                    reminding.setdefault(name, violation)
        if interrupting:
            self._supersede_reminders(run, interrupting)
            self._start_correction(run, rule_set, list(interrupting.values()), interrupts=True)
        if reminders := [violation for name, violation in reminding.items() if name not in interrupting]:
            self._start_correction(run, rule_set, reminders, interrupts=False)

    def _supersede_reminders(self, run: AgentRun, names: Collection[str]) -> None:
        """Takes these rules out of the waiting reminders, because an interrupt for them follows."""
        for pending in self._waiting(run):
            if rest := [violation for violation in pending.violations if violation.rule.name not in names]:
                if rest != pending.violations:
                    pending.violations = rest
                    pending.message.text = checked_text(reminder_text(violation.rule for violation in rest))
            else:
                self._withdraw(pending, "a correction for the same rule takes its place")

    def _violations(self, rule_set: RuleSet, item: ConversationItem) -> list[Violation]:
        folders = [str(project) for project in reversed(rule_set.projects)]
        return list(self._checker.violations(rule_set.active, item, folders))

    def _start_correction(
        self, run: AgentRun, rule_set: RuleSet, violations: list[Violation], interrupts: bool
    ) -> None:
        rules = [violation.rule for violation in violations]
        # Consent may have been taken back since the rules were read.
        if rule_set.has_lost_consent or not all(self._loader.has_consent(rule.path) for rule in rules):
            self._loader.reload()
            return
        message = Message(
            interrupt_text(rules, rule_set.settings.context_mode) if interrupts else reminder_text(rules),
            source=f"rule:{','.join(rule.name for rule in rules)}",
            cause=violations[0].line,
            agent=run.conversation.profile.agent,
        )
        pending = _PendingCorrection(run, run.counts, rule_set, violations, interrupts, run.turn, message)
        self._pending[message.id] = pending
        self.context.tasks.spawn(self._correct(pending))

    async def _correct(self, pending: _PendingCorrection) -> None:
        """Queues the correction, stops the agent if the rule interrupts, and logs the outcome."""
        run, message, pane = pending.run, pending.message, pending.run.pane
        if pending.interrupts and not run.is_idle:  # so that a dry run lists the key too
            key = run.conversation.profile.interrupt_key
            self.context.delivery.typing.allows(pane, key, message.source, message.cause, is_key=True)
        try:
            message.text = checked_text(message.text)
            # Queued before the key, so that nothing passes it, and no crash leaves the agent stopped.
            queued = await self.context.delivery.accept(message, pane, first=True)
        except MessageRejected as error:
            self._pending.pop(message.id, None)
            run.skipped.update(pending.names)
            if not isinstance(error, AutomaticTypingOff):
                pane.output.warn(f"broke the rule {pending.names[0]}, and could not be corrected: {error}")
            outcome: InterventionOutcome = "withheld" if isinstance(error, AutomaticTypingOff) else "failed"
            await self._log_outcome(run, pending.violations, outcome, str(error))
            return
        pending.counts.attempts.update(pending.names)
        self.context.tasks.spawn(
            self._saved_counts.save(pane, run.conversation.profile.agent, pending.counts)
        )
        outcome, reason = (
            await self._stop(pending, queued)
            if pending.interrupts
            else ("reminded", "a reminder follows its turn")
        )
        await self._log_outcome(run, pending.violations, outcome, reason, message.id)

    async def _stop(
        self, pending: _PendingCorrection, queued: QueuedMessage
    ) -> tuple[InterventionOutcome, str]:
        """Interrupts the agent, and returns the outcome with its reason.

        The correction stays queued either way.
        """
        run, message, delivery = pending.run, pending.message, self.context.delivery

        def is_same_turn() -> bool:
            return run.turn == pending.turn and not (pending.is_typed or message.finished)

        def breaks_rule(dialog: Dialog) -> bool:
            if not (call := run.conversation.call_of(dialog)):
                return False
            # The transcript may have shown the call first, and in another form.
            same_tool = (each for each in pending.violations if each.item.head.tool == call.head.tool != "")
            lines = [squeeze(violation.line) for violation in same_tool]
            return any(line and line in squeeze(call.text()) for line in lines) or any(
                each.rule.name in pending.names and each.rule.interrupts("tool", pending.rule_set.settings)
                for each in self._violations(pending.rule_set, call)
            )

        terminal = delivery.typing.terminal(run.pane, message.source, message.cause)
        try:
            await Interruption(run.pane, terminal, message, is_same_turn, breaks_rule).run()
            result: tuple[InterventionOutcome, str] = (
                "interrupted",
                "the agent was stopped, and its correction is queued",
            )
        except (NotStopped, NotTyped, TmuxError, OSError) as error:
            if not isinstance(error, NotStopped) or error.pressed:
                run.pane.output.warn(f"could not be stopped for the rule {pending.names[0]}: {error}")
            result = ("corrected", f"the agent was not stopped, as {error}; its correction is queued")
        if delivery.is_withdrawn(message):
            return "withheld", "automatic typing was paused"
        if not (pending.is_typed or message.finished):
            if request := _lost_request(run, message, result[0] == "interrupted"):
                with contextlib.suppress(MessageRejected):  # too long: the rule matters more
                    message.text = checked_text(with_request(message.text, request))
            await delivery.save(queued)
        return result

    async def _log_outcome(
        self,
        run: AgentRun,
        violations: list[Violation],
        outcome: InterventionOutcome,
        reason: str,
        delivery: str | None = None,
    ) -> None:
        for violation in violations:
            attempt = run.counts.attempts[violation.rule.name]
            if delivery is None:  # nothing was queued, so this attempt has not been counted
                attempt += 1
            await self._log.add(run.pane, violation, outcome, reason, attempt, delivery)


def _lost_request(run: AgentRun, correction: Message, was_stopped: bool) -> str:
    """Returns the user's request if the interrupt has taken it out of the conversation, or else ""."""
    sending, displaced = run.conversation.profile.sending, correction.displaced
    if displaced and not (sending.folded.search(displaced) or is_correction(displaced)):
        return displaced
    return run.conversation.request if displaced or (was_stopped and sending.forgets_request) else ""
