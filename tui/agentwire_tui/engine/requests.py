"""The socket's requests, as docs/protocol.md lists them."""

import os
import time
from collections.abc import Awaitable, Callable, Sequence

from agentwire_tui import __version__
from agentwire_tui.base.errors import Refused
from agentwire_tui.delivery.message import MessageRejected
from agentwire_tui.engine import answering
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.event_bus import Subscriber
from agentwire_tui.engine.feature import Feature
from agentwire_tui.engine.fields import field, optional_text
from agentwire_tui.engine.overview import build_overview
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.engine.panes.prompt_events import redacted_prompt
from agentwire_tui.engine.panes.targets import find_target
from agentwire_tui.engine.queues.queue_requests import QueueRequests
from agentwire_tui.protocol.events import Event, Forgot, Pane, Prompt, Ready
from agentwire_tui.protocol.server import Peer, Reply
from agentwire_tui.protocol.wire import Json
from agentwire_tui.tmux.clients import show_pane
from agentwire_tui.tmux.server import TmuxError

_MOST_CONTEXT_LINES = 1000


class Requests:
    def __init__(self, context: EngineContext, features: Sequence[Feature]) -> None:
        self._context, self._panes, self._features = context, context.panes, features
        queue = QueueRequests(context.delivery, context.panes, context.store, self.target)
        self._handlers: dict[str, Callable[[Peer, Json], Awaitable[Json | None]]] = {}
        self.add_handlers(self)
        self.add_handlers(queue)

    def add_handlers(self, owner: object) -> None:
        self._handlers |= {
            name.removeprefix("_on_"): getattr(owner, name) for name in dir(owner) if name.startswith("_on_")
        }

    async def handle(self, peer: Peer, request: Json, reply: Reply) -> None:
        name = field(request, "request", str)
        if name == "subscribe":
            await self._subscribe(peer, request, reply)
        elif name in self._handlers:
            try:
                reply(await self._handlers[name](peer, request) or {})
            except MessageRejected as error:
                raise Refused(str(error)) from error
        else:
            raise Refused(f"this engine ({__version__}) has no request {name!r}")

    async def _subscribe(self, peer: Peer, request: Json, reply: Reply) -> None:
        events = self._context.events
        subscriber = Subscriber(
            peer, field(request, "dashboard", bool, False), optional_text(request, "pane")
        )
        awaited = optional_text(request, "delivery")
        events.subscribers[peer] = subscriber
        if subscriber.pane:
            self._panes.release(subscriber.pane)
        await self._catch_up()
        reply({})
        panes = self._pane_events()
        ready = Ready(type="ready", time=time.time(), panes=len(panes))
        messages = self._context.delivery.messages
        parcels = [
            *(queued for queued in messages.finished if queued.message.id == awaited),
            *messages.unfinished,
        ]
        deliveries = [queued.event() for queued in parcels]
        present: list[Event] = [
            build_overview(self._context, self._features),
            *panes,
            *self._prompts(),
            *deliveries,
        ]
        for feature in self._features:
            with self._context.faults.guard("greeting a client"):
                present += feature.initial_events()
        events.welcome(subscriber, [*present, *events.sticky, ready])

    async def _on_panes(self, peer: Peer, request: Json) -> Json:
        await self._catch_up()
        await self._panes.wait_for_first_output()
        return {"panes": self._pane_events()}

    async def _on_prompts(self, peer: Peer, request: Json) -> Json:
        await self._catch_up()
        return {"prompts": [redacted_prompt(prompt) for prompt in self._prompts()]}

    async def _on_status(self, peer: Peer, request: Json) -> Json:
        panes = self._pane_events()
        return {
            "panes": len(panes),
            "blocked": sum(pane["state"] == "blocked" for pane in panes),
            "working": sum(pane["state"] == "working" and pane["agent"] is not None for pane in panes),
            "queued": self._context.delivery.waiting,
            "watching": self._context.lifetime.is_watching,
            "pid": os.getpid(),
            "version": __version__,
            "config": str(self._context.paths.config),
        }

    async def _on_answer(self, peer: Peer, request: Json) -> None:
        choices = [str(choice) for choice in field(request, "choices", list, [])]
        id, text = optional_text(request, "id"), optional_text(request, "text")
        await answering.answer(await self.target(request), id, choices, text)

    async def _on_reveal(self, peer: Peer, request: Json) -> None:
        pane = await self.target(request)
        if not (field(request, "unasked", bool, False) and pane.listed.in_use):
            await answering.reveal(pane, optional_text(request, "id"))

    async def _on_switch_tab(self, peer: Peer, request: Json) -> None:
        id, step = optional_text(request, "id"), 1 if field(request, "step", int) > 0 else -1
        await answering.switch_tab(await self.target(request), id, step)

    async def _on_interrupt(self, peer: Peer, request: Json) -> None:
        await answering.interrupt(await self.target(request))

    async def _on_jump(self, peer: Peer, request: Json) -> None:
        pane, tmux = await self.target(request), self._context.tmux
        if not pane.in_tmux:
            device = pane.wrapper and pane.wrapper.description["device"]
            where = f"on the terminal {device}" if device else "with no terminal"
            raise Refused(f"{pane.listed.label} runs outside tmux, {where}, so there is no pane to go to")
        subscriber = self._context.events.subscribers.get(peer)
        own = self._panes.listing.panes.get(subscriber.pane or "") if subscriber else None
        try:
            shown = await show_pane(
                tmux, pane.listed, [a.session_number for a in own.addresses] if own else []
            )
        except TmuxError as error:
            raise Refused(str(error)) from error
        if not shown:
            raise Refused(
                f"{pane.listed.label} is selected, but no client is attached: tmux -S {tmux.socket} attach"
            )

    async def _on_mute(self, peer: Peer, request: Json) -> None:
        muted = field(request, "muted", bool, True)
        if (trigger := optional_text(request, "trigger")) is not None:
            self._context.hits.set_mute("trigger", trigger, muted)
            self._context.publish_overview()
        else:
            pane = await self.target(request)
            self._context.hits.set_mute("pane", pane.output.recording, muted)
            pane.publish()

    async def _on_hits(self, peer: Peer, request: Json) -> Json:
        limit = max(0, field(request, "limit", int, 1000))
        # The reply must also hold the hits that are sent while the store is being read.
        with self._context.hits.collecting() as meanwhile:
            hits = await self._context.store.recent_hits(limit)
        return {"hits": (hits + meanwhile)[-limit:] if limit else []}

    async def _on_context(self, peer: Peer, request: Json) -> Json:
        around = min(max(0, field(request, "around", int, 20)), _MOST_CONTEXT_LINES)
        line = field(request, "line_number", int)
        start = max(0, line - around)
        first, lines = await self._context.store.lines(
            field(request, "recording", str), start, line + around + 1 - start
        )
        return {"first": first, "lines": lines}

    async def _on_preview(self, peer: Peer, request: Json) -> None:
        subscriber, target = self._subscriber(peer), optional_text(request, "target")
        subscriber.previewing = None
        if target is not None:
            pane = find_target(target, self._panes.by_id.values())
            subscriber.previewing = pane.id
            pane.preview()

    async def _on_focus(self, peer: Peer, request: Json) -> None:
        self._subscriber(peer).focused = field(request, "focused", bool)

    async def _on_forget(self, peer: Peer, request: Json) -> None:
        target = optional_text(request, "target")
        await self._catch_up()
        recordings = None if target is None else await self._recordings_of(target)
        looks = await self._panes.look_before_forgetting(recordings)
        await self._context.delivery.forget(recordings)
        unfinished = list(self._features)
        for feature in self._features:
            with self._context.faults.guard("erasing"):
                await feature.forget(recordings)
                unfinished.remove(feature)
        self._panes.forget(recordings, looks)
        erased = await self._context.store.forget(recordings) and not unfinished
        self._context.events.emit(Forgot(type="forgot", time=time.time(), recordings=recordings))
        if not erased:
            raise Refused(f"some text may remain in {self._context.paths.store}; the engine's log says why")

    async def _on_stop(self, peer: Peer, request: Json) -> None:
        self._context.lifetime.stop()

    async def _recordings_of(self, target: str) -> list[str]:
        """A closed pane can be named too. Pane ids are reused by a new server, so only its own count."""
        live = {pane.output.recording for pane in self._panes.by_id.values()}
        closed = [
            info.key
            for info in await self._context.store.recordings()
            if info.key not in live
            and (target in (info.session, info.label) or info.key == f"{self._panes.listing.server}/{target}")
        ]
        try:
            return [find_target(target, self._panes.by_id.values()).output.recording, *closed]
        except Refused:
            if not closed or any(pane.listed.session == target for pane in self._panes.by_id.values()):
                raise
            return closed

    async def _catch_up(self) -> None:
        self._context.lifetime.start_watching()
        await self._panes.refresh()
        await self._panes.settle()

    async def target(self, request: Json) -> WatchedPane:
        return await self._context.find_pane(field(request, "target", str))

    def _subscriber(self, peer: Peer) -> Subscriber:
        if peer not in self._context.events.subscribers:
            raise Refused("`subscribe` comes first")
        return self._context.events.subscribers[peer]

    def _pane_events(self) -> list[Pane]:
        return [pane.event for pane in self._panes.by_id.values() if pane.event]

    def _prompts(self) -> list[Prompt]:
        prompts = [pane.prompt.event for pane in self._panes.by_id.values() if pane.prompt.event]
        return sorted(prompts, key=lambda prompt: prompt["time"])
