"""The messages: each pane's queue in order, then those that have finished."""

from rich.cells import cell_len
from textual.content import Content

from agentwire_tui.protocol.events import Delivery
from agentwire_tui.ui.live import empty
from agentwire_tui.ui.queue.marks import STATUSES, status_mark
from agentwire_tui.ui.state.board import Board
from agentwire_tui.ui.state.messages import UNFINISHED
from agentwire_tui.ui.theme import FAINT, MUTED
from agentwire_tui.ui.widgets.rows import ChoiceView
from agentwire_tui.ui.wording import duration, fit, fit_name, plain, priority_name, spread

WIDE = 56


class MessageList(ChoiceView):
    def __init__(self, board: Board) -> None:
        super().__init__("messages")
        self._board = board
        self._order: list[str] = []
        self._selected_id = ""

    @property
    def selected(self) -> Delivery | None:
        return self._board.messages.get(self._selected_id) if self._board.connected else None

    def select(self, message_id: str) -> None:
        self._selected_id = message_id
        self.redraw()
        self.show_cursor()

    def select_index(self, index: int) -> None:
        if index < len(self._order):
            self.select(self._order[index])

    def move(self, movement: str) -> None:
        super().move(movement)
        self.select_index(self.cursor)

    def on_resize(self) -> None:
        self.redraw()
        self.show_cursor()

    def redraw(self) -> None:
        board = self._board
        messages = board.messages.in_order() if board.connected else []
        order_before, self._order = self._order, [message["id"] for message in messages]
        if not messages:
            self.show_message(empty.advice_rows(empty.about_queue(board), self.row_width, self.size.height))
            return
        if self._selected_id not in self._order:
            self._selected_id = self._order[min(self.cursor, len(messages) - 1)]
        self._show_messages(messages, self._order.index(self._selected_id))
        if self._order != order_before:
            self.show_cursor()

    def _show_messages(self, messages: list[Delivery], cursor: int) -> None:
        width, height = self.row_width - 2, self.size.height
        short_names = self._board.short_names()
        names = [short_names.get(message["label"], message["label"]) for message in messages]
        name_width = min(max(map(cell_len, names)), width // 4)
        status_width = max(status_mark(message).cell_length for message in messages)
        one_row = width >= WIDE and 2 * len(messages) > height
        items = []
        for message, name in zip(messages, names, strict=True):
            quiet = message["status"] in ("delivered", "cancelled")
            status = fit(status_mark(message), status_width)
            who = fit_name(plain(name, MUTED if quiet else "bold"), name_width)
            text = plain(" ".join(message["text"][: 4 * width].split()), MUTED if quiet else "")
            why = message["reason"].removeprefix(f"{message['label']} ").removeprefix("is ")
            reason = plain(why, f"italic {FAINT if quiet else _colour(message)}")
            items.append(_rows(status, who, text, reason, self._facts(message, one_row), width, one_row))
        roomy = not one_row and sum(map(len, items)) + len(items) - 1 <= height
        self.show_items(items, cursor, gap=int(roomy))

    def _facts(self, message: Delivery, age_only: bool) -> Content:
        age = Content.styled(duration(self._board.now() - message["created"]).rjust(3), FAINT)
        if age_only or message["status"] not in UNFINISHED:
            return age
        unusual = [priority_name(message["priority"])] * bool(message["priority"])
        unusual += [message["when"]] * (message["when"] != "idle")
        return Content(" ").join([*(Content.styled(word, "$accent") for word in unusual), age])


def _colour(message: Delivery) -> str:
    style = STATUSES[message["status"]][1].removeprefix("bold ")
    return MUTED if message["status"] == "queued" else f"{style} 85%"


def _rows(
    status: Content, who: Content, text: Content, reason: Content, facts: Content, width: int, one_row: bool
) -> list[Content]:
    start = Content.assemble(status, " ", who, "  ")
    if width < WIDE:
        return [spread(start, facts, width), *(fit(row.pad_left(2), width) for row in (text, reason) if row)]
    if one_row:
        room = width - start.cell_length - facts.cell_length - 1
        both = Content.assemble(fit(text, room * 2 // 5), "  ", reason) if reason else text
        return [spread(start + both, facts, width)]
    below = [fit(reason.pad_left(start.cell_length), width)] if reason else []
    return [spread(start + text, facts, width), *below]
