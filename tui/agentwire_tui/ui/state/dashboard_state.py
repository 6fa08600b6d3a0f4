"""Holds everything that the engine has told the dashboard."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

from agentwire_tui.protocol.events import Event, Overview, Pane, TriggerSummary, Warned
from agentwire_tui.protocol.host_names import split_host
from agentwire_tui.protocol.turns import FeedEntry
from agentwire_tui.text.aliases import AliasExpander
from agentwire_tui.ui.formatting import cut_name
from agentwire_tui.ui.state.draft import Target
from agentwire_tui.ui.state.feed import Feed, FeedRow
from agentwire_tui.ui.state.hosts import HostTable
from agentwire_tui.ui.state.messages import MessageLog
from agentwire_tui.ui.state.output_rates import OutputRates
from agentwire_tui.ui.state.prompts import OpenPrompt, PromptQueue
from agentwire_tui.ui.state.screens import Screens

ConnectionStatus = Literal["connecting", "connected", "lost", "stopped", "failed"]

MOST_WARNINGS = 200
_LONGEST_FAR_MENTION = 36  # so that a title or a toast that cuts its text never cuts off the host


@dataclass
class KeptWarning:
    """A warning, and how often it has come."""

    message: str
    time: float
    times: int


@dataclass(frozen=True)
class Badge:
    """A few words in the top bar, or on a pane's row."""

    text: str
    style: str = "bold $warning"
    short: str = ""  # for a narrow bar. A badge that has it is the last thing to give way.


