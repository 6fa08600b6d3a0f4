"""Follows each host's panes, prompts and queue, and emits their changes as this engine's own events."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field

from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.protocol.editing import WarningCleared
from agentwire_tui.protocol.events import (
    Activity,
    Delivery,
    Event,
    Overview,
    Pane,
    Prompt,
    PromptChanged,
    PromptClosed,
    Ready,
    Warned,
)

_UNFINISHED = ("queued", "held", "injecting")


@dataclass
class _Present:
    """What a host has described on a new link, up to its `ready`."""

    tmux_server: str | None = None
    panes: dict[str, Pane] = field(default_factory=dict)
    prompts: dict[str, Prompt] = field(default_factory=dict)
    deliveries: list[Delivery] = field(default_factory=list)


class FarPanes(Feature):
    """After a link was down, it emits only what has changed, so no prompt is announced twice."""

    def __init__(self, context: EngineContext, hosts: Hosts) -> None:
        super().__init__(context)
        self._hosts, self._emit = hosts, context.events.emit
        self._present: dict[Host, _Present] = {}
        hosts.preparations.append(self._expect_present)
        hosts.unlinked.subscribe(self._on_unlinked)
        hosts.removed.subscribe(self._drop_panes)
        hosts.accept(Overview, self._on_overview)
        hosts.accept(Ready, self._on_ready)
        hosts.accept(Pane, self._on_pane)
        hosts.accept(Prompt, self._on_prompt)
        hosts.accept(PromptChanged, self._on_prompt_changed)
        hosts.accept(PromptClosed, self._on_prompt_closed)
        hosts.accept(Delivery, self._on_delivery)
        hosts.accept(Activity, lambda host, event: self._emit(event))
        hosts.accept(Warned, self._on_warning)
        hosts.accept(WarningCleared, lambda host, event: None)

    def initial_events(self) -> Iterable[Event]:
        for host in self._hosts:
            yield from host.panes.values()
            yield from host.prompts.values()
            yield from host.deliveries.values()

    async def _expect_present(self, host: Host) -> None:
        self._present[host] = _Present()

    def _on_unlinked(self, host: Host) -> None:
        self._present.pop(host, None)

    def _on_overview(self, host: Host, overview: Overview) -> None:
        if present := self._present.get(host):
            present.tmux_server = overview["tmux_server"]
        elif host.tmux_server != overview["tmux_server"]:
            host.tmux_server = overview["tmux_server"]
            self._emit(host.event())

    def _on_ready(self, host: Host, ready: Ready) -> None:
        if (present := self._present.pop(host, None)) is None:
            return
        is_same_server = present.tmux_server == host.tmux_server
        self._drop_panes(host, keep=present.panes if is_same_server else ())
        for id, prompt in list(host.prompts.items()):
            if id not in present.prompts or present.prompts[id]["id"] != prompt["id"]:
                self._close_prompt(host, id)
        host.tmux_server = present.tmux_server
        host.set_state("up")
        for pane in present.panes.values():
            self._on_pane(host, pane)
        for id, prompt in present.prompts.items():
            if id in host.prompts:
                self._on_prompt_changed(
                    host, {"type": "prompt_changed", "time": time.time(), "prompt": prompt}
                )
            else:
                self._on_prompt(host, prompt)
        for delivery in present.deliveries:
            self._on_delivery(host, delivery)
        self._hosts.came_up.publish(host)

    def _on_pane(self, host: Host, pane: Pane) -> None:
        id, pane["host"] = pane["pane"], host.name
        if present := self._present.get(host):
            present.panes[id] = pane
        elif pane["state"] == "gone":
            self._close_prompt(host, id)
            if host.panes.pop(id, None):
                self._emit(pane)
        elif host.panes.get(id) != pane:
            host.panes[id] = pane
            self._emit(pane)

    def _on_prompt(self, host: Host, prompt: Prompt) -> None:
        if present := self._present.get(host):
            present.prompts[prompt["pane"]] = prompt
        elif prompt["pane"] in host.panes:
            self._close_prompt(host, prompt["pane"])
            host.prompts[prompt["pane"]] = prompt
            self._emit(prompt)

    def _on_prompt_changed(self, host: Host, changed: PromptChanged) -> None:
        prompt = changed["prompt"]
        known = host.prompts.get(prompt["pane"])
        if known and known["id"] == prompt["id"] and known != prompt:
            host.prompts[prompt["pane"]] = prompt
            self._emit(changed)

    def _on_prompt_closed(self, host: Host, closed: PromptClosed) -> None:
        self._close_prompt(host, closed["pane"])

    def _on_delivery(self, host: Host, delivery: Delivery) -> None:
        if present := self._present.get(host):
            present.deliveries.append(delivery)
        elif host.deliveries.get(delivery["id"]) != delivery:
            host.deliveries[delivery["id"]] = delivery
            if delivery["status"] not in _UNFINISHED:
                del host.deliveries[delivery["id"]]
            self._emit(delivery)

    def _on_warning(self, host: Host, warning: Warned) -> None:
        self.context.events.warn(f"{host.name}: {warning['message']}", warning["pane"], warning["trigger"])

    def _close_prompt(self, host: Host, pane: str) -> None:
        if prompt := host.prompts.pop(pane, None):
            self._emit(PromptClosed(type="prompt_closed", time=time.time(), id=prompt["id"], pane=pane))

    def _drop_panes(self, host: Host, keep: Iterable[str] = ()) -> None:
        for id in host.panes.keys() - set(keep):
            self._close_prompt(host, id)
            self._emit({**host.panes.pop(id), "time": time.time(), "state": "gone", "unseen": False})
