"""Holds everything that the engine has told the dashboard."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

from agentwire_tui.protocol.events import Event, Overview, Pane, Preview, TriggerSummary, Warned
from agentwire_tui.protocol.turns import FeedEntry
from agentwire_tui.text.aliases import AliasExpander
from agentwire_tui.ui.state.draft import Target
from agentwire_tui.ui.state.feed import Feed, FeedRow
from agentwire_tui.ui.state.messages import MessageLog
from agentwire_tui.ui.state.output_rates import OutputRates
from agentwire_tui.ui.state.prompts import PromptQueue

ConnectionStatus = Literal["connecting", "connected", "lost", "stopped", "failed"]

MOST_WARNINGS = 200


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
        self.preview: Preview | None = None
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
            self.preview = event
        elif event["type"] == "overview":
            self.overview = event
        elif event["type"] == "warning":
            self._keep_warning(event)
        elif event["type"] == "warning_cleared":
            self.warnings.pop(event["message"], None)
            self.unread_warnings.discard(event["message"])
        elif event["type"] == "forgot":
            self.feed.forget(event["recordings"])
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
        self.preview = None

    def needs_user(self, pane: Pane) -> bool:
        return pane["state"] == "blocked" or self.prompts.of(pane["pane"]) is not None

    def is_worth_a_look(self, pane: Pane) -> bool:
        """Whether the pane needs the user, may do so, or has a turn that they have not seen."""
        return self.needs_user(pane) or pane.get("may_need_you", False) or pane["unseen"]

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
        if pane and (pane["session"] == row["session"] or self._first_seen[row["pane"]] <= row["time"]):
            return pane
        return None

    def awaits_user(self, entry: FeedEntry) -> bool:
        """Whether the entry is a turn that is still unseen, or a prompt that is still open."""
        pane = self.pane_of(entry) if self.feed.is_latest(entry) else None
        if pane and entry["kind"] == "prompt":
            opened = self.prompts.of(pane["pane"])
            return opened is not None and opened.prompt["id"] == entry["prompt_id"]
        return pane is not None and pane["unseen"]

    def target(self, pane: Pane) -> Target:
        server = self.overview["tmux_server"] if self.overview and pane["pane"].startswith("%") else None
        return Target(pane["pane"], self.mention_in(pane), server)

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
        server = event.get("recording", "").partition("/%")
        is_ours = not server[1] or (self.overview and server[0] == self.overview["tmux_server"])
        if pane and is_ours and (pane["label"] == event["label"] or pane["session"] == event.get("session")):
            return pane["name"]
        return str(event.get("name") or event["label"])

    def mention_in(self, event: Mapping[str, Any]) -> str:
        """Returns the name for a title or a sentence, where the label stands for a name that is its start."""
        name, label = self.name_in(event), str(event["label"])
        return label if label.startswith((f"{name}:", f"{name}.")) else name

    def panes_in_order(self) -> list[Pane]:
        """Returns the panes that wait for the user, then the rest as in tmux, so that rows keep still."""

        def place(pane: Pane) -> tuple[object, ...]:
            name = _sortable(pane["label"])
            if self.needs_user(pane) or pane.get("may_need_you"):
                return (0, not self.needs_user(pane), self.waiting_since(pane), name)
            return (1 if pane["agent"] else 2, pane["state"] == "dead", name)

        return sorted(self.panes.values(), key=place)

    def short_names(self) -> dict[str, str]:
        """Returns the name for each label."""
        return {pane["label"]: pane["name"] for pane in self.panes.values()}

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
