"""Fires the triggers on events: a turn or a usage limit ends, or a pane is blocked, silent or dead."""

import asyncio
from dataclasses import dataclass, field
from math import inf

from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.features.automation.delays import LATE_SECONDS
from agentwire_tui.features.automation.program_answers import fires_on, waits_until_user_leaves
from agentwire_tui.features.automation.trigger_replies import (
    UNKNOWN_COMMAND,
    fits_if_command,
    may_fit_if_command,
)
from agentwire_tui.protocol.events import Event, Pane
from agentwire_tui.text.redact.lines import redact
from agentwire_tui.triggers.event_match import match_for_event
from agentwire_tui.triggers.model import Trigger
from agentwire_tui.watching.frame import Frame

_DYING_SECONDS = 3.0

_ATTENDED_SECONDS = 1.0  # how often to check whether the user has left a pane that asks


def fire_in(context: EngineContext, pane: WatchedPane, trigger: Trigger, detail: str = "") -> None:
    """Reports a hit of a trigger that has no pattern."""
    match, line = (
        match_for_event(trigger, pane.listed.mention, detail),
        pane.last_line,
    )
    context.hits.fire(
        pane.listed, pane.output.recording, match, "appear", line, context.active_config.records(pane.listed)
    )


@dataclass
class _PaneTimers:
    """One pane's running timers, and what has fired for it already."""

    pane: WatchedPane
    is_dead: bool
    muted: bool
    prompt: int | None = None  # the `serial` of the prompt that blocks it
    limited_until: float | None = None
    agent: str = ""  # the last one that ran in it
    agent_left_at: float = inf
    fired: set[str] = field(default_factory=set)  # the triggers that have fired for that prompt
    silences: dict[str, float] = field(default_factory=dict)  # when the one that each fired for began
    timers: dict[Trigger, asyncio.TimerHandle] = field(default_factory=dict)


