"""Lists the triggers of one room, or the global ones, and then the stream rules."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import PurePath
from typing import NamedTuple

from rich.cells import cell_len
from textual.content import Content

from agentwire_tui.protocol.editing import ListedTrigger
from agentwire_tui.protocol.rules import StreamRule
from agentwire_tui.text.durations import duration
from agentwire_tui.ui import key_tables
from agentwire_tui.ui.formatting import fit, plain, spread
from agentwire_tui.ui.live import empty
from agentwire_tui.ui.state.dashboard_state import DashboardState
from agentwire_tui.ui.theme import FAINT, MUTED
from agentwire_tui.ui.triggers.model import TriggersModel
from agentwire_tui.ui.widgets import trigger_words
from agentwire_tui.ui.widgets.keyed_list import KeyedList

WIDE = 70


class _ListItem(NamedTuple):
    """What the list shows of a trigger or a rule. It can be hashed, so that its rows can be cached."""

    mark: tuple[str, str]
    name: str
    cause: tuple[tuple[str, str], ...]  # the fields that say when it fires
    problem: str
    actions_text: str
    note: str = ""
    hits: str = ""
    last: str = ""  # how long ago it last fired


class _ColumnWidths(NamedTuple):
    width: int
    name: int
    actions_text: int
    hits: int
    one_row: bool


class TriggerList(KeyedList):
    """The list of triggers, with the stream rules below them."""

    def __init__(self, state: DashboardState, model: TriggersModel) -> None:
        super().__init__("triggers")
        self._state, self._model = state, model
        self._drawn: object = None

    @property
    def trigger(self) -> ListedTrigger | None:
        return self._model.triggers.get(self._selected_id) if self._state.connected else None

    @property
    def rule(self) -> StreamRule | None:
        return self.rules().get(self._selected_id) if self._state.connected else None

    def rules(self) -> dict[str, StreamRule]:
        """Returns the stream rules by their id in the list, which no trigger's name can equal."""
        return {f"\0{rule['path']}\0{rule['name']}": rule for rule in self._model.rules}

    def redraw(self) -> None:
        model, width, height = self._model, self.row_width - 2, self.size.height
        if not self._state.connected or not model.listing:
            self._order, self._drawn = [], None
            advice = ("Cannot list the triggers.", model.failure) if model.failure else ("", "")
            advice = advice if self._state.connected else empty.about_panes(self._state)
            self.show_message(empty.advice_rows(advice, self.row_width, height))
            return
        rules = self.rules()
        items = [*map(self._trigger_item, model.triggers.values()), *map(_rule_item, rules.values())]
        order_before, self._order = self._order, [*model.triggers, *rules]
        if not items:
            self.show_message([])
            return
        if self._selected_id not in self._order:
            self._selected_id = self._order[min(self.cursor, len(items) - 1)]
        drawn, self._drawn = self._drawn, (items, self._selected_id, self.size)
        if drawn == self._drawn:
            return
        columns = _ColumnWidths(
            width,
            name=min(_widest(f"{item.name} {item.note}".strip() for item in items), width // 3),
            actions_text=min(_widest(item.actions_text for item in items), width // 5),
            hits=_widest(item.hits for item in items),
            one_row=2 * len(items) > height and (width >= WIDE or height < 16),
        )
        item_rows = [_rows(item, columns) for item in items]
        roomy = not columns.one_row and 3 * len(item_rows) - 1 <= height
        self.show_items(item_rows, self._order.index(self._selected_id), gap=1 if roomy else 0)
        if self._order != order_before:
            self.show_cursor()

    def _trigger_item(self, trigger: ListedTrigger) -> _ListItem:
        fields, last = trigger["fields"], trigger["last_fired"]
        notes = ["muted"] if self._state.trigger_is_muted(trigger["name"]) else []
        if trigger["room"] and trigger["own"]:
            notes.append("own" if trigger["origin"] == "room" else "changed")
        return _ListItem(
            trigger_words.state_mark(trigger),
            trigger["name"],
            tuple(
                (key, str(fields[key]))
                for key in ("pattern", "event", "after", "if_command", "every")
                if fields.get(key)
            ),
            next((problem["message"] for problem in trigger["problems"] if problem["blocking"]), ""),
            " ".join(trigger_words.action_kinds(fields)),
            " ".join(notes),
            f"{trigger['hits']:,}×" if trigger["hits"] else "",
            duration(self._state.now() - last) if last else "",
        )


def advice_for_first_trigger() -> str:
    new, pack, line = (
        key_tables.key_name(name, key_tables.TRIGGERS + key_tables.DASHBOARD)
        for name in ("new", "starters", "from_line")
    )
    return (
        f"Press {new} for a new trigger, {pack} for the starter pack, or {line} on a pane in the Live view."
    )


def _rule_item(rule: StreamRule) -> _ListItem:
    file = PurePath(rule["path"]).name or "built in"
    return _ListItem(
        mark=trigger_words.rule_mark(rule),
        name=rule["name"],
        cause=(("pattern", "  ".join(rule["conditions"])),),
        problem=f"{file}: {rule['problem']}" if rule["state"] == "invalid" and rule["problem"] else "",
        actions_text="stream rule",
    )


def _widest(texts: Iterable[str]) -> int:
    return max(map(cell_len, texts))


@lru_cache(maxsize=2048)
def _rows(item: _ListItem, columns: _ColumnWidths) -> list[Content]:
    width, off = columns.width, item.mark == trigger_words.OFF
    name = plain(item.name, MUTED if off else "bold") + plain(f" {item.note}".rstrip(), f"italic {MUTED}")
    cause = plain(item.problem, "$error") if item.problem else trigger_words.cause_text(dict(item.cause))
    cause = Content.styled(cause.plain, FAINT) if off else cause
    actions_text = plain(item.actions_text, FAINT if off else "$secondary")
    fired = Content.assemble((item.hits.rjust(columns.hits), "$accent"), (item.last.rjust(4), FAINT))
    mark = Content.assemble(item.mark, " ")
    if not columns.one_row:
        name = fit(name, min(max(columns.name, name.cell_length), width - 2))
        return [
            spread(Content.assemble(mark, name, " ", actions_text), fired if item.hits else Content(), width),
            fit(cause.pad_left(2), width),
        ]
    start = Content.assemble(mark, fit(name, columns.name if width >= WIDE else width // 2), "  ")
    if width < WIDE:
        return [spread(start + (cause if item.problem else actions_text), fired, width)]
    return [
        spread(
            start + cause, Content.assemble(" ", fit(actions_text, columns.actions_text), " ", fired), width
        )
    ]
