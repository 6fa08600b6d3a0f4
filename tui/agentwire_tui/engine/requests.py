"""The socket's requests, as docs/protocol.md lists them."""

import os
import time
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from agentwire_tui import __version__
from agentwire_tui.delivery.message import Rejected
from agentwire_tui.engine import typing_requests
from agentwire_tui.engine.audience import Subscriber
from agentwire_tui.engine.fields import field, optional_text
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.engine.panes.prompt_events import redacted
from agentwire_tui.engine.panes.targets import find_target
from agentwire_tui.engine.queues.queue_requests import QueueRequests
from agentwire_tui.protocol.events import Event, Forgot, Pane, Prompt, Ready
from agentwire_tui.protocol.server import Peer, Reply
from agentwire_tui.protocol.wire import Json, Refused
from agentwire_tui.tmux.clients import show_pane
from agentwire_tui.tmux.server import TmuxError

if TYPE_CHECKING:
    from agentwire_tui.engine.engine import Engine

_MOST_CONTEXT_LINES = 1000


class Requests:
    def __init__(self, engine: "Engine") -> None:
        self._engine, self._fleet, self._services = engine, engine.fleet, engine.services
        queue = QueueRequests(engine.post, engine.fleet, engine.services.store, self.target)
        self._handlers: dict[str, Callable[[Peer, Json], Awaitable[Json | None]]] = {
            name.removeprefix("_on_"): getattr(part, name)
            for part in (self, queue, *engine.parts)
            for name in dir(part)
            if name.startswith("_on_")
        }

    async def handle(self, peer: Peer, request: Json, reply: Reply) -> None:
        name = field(request, "request", str)
        if name == "subscribe":
            await self._subscribe(peer, request, reply)
        elif name in self._handlers:
            try:
                reply(await self._handlers[name](peer, request) or {})
            except Rejected as error:
                raise Refused(str(error)) from error
        else:
            raise Refused(f"this engine ({__version__}) has no request {name!r}")

    async def _subscribe(self, peer: Peer, request: Json, reply: Reply) -> None:
        audience = self._services.audience
        subscriber = Subscriber(
            peer, field(request, "dashboard", bool, False), optional_text(request, "pane")
        )
        awaited = optional_text(request, "delivery")
        audience.subscribers[peer] = subscriber
        if subscriber.pane:
            self._fleet.release(subscriber.pane)
        await self._catch_up()
        reply({})
        panes = self._panes()
        ready = Ready(type="ready", time=time.time(), panes=len(panes))
        ledger = self._engine.post.ledger
        parcels = [
            *(parcel for parcel in ledger.finished if parcel.message.id == awaited),
            *ledger.unfinished,
        ]
        deliveries = [parcel.event() for parcel in parcels]
        present: list[Event] = [self._engine.overview(), *panes, *self._prompts(), *deliveries]
        for part in self._engine.parts:
            with self._engine.guarded("greeting a client"):
                present += part.present()
        audience.welcome(subscriber, [*present, *audience.standing, ready])

    async def _on_panes(self, peer: Peer, request: Json) -> Json:
        await self._catch_up()
        await self._fleet.wait_for_first_output()
        return {"panes": self._panes()}

    async def _on_prompts(self, peer: Peer, request: Json) -> Json:
        await self._catch_up()
        return {"prompts": [redacted(prompt) for prompt in self._prompts()]}

    async def _on_status(self, peer: Peer, request: Json) -> Json:
        panes = self._panes()
        return {
            "panes": len(panes),
            "blocked": sum(pane["state"] == "blocked" for pane in panes),
            "working": sum(pane["state"] == "working" and pane["agent"] is not None for pane in panes),
            "queued": self._engine.post.waiting,
            "watching": self._engine.is_watching,
            "pid": os.getpid(),
            "version": __version__,
            "config": str(self._engine.places.config),
        }

    async def _on_answer(self, peer: Peer, request: Json) -> None:
        choices = [str(choice) for choice in field(request, "choices", list, [])]
        id, text = optional_text(request, "id"), optional_text(request, "text")
        await typing_requests.answer(await self.target(request), id, choices, text)

    async def _on_reveal(self, peer: Peer, request: Json) -> None:
        pane = await self.target(request)
        if not (field(request, "unasked", bool, False) and pane.listed.in_use):
            await typing_requests.reveal(pane, optional_text(request, "id"))

    async def _on_switch_tab(self, peer: Peer, request: Json) -> None:
        id, step = optional_text(request, "id"), 1 if field(request, "step", int) > 0 else -1
        await typing_requests.switch_tab(await self.target(request), id, step)

    async def _on_interrupt(self, peer: Peer, request: Json) -> None:
        await typing_requests.interrupt(await self.target(request))

    async def _on_jump(self, peer: Peer, request: Json) -> None:
        pane, tmux = await self.target(request), self._services.tmux
        if not pane.in_tmux:
            device = pane.wrapper and pane.wrapper.description["device"]
            where = f"on the terminal {device}" if device else "with no terminal"
            raise Refused(f"{pane.listed.label} runs outside tmux, {where}, so there is no pane to go to")
        subscriber = self._services.audience.subscribers.get(peer)
        own = self._fleet.listing.panes.get(subscriber.pane or "") if subscriber else None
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
            self._services.hits.set_mute("trigger", trigger, muted)
            self._engine.send_keys.resume(trigger)
            self._engine.publish_overview()
        else:
            pane = await self.target(request)
            self._services.hits.set_mute("pane", pane.output.recording, muted)
            pane.publish()

    async def _on_hits(self, peer: Peer, request: Json) -> Json:
        limit = max(0, field(request, "limit", int, 1000))
        # The reply must also hold the hits that are sent while the store is being read.
        with self._services.hits.collecting() as meanwhile:
            hits = await self._services.store.recent_hits(limit)
        return {"hits": (hits + meanwhile)[-limit:] if limit else []}

    async def _on_context(self, peer: Peer, request: Json) -> Json:
        around = min(max(0, field(request, "around", int, 20)), _MOST_CONTEXT_LINES)
        line = field(request, "line_number", int)
        start = max(0, line - around)
        first, lines = await self._services.store.lines(
            field(request, "recording", str), start, line + around + 1 - start
        )
        return {"first": first, "lines": lines}

    async def _on_preview(self, peer: Peer, request: Json) -> None:
        subscriber, target = self._subscriber(peer), optional_text(request, "target")
        subscriber.previewing = None
        if target is not None:
            pane = find_target(target, self._fleet.panes.values())
            subscriber.previewing = pane.id
            pane.preview()

    async def _on_focus(self, peer: Peer, request: Json) -> None:
        self._subscriber(peer).focused = field(request, "focused", bool)

    async def _on_forget(self, peer: Peer, request: Json) -> None:
        target = optional_text(request, "target")
        await self._catch_up()
        recordings = None if target is None else await self._recordings_of(target)
        looks = await self._fleet.look_before_forgetting(recordings)
        await self._engine.post.forget(recordings)
        unfinished = list(self._engine.parts)
        for part in self._engine.parts:
            with self._engine.guarded("erasing"):
                await part.forget(recordings)
                unfinished.remove(part)
        self._fleet.forget(recordings, looks)
        erased = await self._services.store.forget(recordings) and not unfinished
        self._services.audience.emit(Forgot(type="forgot", time=time.time(), recordings=recordings))
        if not erased:
            raise Refused(f"some text may remain in {self._engine.places.store}; the engine's log says why")

    async def _on_stop(self, peer: Peer, request: Json) -> None:
        self._engine.stop()

    async def _recordings_of(self, target: str) -> list[str]:
        """A closed pane can be named too. Pane ids are reused by a new server, so only its own count."""
        live = {pane.output.recording for pane in self._fleet.panes.values()}
        closed = [
            info.key
            for info in await self._services.store.recordings()
            if info.key not in live
            and (target in (info.session, info.label) or info.key == f"{self._fleet.listing.server}/{target}")
        ]
        try:
            return [find_target(target, self._fleet.panes.values()).output.recording, *closed]
        except Refused:
            if not closed or any(pane.listed.session == target for pane in self._fleet.panes.values()):
                raise
            return closed

    async def _catch_up(self) -> None:
        self._engine.start_watching()
        await self._fleet.refresh()
        await self._fleet.settle()

    async def target(self, request: Json) -> WatchedPane:
        """Names are looked up afresh: a session may have been renamed a moment ago."""
        target = field(request, "target", str)
        self._engine.start_watching()
        await self._fleet.refresh()
        # A name can mean "the session's one agent", so it depends on every pane.
        await self._fleet.settle(only=target if target in self._fleet.panes else None)
        return self._fleet.addressed_by(target)

    def _subscriber(self, peer: Peer) -> Subscriber:
        if peer not in self._services.audience.subscribers:
            raise Refused("`subscribe` comes first")
        return self._services.audience.subscribers[peer]

    def _panes(self) -> list[Pane]:
        return [pane.event for pane in self._fleet.panes.values() if pane.event]

    def _prompts(self) -> list[Prompt]:
        prompts = [pane.prompt.event for pane in self._fleet.panes.values() if pane.prompt.event]
        return sorted(prompts, key=lambda prompt: prompt["time"])
