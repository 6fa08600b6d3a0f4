"""The list of automatic keystrokes, interventions and finished turns, and the selected one in full."""

from typing import NamedTuple

from rich.cells import cell_len
from textual.content import Content

from agentwire_tui.ui.automation.status import ActivityEntry
from agentwire_tui.ui.formatting import fit, fit_name, paragraphs, plain, time_of_day
from agentwire_tui.ui.live import empty
from agentwire_tui.ui.services import AppServices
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


class Told(NamedTuple):
    mark: Content
    by: str
    gist: str
    facts: list[tuple[str, str]]


def tell(deed: ActivityEntry) -> Told:
    if deed["type"] == "turn":
        facts = [("Asked", deed["prompt"]), ("Answer", deed["summary"]), ("Question", deed["question"])]
        return Told(Content.styled(*_MARKS["turn"]), deed["agent"] or "", deed["summary"], facts)
    mark = Content.styled(*_MARKS.get(deed["outcome"], (deed["outcome"], MUTED)))
    if deed["type"] == "keystroke":
        kind, _, name = deed["source"].partition(":")
        facts = [
            ("Key" if deed["is_key"] else "Text", deed["keys"]),
            (kind.title(), name),
            ("Cause", deed["cause"]),
        ]
        return Told(mark, name, f"[{deed['keys']}]" if deed["is_key"] else deed["keys"], facts)
    facts = [
        ("Outcome", deed["reason"]),
        ("Matched", deed["line"]),
        ("In", f"{deed['tool'] or deed['source']}, attempt {deed['attempt']}"),
        ("Rule", deed["path"] or f"{deed['rule']} (built in)"),
    ]
    return Told(mark, deed["rule"], deed["text"], facts)


def entry_details(deed: ActivityEntry, width: int) -> list[Content]:
    return [
        fit(Content.styled(label * (index == 0), MUTED), 9) + row
        for label, text in tell(deed).facts
        if text
        for index, row in enumerate(paragraphs(text.strip(), width - 9))
    ]


class ActivityLog(KeyedList):
    """Newest first. The selection stays on the newest until it is moved."""

    def __init__(self, services: AppServices) -> None:
        super().__init__("deeds")
        self._state, self._automation = services.state, services.automation
        self._drawn: object = None

    @property
    def selected(self) -> ActivityEntry | None:
        return self._automation.deeds.get(self._selected_id)

    def redraw(self) -> None:
        deeds = self._automation.deeds
        was_on_newest, self._order = self._order[:1] == [self._selected_id], list(reversed(deeds))
        if not deeds:
            advice = _NOTHING if self._state.connected else empty.about_panes(self._state)
            self.show_message(empty.advice_rows(advice, self.row_width, self.size.height))
            self._drawn = None
            return
        if self._selected_id not in deeds or (was_on_newest and self.cursor == 0):
            self._selected_id = self._order[0]
        self.cursor = self._order.index(self._selected_id)
        if (drawn := (self._order, self.row_width, self.cursor)) != self._drawn:
            self._drawn = drawn
            self.show_items(self._items([deeds[each] for each in self._order]), self.cursor)

    def select(self, item_id: str) -> None:
        self.cursor = self._order.index(item_id)
        super().select(item_id)

    def _items(self, deeds: list[ActivityEntry]) -> list[list[Content]]:
        width, now, short_names = self.row_width - 2, self._state.now(), self._state.short_names()
        told = [tell(deed) for deed in deeds]
        names = [short_names.get(deed["label"], deed["label"]) for deed in deeds]
        name_width = min(max(map(cell_len, names)), width // 4)
        by_width = min(max(cell_len(each.by) for each in told), width // 4)
        mark_width = max(each.mark.cell_length for each in told)
        items = []
        for deed, name, (mark, by, gist, _) in zip(deeds, names, told, strict=True):
            when = Content.styled(time_of_day(deed["time"], now), FAINT)
            start = Content(" ").join(
                [when, fit_name(plain(name, "bold"), name_width), fit(mark, mark_width)]
            )
            who, what = plain(by, "$secondary"), plain(" ".join(gist[: 2 * width].split()))
            if width < _WIDE:
                items.append([fit(start, width), fit(Content.assemble("  ", who, " ", what), width)])
            else:
                items.append([fit(Content.assemble(start, "  ", fit(who, by_width), "  ", what), width)])
        return items