class EventTriggers:
    """Follows the panes, but only while the config has a trigger on an event."""

    def __init__(self, context: EngineContext) -> None:
        self._context = context
        self._panes = context.panes
        self._loop = asyncio.get_running_loop()
        self._followed: dict[str, _PaneTimers] = {}
        self._is_listening = False

    def update(self) -> None:
        """Applies the config. An edited trigger goes on waiting, and a new one counts from now."""
        triggers = self._context.active_config.triggers
        if not any(trigger.event for trigger in triggers):
            self.close()
            return
        if not self._is_listening:
            self._is_listening = True
            self._context.events.emitted.subscribe(self._on_event)
            self._context.panes.topics.frame_read.subscribe(self._on_frame)
        for pane in self._panes.by_id.values():
            followed = self._follow(pane)
            current = triggers.in_session(pane.listed.session, standby=True)
            for old in followed.timers.keys() - set(current):
                due = followed.timers[old].when()
                followed.timers.pop(old).cancel()
                for trigger in self._triggers(pane, old.event):
                    if trigger.name == old.name:
                        self._start_timer(
                            followed, trigger, max(0, due - old.after + trigger.after - self._loop.time())
                        )
            self._check_prompt(pane)
            for trigger in self._triggers(pane, "blocked") if followed.prompt is not None else ():
                if trigger.name not in followed.fired:
                    self._start_timer(followed, trigger, trigger.after)

    def close(self) -> None:
        if self._is_listening:
            self._is_listening = False
            self._context.events.emitted.unsubscribe(self._on_event)
            self._context.panes.topics.frame_read.unsubscribe(self._on_frame)
        while self._followed:
            self._cancel_timers(self._followed.popitem()[1], "blocked", "silent")

    def _on_event(self, event: Event) -> None:
        if event["type"] == "pane":
            self._pane_changed(event)
        elif event["type"] == "prompt" and (asking := self._panes.by_id.get(event["pane"])):
            self._check_prompt(asking)  # that of an ordinary program comes with no frame
        elif event["type"] == "activity":
            for id in event["panes"].keys() & self._followed.keys():
                self._await_silence(self._followed[id])
        elif event["type"] == "turn" and event["watched"] and (pane := self._panes.by_id.get(event["pane"])):
            for trigger in self._triggers(pane, "finished"):
                fire_in(self._context, pane, trigger, event["summary"])

    def _follow(self, pane: WatchedPane) -> _PaneTimers:
        known = self._followed.get(pane.id)
        if known is None or known.pane is not pane:
            is_old_news = pane.listed.dead and (pane.output.catching_up or pane.event is not None)
            self._followed[pane.id] = _PaneTimers(
                pane,
                is_old_news,
                pane.output.muted,
                limited_until=pane.session_facts.limited_until,
                agent=pane.status.agent or "",
            )
        return self._followed[pane.id]

    def _pane_changed(self, event: Pane) -> None:
        id, state = event["pane"], event["state"]
        if id not in self._followed and state != "gone" and (pane := self._panes.by_id.get(id)):
            followed = self._follow(pane)
            followed.is_dead = state == "dead" and pane.output.catching_up
            if not pane.output.catching_up:  # what a new pane printed before it was found is output too
                self._await_silence(followed)
        if id not in self._followed:
            return
        followed = self._followed[id]
        pane, was_dead = followed.pane, followed.is_dead
        followed.is_dead = state in ("dead", "gone")
        if event["agent"]:
            followed.agent, followed.agent_left_at = event["agent"], inf
        else:
            followed.agent_left_at = min(followed.agent_left_at, self._loop.time())
        if state == "gone":
            del self._followed[id]
        else:
            followed.muted = event["muted"]
            self._follow_limit(followed, event)
            self._loop.call_soon(self._check_prompt, pane)  # which opens right after this event
        if followed.is_dead:
            self._cancel_timers(followed, "blocked", "silent")
        # A pane is also `gone` when we merely stop watching it.
        listing = self._panes.listing
        is_let_go = state == "gone" and id in listing.panes and listing.server == pane.server
        is_muted = followed.muted and state == "gone"
        if followed.is_dead and not (was_dead or is_let_go or is_muted or event["watching"] == "ignored"):
            self._fire_died(followed)

    def _fire_died(self, followed: _PaneTimers) -> None:
        """Fires `died`. An agent leaves the screen a moment before its pane dies, and still counts."""
        pane, identity = followed.pane, followed.pane.output.identity.now()
        if not identity.agent and self._loop.time() - followed.agent_left_at < _DYING_SECONDS:
            identity = identity._replace(agent=followed.agent)
        for trigger in self._context.active_config.triggers.in_session(pane.listed.session, standby=True):
            if trigger.event == "died" and identity.is_within(trigger):
                fire_in(self._context, pane, trigger)

    def _follow_limit(self, followed: _PaneTimers, event: Pane) -> None:
        """Fires `limit_reset` when a limit ends by its time, and not because the agent has gone on."""
        until, followed.limited_until = followed.limited_until, event["limited_until"]
        if until is not None and event["limited"] is False and event["time"] >= until:
            for trigger in self._triggers(followed.pane, "limit_reset"):
                fire_in(self._context, followed.pane, trigger)

    def _on_frame(self, pane: WatchedPane, frame: Frame) -> None:
        self._check_prompt(pane)

    def _check_prompt(self, pane: WatchedPane) -> None:
        followed = self._followed.get(pane.id)
        prompt = pane.prompt.serial
        if followed is None or followed.pane is not pane or followed.prompt == prompt:
            return
        self._cancel_timers(followed, "blocked")
        followed.prompt, followed.fired = prompt, set()
        for trigger in self._triggers(pane, "blocked") if prompt is not None else ():
            # Or each start of the engine would announce the same prompt at once.
            if trigger.after or not pane.output.catching_up:
                self._start_timer(followed, trigger, trigger.after)
            else:
                followed.fired.add(trigger.name)

    def _await_silence(self, followed: _PaneTimers) -> None:
        for trigger in self._triggers(followed.pane, "silent"):
            quiet = self._loop.time() - followed.pane.printed_at
            self._start_timer(followed, trigger, trigger.after - (quiet if quiet < LATE_SECONDS else 0))

    def _start_timer(self, followed: _PaneTimers, trigger: Trigger, seconds: float) -> None:
        if trigger not in followed.timers and not followed.is_dead:
            followed.timers[trigger] = self._loop.call_later(seconds, self._on_timer, followed, trigger)

    def _cancel_timers(self, followed: _PaneTimers, *events: str) -> None:
        for trigger in [trigger for trigger in followed.timers if trigger.event in events]:
            followed.timers.pop(trigger).cancel()

    def _on_timer(self, followed: _PaneTimers, trigger: Trigger) -> None:
        pane, now = followed.pane, self._loop.time()
        if now - followed.timers.pop(trigger).when() > LATE_SECONDS:
            self._start_timer(followed, trigger, trigger.after)  # the time asleep was no waiting
        elif trigger not in self._triggers(pane, trigger.event):
            pass  # its session or window has been renamed, or it has another agent or folder
        elif trigger.event == "blocked":
            dialog = pane.prompt.dialog if pane.prompt.is_still(followed.prompt) else None
            is_its_kind = dialog and fires_on(trigger, dialog)
            if is_its_kind and waits_until_user_leaves(trigger, pane):
                self._start_timer(followed, trigger, _ATTENDED_SECONDS)
            elif dialog and is_its_kind and fits_if_command(trigger, dialog):
                followed.fired.add(trigger.name)
                fire_in(self._context, pane, trigger, redact(dialog.question))
            elif dialog and is_its_kind and may_fit_if_command(trigger, dialog):
                message = f"trigger {trigger.name} left the prompt in {pane.listed.mention} to you"
                self._context.events.warn(f"{message}: {UNKNOWN_COMMAND}", pane.id, trigger.name)
        elif (rest := pane.printed_at + trigger.after - now) > 0:
            self._start_timer(followed, trigger, rest)
        elif followed.silences.get(trigger.name) != pane.printed_at and not _is_ignored(pane):
            followed.silences[trigger.name] = pane.printed_at
            fire_in(self._context, pane, trigger)

    def _triggers(self, pane: WatchedPane, event: str | None) -> list[Trigger]:
        triggers = self._context.active_config.triggers.in_session(pane.listed.session, standby=True)
        return [trigger for trigger in triggers if trigger.event == event and pane.output.is_within(trigger)]


def _is_ignored(pane: WatchedPane) -> bool:
    return pane.event is not None and pane.event["watching"] == "ignored"
