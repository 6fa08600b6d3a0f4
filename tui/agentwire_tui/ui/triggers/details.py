"""Shows the selected trigger or stream rule in full."""

from collections.abc import Sequence
from itertools import islice

from textual.content import Content

from agentwire_tui.base.plurals import counted
from agentwire_tui.protocol.editing import ListedTrigger
from agentwire_tui.protocol.events import Hit
from agentwire_tui.protocol.rules import StreamRule
from agentwire_tui.text.durations import duration
from agentwire_tui.ui.formatting import (
    fit,
    folded,
    paragraphs,
    plain,
    short_folder,
    time_of_day,
    wrapped,
)
from agentwire_tui.ui.lab.draft import TriggerDraft
from agentwire_tui.ui.lab.form import problem_line
from agentwire_tui.ui.live.feed_list import hit_excerpt
from agentwire_tui.ui.state.dashboard_state import DashboardState
from agentwire_tui.ui.theme import FAINT, MUTED
from agentwire_tui.ui.widgets import trigger_words
from agentwire_tui.ui.widgets.highlight import group_names, highlighted, highlighted_template
from agentwire_tui.ui.widgets.rows import RowView

LABEL_WIDTH = 11
RECENT_HITS, HITS_LOOKED_AT = 8, 2_000


class TriggerDetails(RowView):
    """The selected trigger or rule in full."""

    DEFAULT_CSS = "TriggerDetails { padding-left: 1; }"

    def __init__(self, state: DashboardState) -> None:
        super().__init__("details")
        self._state = state
        self._shown_name = ""
        self._cached_for: object = None
        self._cached_rows: list[Content] = []

    def show_trigger(self, trigger: ListedTrigger, advice: str) -> None:
        width = self.row_width - 1
        place = f"{short_folder(trigger['file'], width - 10)}:{trigger['line']}"
        inherited = "built in" if trigger["origin"] == "builtin" else "from the global triggers"
        self._title(trigger["name"], "", place if trigger["line"] else inherited)
        key = (
            trigger["name"],
            trigger["room"],
            trigger["fields"],
            trigger["problems"],
            trigger["locked"],
            width,
        )
        if key != self._cached_for:
            self._cached_for, self._cached_rows = key, _settings_rows(trigger, width)
        rows = self._cached_rows + self._hits(trigger, width)
        if advice:
            rows += [Content(), *paragraphs(advice, width, FAINT)]
        self.show(rows)

    def show_rule(self, rule: StreamRule) -> None:
        width, panes = self.row_width - 1, self._state.panes
        self._title(rule["name"], " stream rule", "")
        watched = ", ".join(panes[pane]["name"] if pane in panes else pane for pane in rule["panes"])
        rows = [row for condition in rule["conditions"] for row in folded(highlighted(condition), width)]
        if rows:
            rows.append(Content())
        details = trigger_words.rule_details(rule)
        if watched:
            details.insert(0, ("Agents", watched))
        for label, text in details:
            style = "$error" if label == "Problem" else ""
            rows += _labelled(label, paragraphs(text, width - LABEL_WIDTH, style))
        self.show(rows)

    def _title(self, name: str, kind: str, place: str) -> None:
        if name != self._shown_name:
            self._shown_name = name
            self.scroll_to_row(0)
        self.set_titles(plain(name) + plain(kind, f"not bold {MUTED}"), plain(place, FAINT))

    def _hits(self, trigger: ListedTrigger, width: int) -> list[Content]:
        now, last = self._state.now(), trigger["last_fired"]
        summary = (
            f"{counted(trigger['hits'], 'hit')}, the last {duration(now - last)} ago"
            if last
            else "No hits yet"
        )
        heading = Content.assemble(
            (f"{summary} ", MUTED), ("─" * (width - len(summary) - 1), "$foreground 18%")
        )
        latest = islice(reversed(self._state.feed.listed.hits), HITS_LOOKED_AT)
        own = (
            hit
            for hit in latest
            if hit["trigger"] == trigger["name"] and trigger["room"] in (None, hit["session"])
        )
        rows = (_hit_row(hit, self._state.name_in(hit), now, width) for hit in islice(own, RECENT_HITS))
        return [Content(), heading, *rows]


def _hit_row(hit: Hit, name: str, now: float, width: int) -> Content:
    start = Content.assemble(
        (f"{time_of_day(hit['time'], now)} " if width > 44 else "", FAINT),
        fit(plain(name, "bold"), 7),
        " ",
    )
    return start + hit_excerpt(hit, width - start.cell_length)


def _settings_rows(trigger: ListedTrigger, width: int) -> list[Content]:
    """Returns the rows for a trigger's cause, its problems, and each key that it sets."""
    draft = TriggerDraft.of(trigger)
    notes = [problem_line(problem) for problem in trigger["problems"]]
    if trigger["running"] and trigger_words.state_mark(trigger) == trigger_words.BROKEN:
        notes.append(Content.styled("Its last working version still runs.", MUTED))
    if trigger["locked"]:
        notes.append(plain(f"Read only: {trigger['locked']}", "$warning"))
    rows = [
        *folded(trigger_words.cause_text(trigger["fields"], 10_000), width),
        *(r for n in notes for r in wrapped(n, width)),
    ]
    rows.append(Content())
    names = group_names(draft.pattern.text)
    for row in draft.rows():
        entry = row.entry
        if not entry or entry.key.name in ("name", "when", "after", "every"):
            continue
        if entry.key.name == "action":
            rows += _labelled("Action", [plain(entry.choice, "bold $secondary")])
        elif row.text:
            text = entry.label_of(row.text)[:2_000]
            if entry.key.name == "headers":  # their values are often secrets
                text = row.text.partition(":")[0] + ": …"
            label = f" {entry.key.label}" if row.step else entry.key.label
            value = highlighted_template(text, names) if entry.key.template else plain(text)
            rows += _labelled("" if row.item else label, wrapped(value, width - LABEL_WIDTH))
    if trigger["overridden_in"]:
        rows += _labelled(
            "Differs", paragraphs("in " + ", ".join(trigger["overridden_in"]), width - LABEL_WIDTH)
        )
    return rows


def _labelled(label: str, rows: Sequence[Content]) -> list[Content]:
    return [fit(plain("" if index else label, MUTED), LABEL_WIDTH) + row for index, row in enumerate(rows)]
