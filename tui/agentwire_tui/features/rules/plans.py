"""Offers the user each plan that an agent prints and waits on, and sends the agent their decision."""

import hashlib
import secrets
import time
from collections.abc import Iterable
from dataclasses import dataclass

from agentwire_tui.base.errors import Refused
from agentwire_tui.config.load import Config
from agentwire_tui.delivery.message import Message, MessageRejected, checked_text
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.rules.conversation_reader import AgentRun, ConversationReader, has_agent
from agentwire_tui.features.rules.plan_text import WINDOW, find_plan, is_proposal
from agentwire_tui.protocol.events import Event
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.rules import DecidePlan, Decision, Plan, PlanClosed, PlanDecided
from agentwire_tui.text.controls import one_line
from agentwire_tui.text.redact.lines import redact
from agentwire_tui.text.screen import squeeze

_GO_AHEAD = "Go ahead with the plan."
_CANCEL = "Do not carry out that plan or any of its steps. Wait for my next instruction."
_MODIFY = "Change the plan as follows, and show it to me again before you start:\n\n"
_DECIDED_KEY = "decided_plans"
_MOST_DECIDED = 200
_LONGEST_SOURCE = 100


@dataclass
class _PlanOffer:
    event: Plan
    run: AgentRun
    message_count: int  # of the conversation, when it was made
    is_being_decided: bool = False