class DashboardState:
    """The panes, feed, prompts, messages and warnings. `apply` updates it from each event."""

    def __init__(self, now: Callable[[], float]) -> None:
        self.now = now
        self.connection: ConnectionStatus = "connecting"
        self.failure = ""
        self.overview: Overview | None = None
        self.panes: dict[str, Pane] = {}
        self.hosts = HostTable(now)
        self.screens = Screens()
        self.prompts = PromptQueue()
        self.feed = Feed(self.name_in)
        self.messages = MessageLog()
        self.output_rates = OutputRates()
        self.warnings: dict[str, KeptWarning] = {}  # oldest first
        self.unread_warnings: set[str] = set()
        self.changes = 0  # events other than the feed's
        self.last_search = ""
        self.badges: dict[str, Badge] = {}
        self.pane_marks: dict[str, dict[str, Badge]] = {}  # by pane id, then by any name
        self._first_seen: dict[str, float] = {}

    @property
    def connected(self) -> bool:
        return self.connection == "connected"

    @property
    def triggers(self) -> list[TriggerSummary]:
        return self.overview["triggers"] if self.overview else []

    @property
    def expander(self) -> AliasExpander:
        overview = self.overview
        return AliasExpander(overview["aliases"], overview["variables"]) if overview else AliasExpander()

    def apply(self, event: Event) -> None:
        if event["type"] == "hit" or event["type"] == "feed_entry":
            self.feed.add(event)
            return
        self.changes += 1
        if event["type"] == "pane":
            self._update_pane(event)
        elif event["type"] == "delivery":
            self.messages.update(event)
        elif event["type"] == "activity":
            self.output_rates.add(event["time"], event["panes"])
        elif event["type"] == "preview":
            self.screens.take(event)
        elif event["type"] == "host":
            self.hosts.update(event)
        elif event["type"] == "overview":
            self.overview = event
        elif event["type"] == "warning":
            self._keep_warning(event)
        elif event["type"] == "warning_cleared":
            self.warnings.pop(event["message"], None)
            self.unread_warnings.discard(event["message"])
        elif event["type"] == "forgot":
            self.feed.forget(event["recordings"])
            self.screens.drop_kept()
        elif event["type"] == "ready":
            self.connection = "connected"
        else:
            self._update_prompts(event)

    def disconnect(self, connection: ConnectionStatus, failure: str = "") -> None:
        self.connection, self.failure = connection, failure
        self.panes.clear()
        self.pane_marks.clear()
        self._first_seen.clear()
        self.prompts.close_all()
        self.messages.unfinished.clear()
        self.hosts.clear()
        self.screens.clear()

    def is_stale(self, pane: Pane) -> bool:
        """Whether the pane's host is not up. Such a pane counts as neither asking, working nor done."""
        return self.hosts.is_down(pane["pane"])

    def current_panes(self) -> list[Pane]:
        return [pane for pane in self.panes.values() if not self.is_stale(pane)]

    def answerable_prompts(self) -> list[OpenPrompt]:
        """Returns the open prompts, longest wait first, without those of the hosts that are not up."""
        return [entry for entry in self.prompts.in_order() if not self.hosts.is_down(entry.pane)]

    def needs_user(self, pane: Pane) -> bool:
        asks = pane["state"] == "blocked" or self.prompts.of(pane["pane"]) is not None
        return asks and not self.is_stale(pane)

    def is_worth_a_look(self, pane: Pane) -> bool:
        """Whether the pane needs the user, may do so, or has a turn that they have not seen."""
        is_marked = pane.get("may_need_you", False) or pane["unseen"]
        return self.needs_user(pane) or (is_marked and not self.is_stale(pane))

    def waiting_since(self, pane: Pane) -> float:
        entry = self.prompts.of(pane["pane"])
        return entry.since if entry else pane["since"]

    def is_muted(self, pane_id: str) -> bool:
        return pane_id in self.panes and self.panes[pane_id]["muted"]

    def trigger_is_muted(self, name: str) -> bool:
        return any(trigger["muted"] for trigger in self.triggers if trigger["name"] == name)

    def pane_of(self, row: FeedRow) -> Pane | None:
        """Returns the row's pane if it is still there. A restarted tmux gives the same id to another pane."""
        pane = self.panes.get(row["pane"])
        if pane and row["type"] == "feed_entry":
            server = self.target(pane).server
            return pane if server is None or row["recording"] == f"{server}/{pane['pane']}" else None
        if pane and self.hosts.name_of(pane["pane"]) and row["recording"]:
            return pane if self._is_of_present_server(row) else None
        if pane and (pane["session"] == row["session"] or self._first_seen[row["pane"]] <= row["time"]):
            return pane
        return None

    def awaits_user(self, entry: FeedEntry) -> bool:
        """Whether the entry is a turn that is still unseen, or a prompt that is still open."""
        pane = self.pane_of(entry) if self.feed.is_latest(entry) else None
        if pane and self.is_stale(pane):
            return False
        if pane and entry["kind"] == "prompt":
            opened = self.prompts.of(pane["pane"])
            return opened is not None and opened.prompt["id"] == entry["prompt_id"]
        return pane is not None and pane["unseen"]

    def target(self, pane: Pane) -> Target:
        return Target(pane["pane"], self.mention_in(pane), self.server_of(pane["pane"]))

    def server_of(self, pane_id: str) -> str | None:
        """Returns the present run of the tmux server that has this id, or None for an agent outside tmux."""
        described = self.hosts.of(pane_id) if self.hosts.name_of(pane_id) else self.overview
        return described["tmux_server"] if described and pane_id.startswith("%") else None

    def pane_for(self, target: Target) -> Pane | None:
        """Returns the target's pane, or None once that has closed, even if another has its id now."""
        pane = self.panes.get(target.pane)
        return pane if pane and not target.gone and self.target(pane).server == target.server else None

    def name_of(self, target: Target) -> str:
        pane = self.pane_for(target)
        return pane["name"] if pane else target.label

    def name_in(self, event: Mapping[str, Any]) -> str:
        """Returns the name of an event's pane: the present one, or else the one that it had."""
        pane = self.panes.get(event["pane"])
        is_ours = self._is_of_present_server(event)
        if pane and is_ours and (pane["label"] == event["label"] or pane["session"] == event.get("session")):
            return pane["name"]
        return str(event.get("name") or event["label"])

    def mention_in(self, event: Mapping[str, Any]) -> str:
        """Returns the name for a title or a sentence, where the label stands for a name that is its start."""
        name, label = self.name_in(event), str(event["label"])
        host = self.hosts.name_of(event["pane"])
        own = split_host(name)[0] if host else name
        mention = label if label.startswith((f"{own}:", f"{own}.")) else name
        return cut_name(mention, _LONGEST_FAR_MENTION, host)

    def own_name(self, pane: Pane) -> str:
        """Returns the name that the pane has on its host, which is without `@host`."""
        return split_host(pane["name"])[0] if self.hosts.name_of(pane["pane"]) else pane["name"]

    def panes_in_order(self) -> list[Pane]:
        """Returns the panes that wait for the user, then the rest as in tmux, so that rows keep still.

        The near panes come first, and then each host's in the same way.
        """

        def place(pane: Pane) -> tuple[object, ...]:
            name, host = _sortable(pane["label"]), self.hosts.name_of(pane["pane"]).lower()
            asks = pane["state"] == "blocked" or self.prompts.of(pane["pane"]) is not None
            if asks or pane.get("may_need_you"):  # also while its host is down
                return (host, 0, not asks, self.waiting_since(pane), name)
            return (host, 1 if pane["agent"] else 2, pane["state"] == "dead", name)

        return sorted(self.panes.values(), key=place)

    def short_names(self) -> dict[str, str]:
        """Returns the name for each label."""
        return {pane["label"]: pane["name"] for pane in self.panes.values()}

    def _is_of_present_server(self, event: Mapping[str, Any]) -> bool:
        """Whether the event's recording, if it has one, is not from before a restart of its tmux."""
        server, in_tmux, _ = event.get("recording", "").partition("/%")
        return not in_tmux or server == self.server_of(event["pane"])

    def _update_pane(self, pane: Pane) -> None:
        if pane["state"] != "blocked":
            self.prompts.drop_tab_drafts(pane["pane"])
        if pane["state"] != "gone":
            self.panes[pane["pane"]] = pane
            self._first_seen.setdefault(pane["pane"], pane["time"])
            return
        self._first_seen.pop(pane["pane"], None)
        self.panes.pop(pane["pane"], None)
        self.pane_marks.pop(pane["pane"], None)
        self.output_rates.drop(pane["pane"])
        self.screens.drop(pane["pane"])
        if entry := self.prompts.of(pane["pane"]):
            self.prompts.close(entry.pane, entry.prompt["id"])

    def _update_prompts(self, event: Event) -> None:
        if event["type"] == "prompt":
            pane = self.panes.get(event["pane"])
            self.prompts.open(event, pane["since"] if pane and pane["state"] == "blocked" else event["time"])
        elif event["type"] == "prompt_changed":
            self.prompts.change(event["prompt"])
        elif event["type"] == "prompt_closed":
            self.prompts.close(event["pane"], event["id"])

    def _keep_warning(self, warning: Warned) -> None:
        message = warning["message"]
        earlier = self.warnings.pop(message, None)
        self.warnings[message] = KeptWarning(message, warning["time"], earlier.times + 1 if earlier else 1)
        self.unread_warnings.add(message)
        if len(self.warnings) > MOST_WARNINGS:
            self.unread_warnings.discard(self.warnings.pop(next(iter(self.warnings))).message)


@lru_cache(maxsize=4096)
def _sortable(label: str) -> str:
    """Pads the numbers, so that window 10 comes after window 9."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(8), label.lower())
