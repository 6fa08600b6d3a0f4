"""Handles the requests that protocol/control.py and protocol/panes.py declare."""

import asyncio
import os
import time
from collections.abc import Sequence

from agentwire_tui import __version__
from agentwire_tui.base.errors import Refused
from agentwire_tui.engine import answering, feedback
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.event_bus import Subscriber
from agentwire_tui.engine.feature import Feature
from agentwire_tui.engine.overview import build_overview
from agentwire_tui.engine.panes.pane_counts import count_panes, describe_targets
from agentwire_tui.engine.panes.targets import find_target, refuse_if_namesake_asks
from agentwire_tui.engine.prompt_events import redacted_prompt
from agentwire_tui.protocol.control import (
    Forget,
    GetStatus,
    ListTargets,
    SetFocus,
    StatusReply,
    Stay,
    StayReply,
    Stop,
    Subscribe,
    TargetsReply,
)
from agentwire_tui.protocol.events import Event, Forgot, Pane, Prompt, Ready
from agentwire_tui.protocol.panes import (
    AnswerPrompt,
    ExplainPane,
    ExplainReply,
    GetHitContext,
    HitContextReply,
    HitsReply,
    InterruptAgent,
    JumpToPane,
    ListHits,
    ListPanes,
    ListPrompts,
    PanesReply,
    PreviewPane,
    PromptsReply,
    RenamePane,
    RevealOptions,
    SetMute,
    SwitchTab,
)
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.server import Peer
from agentwire_tui.tmux.clients import show_pane
from agentwire_tui.tmux.server import TmuxError

_MOST_CONTEXT_LINES = 1000