class PlansFeature(Feature):
    """Offers the plans that idle agents have printed, and sends the user's decision."""

    def __init__(self, context: EngineContext, conversations: ConversationReader) -> None:
        super().__init__(context)
        self._conversations = conversations
        self._offers: dict[str, _PlanOffer] = {}  # by pane
        # By pane: the run and its message count when it was last searched for a plan.
        self._searched: dict[str, tuple[AgentRun, int]] = {}
        self._go_aheads: dict[str, tuple[Message, _PlanOffer]] = {}  # by pane; perhaps still queued
        self._decided: list[str] = []  # fingerprints, stored so that the next engine offers none again

    @property
    def offers(self) -> dict[str, Plan]:
        """The plans that are on offer, by id."""
        return {offer.event["id"]: offer.event for offer in self._offers.values()}

    def add_requests(self, router: Router) -> None:
        router.add(DecidePlan, self._decide_plan)

    async def start(self) -> None:
        self._decided = await self.context.store.ask(
            lambda tables: tables.journal.kept(_DECIDED_KEY) or [], []
        )
        self.context.events.emitted.subscribe(self._on_event)
        self._conversations.session_ended.subscribe(lambda run: self._end_offer(run.pane.id))
        self.config_changed(self.config)

    def config_changed(self, before: Config) -> None:
        if self.config.settings.plans:
            self._conversations.subscribe(self._look_for_plan)
        else:
            self._conversations.unsubscribe(self._look_for_plan)
            for pane in list(self._offers):
                self._close(pane)

    def initial_events(self) -> Iterable[Event]:
        return self.offers.values()

    async def decide(self, id: str, decision: Decision, text: str = "", source: str = "user") -> PlanDecided:
        """Queues the message for a decision, and closes the offer.

        Raises `Refused` if the plan is no longer on offer, or the message cannot be queued.
        """
        offer = next((offer for offer in self._offers.values() if offer.event["id"] == id), None)
        if offer is None or offer.is_being_decided:
            raise Refused("that plan is no longer on offer; nothing was sent")
        if decision == "modify" and not text.strip():
            raise Refused("say what to change in the plan; nothing was sent")
        offer.is_being_decided = True
        try:
            decided = await self._carry_out(offer, decision, text, source)
        except MessageRejected as error:
            raise Refused(str(error)) from error
        finally:
            offer.is_being_decided = False
        if self._offers.get(offer.event["pane"]) is offer:
            self._close(offer.event["pane"], decision)
        self._decided = [
            *self._decided[1 - _MOST_DECIDED :],
            _fingerprint(offer.run, offer.event["steps"]),
        ]
        await self.context.store.ask(lambda tables: tables.journal.keep({_DECIDED_KEY: self._decided}), False)
        return decided

    async def _decide_plan(self, request: DecidePlan) -> PlanDecided:
        return await self.decide(
            request.plan, request.decision, request.text, one_line(request.source, _LONGEST_SOURCE)
        )

    async def _carry_out(self, offer: _PlanOffer, decision: Decision, text: str, source: str) -> PlanDecided:
        pane, label = offer.run.pane, offer.run.pane.listed.mention
        if decision == "dismiss":
            return PlanDecided(message="The plan is dismissed; nothing was sent", delivery=None)
        words = {"execute": _GO_AHEAD, "cancel": _CANCEL, "modify": _MODIFY + text.strip()}[decision]
        message = Message(checked_text(words), source=source)
        snapshot = await self.context.delivery.address(message, pane)
        if message.agent != offer.event["agent"]:
            raise Refused(f"{offer.event['agent']} has gone from {label}; nothing was sent")
        has_moved_on = (
            snapshot.screen_state.state in ("working", "blocked") or self._offers.get(pane.id) is not offer
        )
        if decision == "execute" and has_moved_on:
            return PlanDecided(message=f"{label} is already at work; nothing was sent", delivery=None)
        if decision == "execute":
            self._go_aheads[pane.id] = message, offer
        await self.context.delivery.accept(message, pane)
        what = {"execute": "The go-ahead is", "cancel": "The cancellation is", "modify": "Your changes are"}
        return PlanDecided(message=f"{what[decision]} queued for {label}", delivery=message.id)

    def _on_event(self, event: Event) -> None:
        if event["type"] != "pane":
            return
        pane, has_left = event["pane"], not has_agent(event)
        if has_left:
            self._searched.pop(pane, None)
        if has_left or event["state"] in ("working", "blocked"):
            self._end_offer(pane)

    def _end_offer(self, pane: str) -> None:
        """Closes the pane's offer, and withdraws its go-ahead if that is still queued.

        A go-ahead that has waited, as behind a draft, would approve whatever the agent says next.
        """
        self._close(pane)
        if pane in self._go_aheads:
            message, _ = self._go_aheads.pop(pane)
            self.context.tasks.spawn(
                self.context.delivery.cancel_unless_typed(message, "the agent has moved on from that plan")
            )

    def _look_for_plan(self, run: AgentRun) -> None:
        """Ends an offer that the agent has moved on from, and offers the plan in an idle agent's last
        message.
        """
        pane, conversation = run.pane, run.conversation
        last, now = conversation.last, (run, conversation.message_count)
        offer = self._go_aheads[pane.id][1] if pane.id in self._go_aheads else self._offers.get(pane.id)
        if offer and (last is None or (offer.run, offer.message_count) != now):
            self._end_offer(pane.id)
        if pane.prompt.dialog and pane.prompt.dialog.kind == "plan":
            self._searched[pane.id] = now
        if not (run.is_idle and last and last.source == "text"):
            return
        if self._searched.get(pane.id) == now and not last.is_new:
            return
        self._searched[pane.id] = now
        text = redact(last.text(include_old=True))[-WINDOW:]
        plan = find_plan(text)
        self._end_offer(pane.id)
        if plan and is_proposal(plan) and (last.is_new or _fingerprint(run, plan.steps) not in self._decided):
            event = Plan(
                type="plan",
                time=time.time(),
                id=secrets.token_hex(6),
                pane=pane.id,
                session=pane.listed.session,
                label=pane.listed.label,
                agent=conversation.profile.agent,
                title=plan.title,
                steps=list(plan.steps),
                text=text,
            )
            self._offers[pane.id] = _PlanOffer(event, run, conversation.message_count)
            self.context.events.emit(event)

    def _close(self, pane: str, decision: Decision | None = None) -> None:
        if offer := self._offers.pop(pane, None):
            id = offer.event["id"]
            closed = PlanClosed(type="plan_closed", time=time.time(), id=id, pane=pane, decision=decision)
            self.context.events.emit(closed)


def _fingerprint(run: AgentRun, steps: Iterable[str]) -> str:
    """Identifies a plan by its recording and its last two steps, which a later engine is surest to see."""
    words = run.pane.output.recording + squeeze("".join(list(steps)[-2:]))
    return hashlib.sha256(words.encode(errors="replace")).hexdigest()[:16]
