"""Keeps the hubs' pauses of automatic typing, and types the texts of triggers that have fired elsewhere."""

import time
from collections.abc import Awaitable, Callable

from agentwire_tui.actions.action import Step
from agentwire_tui.actions.kinds.send_keys import SendKeysAction
from agentwire_tui.base.errors import Refused
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.automation.dispatcher import Dispatcher
from agentwire_tui.features.hosts.far.known_hubs import KnownHub, KnownHubs
from agentwire_tui.protocol.automation import SetTyping, TypingMode, TypingReply
from agentwire_tui.protocol.link_triggers import (
    CallOffText,
    HeldTyping,
    HoldTyping,
    ResumeTrigger,
    TypedForTrigger,
    TypeForTrigger,
)
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.server import Peer
from agentwire_tui.store.stored_log import StoredLog
from agentwire_tui.text.controls import one_line
from agentwire_tui.triggers.model import Match, Trigger
from agentwire_tui.triggers.templates import MatchOrigin

_HOLDS_KEY = "typing.hubs"
_LONGEST_NAME = 100
_LONGEST_DELAY = 86_400


class HubTyping(Feature):
    """A hub's pause is kept apart from this engine's own, so that ending one leaves the other."""

    def __init__(self, context: EngineContext, known_hubs: KnownHubs, dispatcher: Dispatcher) -> None:
        super().__init__(context)
        self._gate, self._typing, self._delays = context.delivery.typing, dispatcher.typing, dispatcher.delays
        self._holds: dict[str, tuple[str, TypingMode]] = {}  # a hub's name and mode, by engine; stored
        self._links: dict[Peer, str] = {}  # the engines that are linked
        known_hubs.forgotten.subscribe(self._on_hub_forgotten)

    def add_requests(self, router: Router) -> None:
        router.add_with_peer(HoldTyping, self._hold_typing)
        router.add(TypeForTrigger, self._type_for_trigger)
        router.add(CallOffText, self._call_off_text)
        router.add(ResumeTrigger, self._resume_trigger)
        router.wrap(SetTyping, self._set_typing)

    async def start(self) -> None:
        stored = await StoredLog(self.context.store).kept(_HOLDS_KEY) or {}
        self._holds = {engine: (name, mode) for engine, (name, mode) in stored.items()}
        self._gate.hub_modes = list(self._holds.values())
        self._gate.review()

    def client_left(self, peer: Peer) -> None:
        self._links.pop(peer, None)

    async def _hold_typing(self, request: HoldTyping, peer: Peer) -> HeldTyping:
        self._links[peer] = request.engine
        holds = self._holds | {request.engine: (one_line(request.name, _LONGEST_NAME), request.mode)}
        await self._keep({engine: hold for engine, hold in holds.items() if hold[1] != "on"})
        return {"mode": self._gate.mode}

    async def _set_typing(
        self, request: SetTyping, peer: Peer, near: Callable[[SetTyping], Awaitable[TypingReply]]
    ) -> TypingReply:
        """Lets the user here end the pause of a hub that is away, which may never come back."""
        if request.mode in ("resume", "on") and self._gate.own_mode == "on":
            await self._keep({key: hold for key, hold in self._holds.items() if key in self._links.values()})
        return await near(request)

    def _on_hub_forgotten(self, hub: KnownHub) -> None:
        if hub.tenure == "lasting":  # it was removed; a command that only paused typing is forgotten at once
            kept = {key: hold for key, hold in self._holds.items() if not key.startswith(f"{hub.id}/")}
            self.context.tasks.spawn(self._keep(kept))

    async def _keep(self, holds: dict[str, tuple[str, TypingMode]]) -> None:
        if holds != self._holds:
            self._holds, self._gate.hub_modes = holds, list(holds.values())
            self._gate.review()
            self.context.store.keep_soon(_HOLDS_KEY, holds or None)  # which is retried on a full disk
            await StoredLog(self.context.store).keep({_HOLDS_KEY: holds or None})

    async def _type_for_trigger(self, request: TypeForTrigger) -> TypedForTrigger:
        if not 0 <= request.delay <= _LONGEST_DELAY:
            raise Refused(f"`delay` must be from 0 to {_LONGEST_DELAY}")
        if not self.context.panes.first_listed.is_set() or request.is_trial:
            await self.context.find_pane(request.target)
        action = SendKeysAction(target=request.target, delay=request.delay)
        trigger = Trigger(request.trigger, "." if request.has_pattern else "", actions=(action,))
        match = Match(trigger, 0, request.cause, 0, len(request.cause), request.cause, (), {})
        origin = MatchOrigin(time=time.time(), recording=request.origin, name=request.id)
        step = Step(action, match, origin, request.text)
        if request.is_trial:
            result = await self._typing.try_out(step)
            return {"ok": result.ok, "text": result.text}
        self._typing.run(step)
        return {"ok": True, "text": ""}

    async def _call_off_text(self, request: CallOffText) -> None:
        self._delays.cancel(lambda step: (step.origin.pane, step.origin.name) == ("", request.id))

    async def _resume_trigger(self, request: ResumeTrigger) -> None:
        self._typing.resume(request.trigger)
