"""Calls the user to far prompts and turns as to near ones, and sums up those that came late."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from agentwire_tui.config.builtins import ASK_QUESTION
from agentwire_tui.engine.attention import call_for_attention
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.prompt_events import prompt_as_speech
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.features.hosts.hub.reports.missed import Missed
from agentwire_tui.features.turns.announcer import Announcer
from agentwire_tui.features.turns.report import TurnReport
from agentwire_tui.protocol.events import Prompt
from agentwire_tui.protocol.host_names import split_host
from agentwire_tui.protocol.link_reports import PromptCall, Report
from agentwire_tui.protocol.turns import Turn

LATE_SECONDS = 5.0  # what has been on its way for longer has sat in a hung link, or behind a flood
_QUIET_SECONDS = 1.0  # after the last late report, before the notice
_MOST_LATE_TURNS = 10  # a chat gets the newest ones whole


class FarAttention:
    """Only an engine that leads is given anything to do here."""

    def __init__(
        self, context: EngineContext, hosts: Hosts, announcer: Announcer, is_behind: Callable[[Host], bool]
    ) -> None:
        self._context, self._announcer, self._is_behind = context, announcer, is_behind
        self._early: dict[Host, dict[str, PromptCall]] = {}  # by pane; they came before the host's prompts
        self._called: dict[Host, dict[str, tuple[str, int | None]]] = {}  # by pane, the last prompt
        self._missed: dict[Host, Missed] = {}
        self._late_turns: dict[Host, deque[tuple[TurnReport, bool]]] = {}  # each with `may_store`
        self._notices: dict[Host, asyncio.TimerHandle] = {}
        hosts.accept(PromptCall, self._on_prompt_call)
        hosts.came_up.subscribe(self._on_came_up)
        hosts.removed.subscribe(self._on_removed)

    def take(self, host: Host, report: Report, event: Any, may_store: bool) -> None:
        """Announces a live turn, and counts what is late."""
        if event.get("late"):
            self._count(host, report, event)
            if event["type"] == "turn" and "call" in report and not _is_muted(host, event):
                turn = self._turn_report(host, report, event)
                context = " · ".join(filter(None, ("late", turn.context)))
                late = self._late_turns.setdefault(host, deque(maxlen=_MOST_LATE_TURNS))
                late.append((replace(turn, context=context, spoken_elsewhere=True), may_store))
        elif event["type"] == "turn" and "call" in report:
            turn = self._turn_report(host, report, event)
            self._context.tasks.spawn(self._announcer.accept(turn, may_store))

    def give_notice_soon(self, host: Host) -> None:
        if host in self._missed and host not in self._notices and not self._is_behind(host):
            loop = asyncio.get_running_loop()
            self._notices[host] = loop.call_later(_QUIET_SECONDS, self._give_notice, host)

    def _on_came_up(self, host: Host) -> None:
        for call in self._early.pop(host, {}).values():
            self._on_prompt_call(host, call)
        self.give_notice_soon(host)

    def _on_removed(self, host: Host) -> None:
        for by_host in (self._early, self._called, self._missed, self._late_turns):
            by_host.pop(host, None)

    def _on_prompt_call(self, host: Host, call: PromptCall) -> None:
        if not host.is_up:
            if len(early := self._early.setdefault(host, {})) < 100:
                early[call["pane"]] = call
            return
        prompt, trigger = host.prompts.get(call["pane"]), call["trigger"]
        if not (host.leads and prompt and prompt["id"] == call["id"]):
            return
        if self._context.hits.is_muted("", trigger or ""):
            self._is_first_call(host, prompt)
        elif time.time() - call["time"] > LATE_SECONDS:
            self._count_prompt(host, prompt)
            self.give_notice_soon(host)
        elif self._is_first_call(host, prompt):
            pane, config = host.panes.get(prompt["pane"]), self._context.active_config
            call_for_attention(self._context, prompt, pane["title"] if pane else None, call["visible"])
            is_off = trigger == ASK_QUESTION.name and not config.ask_question(
                split_host(prompt["session"])[0]
            )
            if trigger and not is_off and config.settings.speak_questions:
                self._context.desktop.speak(prompt_as_speech(prompt, prompt["name"]))

    def _is_first_call(self, host: Host, prompt: Prompt) -> bool:
        called = {pane: last for pane, last in self._called.get(host, {}).items() if pane in host.prompts}
        opening = prompt["id"], prompt.get("serial")
        self._called[host] = called | {prompt["pane"]: opening}
        return called.get(prompt["pane"]) != opening

    def _turn_report(self, host: Host, report: Report, turn: Turn) -> TurnReport:
        away, call = self._context.active_config.settings.away, report["call"]
        pane = host.panes.get(turn["pane"])
        return replace(
            TurnReport(turn["source"], turn["pane"], turn["name"], agent=turn["agent"]),
            context=" · ".join(filter(None, (pane and pane["title"], turn["context"]))),
            recording=report["recording"],
            spoken_elsewhere=not self._announcer.is_user_away
            and (
                (away.skip_if_session_active and call["session_active"])
                or (away.skip_if_pane_active and call["pane_active"])
            ),
        ).with_markdown(turn["prompt"], turn["reply"])

    def _count(self, host: Host, report: Report, event: Any) -> None:
        if _is_muted(host, event):
            return
        if event["type"] == "hit" and not self._context.hits.is_muted("", event["trigger"]):
            self._missed_on(host).hits += 1
        elif event["type"] == "turn":
            self._missed_on(host).add_turn(report["recording"], is_unsaid="call" in report)
        elif (prompt := host.prompts.get(event["pane"])) and prompt["id"] == event.get("prompt_id"):
            self._count_prompt(host, prompt)

    def _count_prompt(self, host: Host, prompt: Prompt) -> None:
        if not prompt.get("attended") and self._is_first_call(host, prompt):
            self._missed_on(host).prompts[prompt["pane"]] = prompt["id"]

    def _missed_on(self, host: Host) -> Missed:
        """Returns the host's count, and puts its notice off."""
        if notice := self._notices.pop(host, None):
            notice.cancel()
        return self._missed.setdefault(host, Missed())

    def _give_notice(self, host: Host) -> None:
        del self._notices[host]
        late_turns = self._late_turns.pop(host, ())
        if not (missed := self._missed.pop(host, None)):
            return
        missed.keep_open_prompts(host.prompts)
        if text := missed.text():
            self._context.desktop.notify(host.name, text)
            settings, sentence = self._context.active_config.settings, f"{host.name}: {text}"
            if late_turns and settings.away.announce and self._announcer.sends_to_chat:
                notice = sentence if missed.turns > len(late_turns) else None
                self._context.tasks.spawn(self._post_late_turns(host, notice, late_turns))
            elif missed.has_unsaid_turn and settings.away.announce:
                self._context.tasks.spawn(self._announcer.tell(sentence, missed.only_recording, host.name))
            elif missed.prompts and settings.speak_questions:
                self._context.desktop.speak(sentence)

    async def _post_late_turns(
        self, host: Host, notice: str | None, turns: Iterable[tuple[TurnReport, bool]]
    ) -> None:
        """Sends them to a user who is away, and so cannot read them in the dashboard. None is spoken."""
        if notice:
            await self._announcer.tell(notice, None, host.name)
        for turn, may_store in turns:
            await self._announcer.accept(turn, may_store)


def _is_muted(host: Host, event: Any) -> bool:
    pane = host.panes.get(event["pane"])
    return bool(event.get("muted") or (pane and pane["muted"]))