class EngineRequests:
    def __init__(self, context: EngineContext, features: Sequence[Feature]) -> None:
        self._context, self._panes, self._features = context, context.panes, features

    def add_requests(self, router: Router) -> None:
        router.add_with_peer(Subscribe, self._subscribe)
        router.add(ListPanes, self._list_panes)
        router.add(ExplainPane, self._explain_pane)
        router.add(ListPrompts, self._list_prompts)
        router.add(GetStatus, self._get_status)
        router.add(AnswerPrompt, self._answer_prompt)
        router.add(RevealOptions, self._reveal_options)
        router.add(SwitchTab, self._switch_tab)
        router.add(InterruptAgent, self._interrupt_agent)
        router.add_with_peer(JumpToPane, self._jump_to_pane)
        router.add(RenamePane, self._rename_pane)
        router.add(SetMute, self._set_mute)
        router.add(ListHits, self._list_hits)
        router.add(GetHitContext, self._get_hit_context)
        router.add_with_peer(PreviewPane, self._preview_pane)
        router.add_with_peer(SetFocus, self._set_focus)
        router.add(Forget, self._forget)
        router.add(ListTargets, self._list_targets)
        router.add(Stay, self._stay)
        router.add(Stop, self._stop)

    async def _subscribe(self, request: Subscribe, peer: Peer) -> None:
        subscriber = Subscriber(peer, request.dashboard, request.pane, keeps_engine=request.stay)
        self._context.events.subscribers[peer] = subscriber
        if subscriber.pane:
            self._panes.release(subscriber.pane)
        if request.stay:
            self._context.review_staying()
        await self._catch_up()
        # The reply goes out as soon as this returns, and must come before the first event.
        asyncio.get_running_loop().call_soon(self._send_initial_events, subscriber, request.delivery)

    def _send_initial_events(self, subscriber: Subscriber, awaited_message: str | None) -> None:
        """Describes the present to a new subscriber, and ends with `ready`."""
        events, messages = self._context.events, self._context.delivery.messages
        panes = self._pane_events()
        ready = Ready(type="ready", time=time.time(), panes=len(panes))
        awaited = [queued for queued in messages.finished if queued.message.id == awaited_message]
        present: list[Event] = [
            build_overview(self._context, self._features),
            *panes,
            *self._prompts(),
            *(queued.event() for queued in (*awaited, *messages.unfinished)),
        ]
        for feature in self._features:
            with self._context.faults.guard("greeting a client"):
                present += feature.initial_events()
                if awaited_message and (finished := feature.awaited_message(awaited_message)):
                    present.append(finished)
        events.welcome(subscriber, [*present, *events.sticky, ready])

    async def _list_panes(self, request: ListPanes) -> PanesReply:
        await self._catch_up()
        await self._panes.wait_for_first_output()
        return {"panes": self._pane_events()}

    async def _explain_pane(self, request: ExplainPane) -> ExplainReply:
        from agentwire_tui.engine.panes.explanation import explain_pane  # most engines are never asked

        pane = await self._context.find_pane(request.target)
        added = [reason for feature in self._features for reason in await feature.explain(pane)]
        waiting = self._context.delivery.messages.unfinished
        messages = [queued.event() for queued in waiting if queued.recording == pane.output.recording]
        return {"reasons": [*explain_pane(pane, messages, self._context.active_config), *added]}

    async def _list_prompts(self, request: ListPrompts) -> PromptsReply:
        await self._catch_up()
        return {"prompts": [redacted_prompt(prompt) for prompt in self._prompts()]}

    async def _get_status(self, request: GetStatus) -> StatusReply:
        return {
            **count_panes(self._pane_events()),
            "queued": self._context.delivery.waiting,
            "hosts_not_up": {},
            "watching": self._context.lifetime.is_watching,
            "pid": os.getpid(),
            "version": __version__,
            "config": str(self._context.paths.config),
        }

    async def _answer_prompt(self, request: AnswerPrompt) -> None:
        choices = [str(choice) for choice in request.choices]
        pane = await self._context.find_pane(request.target)
        answering.refuse_if_closed(pane, request.serial)
        if request.id is None:
            refuse_if_namesake_asks(request.target, pane, self._panes.by_id.values())
        if feedback.is_feedback(pane, choices, request.text):
            await feedback.deny_and_tell(
                self._context.delivery, pane, request.id, choices, request.text or ""
            )
        else:
            await answering.answer(pane, request.id, choices, request.text)

    async def _reveal_options(self, request: RevealOptions) -> None:
        pane = await self._context.find_pane(request.target)
        answering.refuse_if_closed(pane, request.serial)
        if not (request.unasked and pane.listed.in_use):
            await answering.reveal(pane, request.id)

    async def _switch_tab(self, request: SwitchTab) -> None:
        step = 1 if request.step > 0 else -1
        await answering.switch_tab(await self._context.find_pane(request.target), request.id, step)

    async def _interrupt_agent(self, request: InterruptAgent) -> None:
        await answering.interrupt(await self._context.find_pane(request.target))

    async def _jump_to_pane(self, request: JumpToPane, peer: Peer) -> None:
        pane, tmux = await self._context.find_pane(request.target), self._context.tmux
        if not pane.in_tmux:
            device = pane.wrapper and pane.wrapper.description["device"]
            where = f"on the terminal {device}" if device else "with no terminal"
            raise Refused(f"{pane.listed.mention} runs outside tmux, {where}, so there is no pane to go to")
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
                f"{pane.listed.mention} is selected, but no client is attached: tmux -S {tmux.socket} attach"
            )

    async def _rename_pane(self, request: RenamePane) -> None:
        await self._panes.rename(await self._context.find_pane(request.target), request.name)

    async def _set_mute(self, request: SetMute) -> None:
        if request.trigger is not None:
            self._context.hits.set_mute("trigger", request.trigger, request.muted)
            self._context.publish_overview()
        elif request.target is None:
            raise Refused("`target` must be text")
        else:
            pane = await self._context.find_pane(request.target)
            self._context.hits.set_mute("pane", pane.output.recording, request.muted)
            pane.publish()

    async def _list_hits(self, request: ListHits) -> HitsReply:
        limit = max(0, request.limit)
        # The reply must also hold the hits that are sent while the store is being read.
        with self._context.hits.collecting() as meanwhile:
            hits = await self._context.store.recent_hits(limit)
        return {"hits": (hits + meanwhile)[-limit:] if limit else []}

    async def _get_hit_context(self, request: GetHitContext) -> HitContextReply:
        around = min(max(0, request.around), _MOST_CONTEXT_LINES)
        line = request.line_number
        start = max(0, line - around)
        first, lines = await self._context.store.lines(request.recording, start, line + around + 1 - start)
        return {"first": first, "lines": lines}

    async def _preview_pane(self, request: PreviewPane, peer: Peer) -> None:
        subscriber, target = self._subscriber(peer), request.target
        subscriber.previewing = None
        if target is not None:
            pane = find_target(target, self._panes.by_id.values())
            subscriber.previewing = pane.id
            pane.preview.send_again()

    async def _set_focus(self, request: SetFocus, peer: Peer) -> None:
        self._subscriber(peer).focused = request.focused

    async def _forget(self, request: Forget) -> None:
        target = request.target
        await self._catch_up()
        if request.recordings is not None:
            recordings: list[str] | None = [str(recording) for recording in request.recordings]
        else:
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

    async def _list_targets(self, request: ListTargets) -> TargetsReply:
        return {"targets": describe_targets(self._pane_events())}

    async def _stay(self, request: Stay) -> StayReply:
        await self._catch_up()  # the server may just have been replaced
        server, lifetime = self._panes.listing.server, self._context.lifetime
        if lifetime.stopping.is_set():
            raise Refused("the engine is being stopped")
        lifetime.staying.confirm(server)
        lifetime.recheck_idle_exit()
        return {"tmux_running": server is not None}

    async def _stop(self, request: Stop) -> None:
        self._context.lifetime.stop()

    async def _recordings_of(self, target: str) -> list[str]:
        """Returns the recordings that a target names.

        A closed pane can be named too. Pane ids are reused by a new server, so only its own count.
        """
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

    def _subscriber(self, peer: Peer) -> Subscriber:
        if peer not in self._context.events.subscribers:
            raise Refused("`subscribe` comes first")
        return self._context.events.subscribers[peer]

    def _pane_events(self) -> list[Pane]:
        return [pane.event for pane in self._panes.by_id.values() if pane.event]

    def _prompts(self) -> list[Prompt]:
        prompts: list[Prompt] = [
            {**pane.prompt.event, "name": pane.listed.name}  # it may have been renamed since it asked
            for pane in self._panes.by_id.values()
            if pane.prompt.event
        ]
        return sorted(prompts, key=lambda prompt: prompt["time"])
