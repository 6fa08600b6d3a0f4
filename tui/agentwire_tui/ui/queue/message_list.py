"""Lists the messages: each pane's queue in order, then those that have finished."""

from functools import lru_cache
from typing import NamedTuple

from rich.cells import cell_len
from textual.content import Content

from agentwire_tui.protocol.events import Delivery
from agentwire_tui.protocol.host_names import split_host
from agentwire_tui.text.durations import duration
from agentwire_tui.ui.formatting import fit, fit_name, plain, priority_name, spread
from agentwire_tui.ui.live import empty
from agentwire_tui.ui.state.dashboard_state import DashboardState
from agentwire_tui.ui.state.messages import UNFINISHED
from agentwire_tui.ui.theme import FAINT, MUTED
from agentwire_tui.ui.widgets.keyed_list import KeyedList
from agentwire_tui.ui.widgets.message_marks import STATUSES, status_mark

WIDE = 56


class MessageSummary(NamedTuple):
    """The parts of one message's row."""

    status: str
    name: str
    host: str
    text: str
    reason: str
    settings: str  # those that are not the usual ones
    age: str


class MessageColumns(NamedTuple):
    """The widths of the list's columns."""

    width: int
    status: int
    name: int
    one_row: bool


class MessageList(KeyedList):
    """The list in the Queue view."""

    def __init__(self, state: DashboardState) -> None:
        super().__init__("messages")
        self._state = state

    @property
    def selected(self) -> Delivery | None:
        return self._state.messages.get(self._selected_id) if self._state.connected else None

    def redraw(self) -> None:
        state = self._state
        messages = state.messages.in_order() if state.connected else []
        order_before, self._order = self._order, [message["id"] for message in messages]
        if not messages:
            self.show_message(empty.advice_rows(empty.about_queue(state), self.row_width, self.size.height))
            return
        if self._selected_id not in self._order:
            self._selected_id = self._order[min(self.cursor, len(messages) - 1)]
        self._show_messages(messages, self._order.index(self._selected_id))
        if self._order != order_before:
            self.show_new_order()

    def _show_messages(self, messages: list[Delivery], cursor: int) -> None:
        width, height, now = self.row_width - 2, self.size.height, self._state.now()
        entries = [_entry(m, self._state.name_in(m), now, width) for m in messages]
        columns = MessageColumns(
            width,
            status=2 + max(len(entry.status) for entry in entries),
            name=min(max(cell_len(entry.name) for entry in entries), width // 4),
            one_row=width >= WIDE and 2 * len(messages) > height,
        )
        items = [_rows(entry, columns) for entry in entries]
        roomy = not columns.one_row and sum(map(len, items)) + len(items) - 1 <= height
        self.show_items(items, cursor, gap=1 if roomy else 0)


def _entry(message: Delivery, name: str, now: float, width: int) -> MessageSummary:
    unusual = [priority_name(message["priority"])] if message["priority"] else []
    unusual += [message["when"]] if message["when"] != "idle" else []
    return MessageSummary(
        message["status"],
        name,
        split_host(message["pane"])[1] or "",
        message["text"][: 4 * width],
        message["reason"].replace(message["label"], name),
        " ".join(unusual) if message["status"] in UNFINISHED else "",
        duration(now - message["created"]),
    )


@lru_cache(maxsize=4096)
def _rows(entry: MessageSummary, columns: MessageColumns) -> list[Content]:
    width, quiet = columns.width, entry.status in ("delivered", "cancelled")
    who = fit_name(plain(entry.name, MUTED if quiet else "bold"), columns.name, entry.host)
    start = Content.assemble(fit(status_mark(entry.status), columns.status), " ", who, "  ")
    text = plain(" ".join(entry.text.split()), MUTED if quiet else "")
    colour = MUTED if entry.status == "queued" else STATUSES[entry.status][1].removeprefix("bold ")
    reason = plain(entry.reason, f"italic {FAINT if quiet else colour}")
    age = Content.styled(entry.age.rjust(3), FAINT)
    facts = Content.assemble((f"{entry.settings} ", "$accent"), age) if entry.settings else age
    if width < WIDE:
        return [spread(start, facts, width), *(fit(row.pad_left(2), width) for row in (text, reason) if row)]
    if columns.one_row:
        room = width - start.cell_length - age.cell_length - 1
        both = Content.assemble(fit(text, room * 2 // 5), "  ", reason) if reason else text
        return [spread(start + both, facts, width)]
    below = [fit(reason.pad_left(start.cell_length), width)] if reason else []
    return [spread(start + text, facts, width), *below]
