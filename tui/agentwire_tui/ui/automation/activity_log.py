"""Lists the automatic keystrokes, interventions and finished turns, and shows the selected one in full."""

from typing import NamedTuple

from rich.cells import cell_len
from textual.content import Content

from agentwire_tui.ui.formatting import fit, fit_name, paragraphs, plain, time_of_day
from agentwire_tui.ui.live import empty
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.state.automation import ActivityEntry
from agentwire_tui.ui.theme import FAINT, MUTED
from agentwire_tui.ui.widgets.keyed_list import KeyedList

_WIDE = 64
_MARKS = {
    "typed": ("» typed", "$primary"),
    "paused": ("‖ not typed", "$warning"),
    "dry-run": ("◌ would type", "$accent"),
    "interrupted": ("■ interrupted", "bold $warning"),
    "corrected": ("■ corrected", "$warning"),
    "reminded": ("□ reminded", "$secondary"),
    "skipped": ("· let pass", MUTED),
    "withheld": ("‖ withheld", "$warning"),
    "failed": ("✗ failed", "bold $error"),
    "turn": ("✓ finished", "$success"),
}
_NOTHING = (
    "Nothing has happened by itself yet.",
    "Every key that a trigger or a stream rule types is listed here with its cause, as is each turn.",
)


class EntrySummary(NamedTuple):
    """An entry of the activity log, in the words that show."""

    mark: Content
    by: str
    summary: str
    facts: list[tuple[str, str]]


def summarize(entry: ActivityEntry) -> EntrySummary:
    if entry["type"] == "turn":
        facts = [("Asked", entry["prompt"]), ("Answer", entry["summary"]), ("Question", entry["question"])]
        return EntrySummary(Content.styled(*_MARKS["turn"]), entry["agent"] or "", entry["summary"], facts)
    mark = Content.styled(*_MARKS.get(entry["outcome"], (entry["outcome"], MUTED)))
    if entry["type"] == "keystroke":
        kind, _, name = entry["source"].partition(":")
        facts = [
            ("Key" if entry["is_key"] else "Text", entry["keys"]),
            (kind.title(), name),
            ("Cause", entry["cause"]),
        ]
        return EntrySummary(mark, name, f"[{entry['keys']}]" if entry["is_key"] else entry["keys"], facts)
    facts = [
        ("Outcome", entry["reason"]),
        ("Matched", entry["line"]),
        ("In", f"{entry['tool'] or entry['source']}, attempt {entry['attempt']}"),
        ("Rule", entry["path"] or f"{entry['rule']} (built in)"),
    ]
    return EntrySummary(mark, entry["rule"], entry["text"], facts)


def entry_details(entry: ActivityEntry, width: int) -> list[Content]:
    return [
        fit(Content.styled("" if index else label, MUTED), 9) + row
        for label, text in summarize(entry).facts
        if text
        for index, row in enumerate(paragraphs(text.strip(), width - 9))
    ]


class ActivityLog(KeyedList):
    """The list, newest first. The selection stays on the newest until it is moved."""

    def __init__(self, services: AppServices) -> None:
        super().__init__("activity")
        self._state, self._automation = services.state, services.automation
        self._drawn: object = None

    @property
    def selected(self) -> ActivityEntry | None:
        return self._automation.activity.get(self._selected_id)

    def redraw(self) -> None:
        activity = self._automation.activity
        was_on_newest, self._order = self._order[:1] == [self._selected_id], list(reversed(activity))
        if not activity:
            advice = _NOTHING if self._state.connected else empty.about_panes(self._state)
            self.show_message(empty.advice_rows(advice, self.row_width, self.size.height))
            self._drawn = None
            return
        if self._selected_id not in activity or (was_on_newest and self.cursor == 0):
            self._selected_id = self._order[0]
        self.cursor = self._order.index(self._selected_id)
        if (drawn := (self._order, self.row_width, self.cursor)) != self._drawn:
            self._drawn = drawn
            self.show_items(self._items([activity[each] for each in self._order]), self.cursor)
            self.show_new_order()

    def select(self, item_id: str) -> None:
        self.cursor = self._order.index(item_id)
        super().select(item_id)

    def _items(self, activity: list[ActivityEntry]) -> list[list[Content]]:
        width, now = self.row_width - 2, self._state.now()
        summaries = [summarize(entry) for entry in activity]
        names = [self._state.name_in(entry) for entry in activity]
        name_width = min(max(map(cell_len, names)), width // 4)
        by_width = min(max(cell_len(each.by) for each in summaries), width // 4)
        mark_width = max(each.mark.cell_length for each in summaries)
        items = []
        for entry, name, (mark, by, summary, _) in zip(activity, names, summaries, strict=True):
            when = Content.styled(time_of_day(entry["time"], now), FAINT)
            pane = fit_name(plain(name, "bold"), name_width, self._state.hosts.name_of(entry["pane"]))
            start = Content(" ").join([when, pane, fit(mark, mark_width)])
            who, what = plain(by, "$secondary"), plain(" ".join(summary[: 2 * width].split()))
            if width < _WIDE:
                items.append([fit(start, width), fit(Content.assemble("  ", who, " ", what), width)])
            else:
                items.append([fit(Content.assemble(start, "  ", fit(who, by_width), "  ", what), width)])
        return items
