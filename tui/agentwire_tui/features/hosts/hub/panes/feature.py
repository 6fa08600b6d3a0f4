"""Follows each host's panes and prompts, and emits their changes as this engine's own events."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial

from agentwire_tui.base.topic import Topic
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.features.hosts.hub.link.incoming import BadMessage
from agentwire_tui.features.hosts.hub.panes.quota import Quota
from agentwire_tui.protocol.events import (
    SERIALS_PER_RUN,
    Activity,
    Event,
    Overview,
    Pane,
    Prompt,
    PromptChanged,
    PromptClosed,
    Ready,
)

_LONGEST_SERVER_NAME = 200


@dataclass
class _Snapshot:
    """What a host has described on a new link, up to its `ready`."""

    tmux_server: str | None = None
    panes: dict[str, Pane] = field(default_factory=dict)
    prompts: dict[str, Prompt] = field(default_factory=dict)


class FarPanes(Feature):
    """After a link was down, it emits only what has changed, so no prompt is announced twice."""

    def __init__(self, context: EngineContext, hosts: Hosts) -> None:
        super().__init__(context)
        self._hosts, self._emit = hosts, context.events.emit
        # A host's pane has come or gone, or has another name.
        self.listed_changed: Topic[[Host]] = Topic(context.faults.handler_for("following a host"))
        self._snapshots: dict[Host, _Snapshot] = {}
        self._quotas: dict[Host, Quota] = {}  # for as long as a link lasts
        hosts.preparations.append(self._expect_snapshot)
        hosts.unlinked.subscribe(self._on_unlinked)
        hosts.removed.subscribe(self._on_removed)
        hosts.accept(Overview, self._on_overview)
        hosts.accept(Ready, self._on_ready)
        hosts.accept(Pane, self._on_pane)
        hosts.accept(Prompt, self._on_prompt)
        hosts.accept(PromptChanged, self._on_prompt_changed)
        hosts.accept(PromptClosed, self._on_prompt_closed)
        hosts.accept(Activity, self._on_activity)

    def initial_events(self) -> Iterable[Event]:
        for host in self._hosts:
            yield from host.panes.values()
            yield from host.prompts.values()

    def restore(self, host: Host, panes: Iterable[Pane]) -> None:
        """Lists the panes that an earlier run has known, for a host that has not been up in this one."""
        self._emit(host.event())
        for pane in panes:
            host.panes[pane["pane"]] = pane
            self._emit(pane)

    async def _expect_snapshot(self, host: Host) -> None:
        self._snapshots[host], self._quotas[host] = _Snapshot(), Quota()
        if not host.clock.ours_was_set.has_subscribers:
            host.clock.ours_was_set.subscribe(partial(self._move_times, host))

    def _on_unlinked(self, host: Host) -> None:
        self._snapshots.pop(host, None)
        self._quotas.pop(host, None)

    def _on_removed(self, host: Host) -> None:
        self._drop_panes(host, list(host.panes))

    def _snapshot_of(self, host: Host) -> _Snapshot | None:
        """Returns what the host is describing, or None if it is up. Raises `BadMessage` if it is neither."""
        if host not in self._snapshots:
            _require_up(host)
        return self._snapshots.get(host)

    def _on_overview(self, host: Host, overview: Overview) -> None:
        if len(overview["tmux_server"] or "") > _LONGEST_SERVER_NAME:
            raise BadMessage("`tmux_server` is too long")
        if snapshot := self._snapshot_of(host):
            snapshot.tmux_server = overview["tmux_server"]
        elif host.tmux_server != overview["tmux_server"]:
            # The new server's panes come after this, with the same ids. Wrapped agents outside tmux stay.
            self._drop_panes(host, [id for id in host.panes if id.startswith("%")])
            host.tmux_server = overview["tmux_server"]
            self._emit(host.event())
            self.listed_changed.publish(host)

    def _on_ready(self, host: Host, ready: Ready) -> None:
        if (snapshot := self._snapshots.pop(host, None)) is None:
            raise BadMessage("nothing has been described")
        is_same_server = snapshot.tmux_server == host.tmux_server
        gone = [id for id, pane in host.panes.items() if not _is_same_pane(pane, snapshot.panes.get(id))]
        self._drop_panes(host, gone if is_same_server else list(host.panes))
        for id, prompt in list(host.prompts.items()):
            if not _is_same_prompt(prompt, snapshot.prompts.get(id)):
                self._close_prompt(host, id)
        host.tmux_server = snapshot.tmux_server
        self._quotas[host] = Quota()
        host.set_state("up")
        for pane in snapshot.panes.values():
            self._on_pane(host, pane)
        for prompt in snapshot.prompts.values():
            self._on_prompt(host, prompt)
        self._hosts.came_up.publish(host)

    def _on_pane(self, host: Host, pane: Pane) -> None:
        id, pane["host"], snapshot = pane["pane"], host.name, self._snapshot_of(host)
        known = host.panes.get(id)
        if pane["state"] == "gone":
            _require_up(host)
            self._drop_panes(host, [id] if known else [], last_event=pane)
            return
        if known and not snapshot and not _is_same_pane(known, pane):
            self._drop_panes(host, [id])
        self._quotas[host].admit(id, pane)
        if snapshot:
            snapshot.panes[id] = pane
        elif known is None or {**known, "time": pane["time"]} != pane:
            host.panes[id] = pane
            self._emit(pane)
            if known is None or (known["name"], known["agent"]) != (pane["name"], pane["agent"]):
                self.listed_changed.publish(host)

    def _on_prompt(self, host: Host, prompt: Prompt) -> None:
        id, snapshot = prompt["pane"], self._snapshot_of(host)
        if id not in (snapshot or host).panes:
            raise BadMessage("`pane` is none of its panes")
        if not snapshot and _is_same_prompt(prompt, host.prompts.get(id)):
            self._on_prompt_changed(
                host, PromptChanged(type="prompt_changed", time=time.time(), prompt=prompt)
            )
            return
        if not snapshot:
            self._close_prompt(host, id)
        self._quotas[host].admit(id, prompt)
        (snapshot or host).prompts[id] = prompt
        if not snapshot:
            self._emit(prompt)

    def _on_prompt_changed(self, host: Host, changed: PromptChanged) -> None:
        _require_up(host)
        prompt = changed["prompt"]
        known = host.prompts.get(prompt["pane"])
        if known and _is_same_prompt(known, prompt):
            self._quotas[host].admit(prompt["pane"], prompt)
            if known != prompt:
                host.prompts[prompt["pane"]] = prompt
                self._emit(changed)

    def _on_prompt_closed(self, host: Host, closed: PromptClosed) -> None:
        _require_up(host)
        self._close_prompt(host, closed["pane"])

    def _on_activity(self, host: Host, activity: Activity) -> None:
        _require_up(host)
        if printed := {id: size for id, size in activity["panes"].items() if id in host.panes}:
            self._emit({**activity, "panes": printed})

    def _move_times(self, host: Host, seconds: float) -> None:
        """Keeps the waiting times right after this machine's clock has been set."""
        for id, pane in host.panes.items():
            host.panes[id] = {**pane, "time": time.time(), "since": pane["since"] + seconds}
            self._emit(host.panes[id])
        for id, prompt in host.prompts.items():
            host.prompts[id] = {**prompt, "time": prompt["time"] + seconds}
            self._emit(PromptChanged(type="prompt_changed", time=time.time(), prompt=host.prompts[id]))

    def _close_prompt(self, host: Host, pane: str) -> None:
        if prompt := host.prompts.pop(pane, None):
            self._release(host, "prompt", pane)
            self._emit(PromptClosed(type="prompt_closed", time=time.time(), id=prompt["id"], pane=pane))

    def _drop_panes(self, host: Host, ids: list[str], last_event: Pane | None = None) -> None:
        for id in ids:
            self._close_prompt(host, id)
            self._release(host, "pane", id)
            pane = host.panes.pop(id)
            self._emit(last_event or {**pane, "time": time.time(), "state": "gone", "unseen": False})
            self.listed_changed.publish(host)

    def _release(self, host: Host, kind: str, id: str) -> None:
        if quota := self._quotas.get(host):
            quota.release(kind, id)


def _require_up(host: Host) -> None:
    if not host.is_up:
        raise BadMessage("it is out of turn, before `ready`")


def _is_same_pane(pane: Pane, other: Pane | None) -> bool:
    """Whether two events with one id are of one pane. A recording is named after its run of tmux."""
    return other is not None and pane.get("recording") == other.get("recording")


def _is_same_prompt(prompt: Prompt, other: Prompt | None) -> bool:
    """Whether both are one opening of a prompt. An equal prompt that follows has the same `id`.

    An engine that has restarted finds the prompt again, and gives it a serial from another block.
    """
    if other is None or prompt["id"] != other["id"]:
        return False
    ours, theirs = prompt.get("serial", 0), other.get("serial", 0)
    return ours == theirs or ours // SERIALS_PER_RUN != theirs // SERIALS_PER_RUN
