"""Keeps what hubs have claimed: the bots and ports that this engine leaves to them.

A claim outlasts its link. The hub may still use the bot, and will post what it has missed.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TypedDict

from agentwire_tui.base.errors import Refused
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.chat.feature import ChatFeature
from agentwire_tui.features.chat.message import ChatAddress
from agentwire_tui.features.chat.sent_messages import SentMessage
from agentwire_tui.features.hosts.far.hubs import Hubs
from agentwire_tui.features.hosts.far.known_hubs import KEPT_SECONDS, MOST_HUBS, KnownHub, KnownHubs
from agentwire_tui.features.hosts.far.linked_hub import LinkedHub
from agentwire_tui.features.hosts.hub.chat.sharing import ClaimSender
from agentwire_tui.features.hosts.identity import engine_id, hub_id
from agentwire_tui.features.sharing import Sharing
from agentwire_tui.protocol.link_chat import MOST_HANDED_MESSAGES, ClaimReply, ClaimShared, HandedMessage
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.server import Peer
from agentwire_tui.protocol.turns import OfferTurn, TurnReply
from agentwire_tui.store.stored_log import StoredLog
from agentwire_tui.text.controls import one_line

# A hub of this machine that has been gone for this long is not just restarting.
_GONE_SECONDS = 30.0
_STORE_KEY = "sharing.claims"
_MOST_DIGESTS = 32
_LONGEST_NAME = 200


class _Claim(TypedDict):
    """One engine's claim. The fields are stored."""

    hub: str
    name: str
    digests: list[str]
    last_linked: float


class ReceivedClaims(Feature):
    def __init__(
        self,
        context: EngineContext,
        hubs: Hubs,
        known_hubs: KnownHubs,
        own_claims: ClaimSender,
        sharing: Sharing,
        chat: ChatFeature,
    ) -> None:
        super().__init__(context)
        self._hubs, self._known_hubs, self._own_claims = hubs, known_hubs, own_claims
        self._sharing, self._chat = sharing, chat
        self._claims: dict[str, _Claim] = {}  # by engine
        self._engines: dict[LinkedHub, str] = {}
        self._timer: asyncio.TimerHandle | None = None

    def add_requests(self, router: Router) -> None:
        router.add_with_peer(ClaimShared, self._claim)
        router.wrap(OfferTurn, self._offer_turn)

    async def start(self) -> None:
        self._claims = await StoredLog(self.context.store).kept(_STORE_KEY) or {}
        self._hubs.unlinked.subscribe(self._on_unlinked)
        self._known_hubs.forgotten.subscribe(self._on_forgotten)
        self._sharing.claims_changed.subscribe(self._apply)
        self._apply()

    async def close(self) -> None:
        for link in list(self._engines):
            self._on_unlinked(link)

    async def _claim(self, request: ClaimShared, peer: Peer) -> ClaimReply:
        link, engine = self._hubs.hub_of(peer), request.engine_id
        texts = [engine, request.hub, *request.digests]
        if len(request.digests) > _MOST_DIGESTS or any(
            type(t) is not str or len(t) > _LONGEST_NAME for t in texts
        ):
            raise Refused(f"`digests` must be at most {_MOST_DIGESTS} short texts")
        self._engines[link] = engine
        self._drop_absent(request.hub)
        self._claims.pop(engine, None)
        if request.digests and engine != engine_id(self.context):
            name = one_line(request.name, _LONGEST_NAME)
            claim = _Claim(hub=request.hub, name=name, digests=list(request.digests), last_linked=time.time())
            self._claims = dict([*self._claims.items(), (engine, claim)][-MOST_HUBS:])
        self._save()
        self._sharing.stop_awaiting_hub()
        return {"engine_id": engine_id(self.context), "messages": await self._hand_over(request)}

    async def _hand_over(self, request: ClaimShared) -> list[HandedMessage]:
        """Returns the newest messages that we have sent with the claimed bots."""
        if (runtime := self._chat.runtime) is None:
            return []
        messages: dict[tuple[ChatAddress, str], SentMessage] = {}
        for connection in list(runtime.channels.connections.values()):
            if connection.digest in request.digests and self._sharing.left_to(connection.digest):
                await connection.stop_sending()
                messages |= await runtime.messages_on(connection.name)
        return [
            HandedMessage(
                channel=to.channel,
                recipient=to.recipient,
                id=id,
                about_id=sent.pane.recording,
                about_name=sent.pane.label,
                subject_id=sent.subject_key,
                awaits_answer=sent.awaits_answer,
            )
            for (to, id), sent in messages.items()
            if sent.pane
        ][-MOST_HANDED_MESSAGES:]

    async def _offer_turn(
        self, request: OfferTurn, peer: Peer, near: Callable[[OfferTurn], Awaitable[TurnReply]]
    ) -> TurnReply:
        """Tells an engine of this machine that it need not announce the turn, as it comes over a link."""
        reply = await near(request)
        if any(hub.link and hub.id == hub_id() for hub in self._known_hubs):
            reply["relayed"] = True
        return reply

    def _on_unlinked(self, link: LinkedHub) -> None:
        if claim := self._claims.get(self._engines.pop(link, "")):
            claim["last_linked"] = time.time()
            self._save()

    def _on_forgotten(self, hub: KnownHub) -> None:
        self._claims = {engine: claim for engine, claim in self._claims.items() if claim["hub"] != hub.id}
        self._save()

    def _drop_absent(self, hub: str) -> None:
        """Drops the claims of that hub's engines which have no link, since another speaks for it now."""
        linked = self._engines.values()
        self._claims = {e: claim for e, claim in self._claims.items() if claim["hub"] != hub or e in linked}

    def _save(self) -> None:
        copy = {engine: dict(claim) for engine, claim in self._claims.items()}
        self.context.store.keep_soon(_STORE_KEY, copy or None)
        self._apply()

    def _apply(self) -> None:
        left: dict[str, str] = {}
        for engine, claim in self._claims.items():
            if self._holds(engine, claim):
                # Of two engines that have claimed one thing of each other, the first by id keeps it.
                kept = self._own_claims.claimed_of(engine) if engine_id(self.context) < engine else ()
                left |= {digest: claim["name"] for digest in claim["digests"] if digest not in kept}
        self._sharing.leave(left)
        if self._timer:
            self._timer.cancel()
        if self._claims.keys() - self._engines.values():
            self._timer = asyncio.get_running_loop().call_later(_GONE_SECONDS / 3, self._apply)

    def _holds(self, engine: str, claim: _Claim) -> bool:
        """On this machine a lock guards each bot, so an engine that the user wants can soon take it back."""
        if engine in self._engines.values():
            return True
        may_take_back = claim["hub"] == hub_id() and self.context.lifetime.was_asked_to_stay
        return time.time() - claim["last_linked"] < (_GONE_SECONDS if may_take_back else KEPT_SECONDS)
