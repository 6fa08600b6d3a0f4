"""Draws the inside of the popup: tabs, the question with its detail, the options and a text field."""

from textual import events
from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.content import Content
from textual.message import Message

from agentwire_tui.base.plurals import counted
from agentwire_tui.protocol.events import AS_DRAWN, Prompt
from agentwire_tui.ui.formatting import paragraphs
from agentwire_tui.ui.popup.detail import command_rows, detail_rows
from agentwire_tui.ui.popup.options import choice_rows, choices, tab_labels
from agentwire_tui.ui.state.prompts import OpenPrompt
from agentwire_tui.ui.theme import MUTED
from agentwire_tui.ui.widgets.rows import ChoiceView, Rows, RowView
from agentwire_tui.ui.widgets.text_field import TextField

SIDE_BY_SIDE = 70
_ECHOES = "This program would show the password as it is typed, so answer it in its pane."


class TabRow(RowView):
    """The tabs of a prompt that holds several questions."""

    class Clicked(Message):
        def __init__(self, index: int) -> None:
            super().__init__()
            self.index = index

    def __init__(self) -> None:
        super().__init__("tabs")
        self._labels: list[Content] = []

    def show_tabs(self, prompt: Prompt, width: int) -> None:
        self.display = bool(prompt["tabs"])
        self._labels = tab_labels(prompt["tabs"], width - 2)
        self.show([Content().join(self._labels).pad_left(1)])

    def on_click(self, event: events.Click) -> None:
        left = 1
        for index, label in enumerate(self._labels):
            if left <= event.x < left + label.cell_length:
                self.post_message(self.Clicked(index))
            left += label.cell_length


class PromptForm(Vertical):
    """The popup's widgets, laid out for the space there is."""

    DEFAULT_CSS = """
    PromptForm {
        height: auto;
        #tabs { height: 1; margin-bottom: 1; }
        #columns { height: auto; }
        #options { margin-top: 1; }
        TextField { margin: 1 1 0 1; }
        &.-tight #tabs, &.-tight #options { margin: 0; }
        &.-tight TextField { margin: 0 1; }
        &.-beside #columns { layout: horizontal; }
        &.-inert #options { opacity: 50%; }
    }
    """

    def __init__(self) -> None:
        super().__init__()
        self.tabs = TabRow()
        self.body = RowView("body")
        self.options = ChoiceView("options")
        self.field = TextField("Your answer")
        self.field.display = False
        self._heights = (0, 0)
        self._at_end: object = None  # the prompt and the size for which the body was scrolled to its end

    def compose(self) -> ComposeResult:
        yield self.tabs
        yield Container(self.body, self.options, id="columns")
        yield self.field

    def draw(self, entry: OpenPrompt, width: int, height: int, tight: bool) -> None:
        prompt = entry.prompt
        has_options = self.options.display = bool(choices(prompt))
        beside = tight and width >= SIDE_BY_SIDE and has_options
        self.set_class(tight, "-tight")
        self.set_class(beside, "-beside")
        self.tabs.show_tabs(prompt, width)
        gap = 0 if tight else 1
        one_row_parts = [part for part in (self.tabs, self.field) if part.display]
        height = max(2, height - gap * has_options - (1 + gap) * len(one_row_parts))
        body_width = (width // 2 if prompt["detail"] else width * 2 // 5) if beside else width
        options_width = width - body_width if beside else width
        body = (_program_rows if entry.is_from_program else _body_rows)(prompt, body_width - 2, gap)
        for compact in (entry.is_from_program, True):
            items = [choice_rows(c, prompt, entry.draft, options_width - 3, compact) for c in choices(prompt)]
            wanted = sum(map(len, items))
            if wanted + (0 if beside else len(body)) <= height:
                break
        if beside:
            body_height = options_height = min(height, max(len(body), wanted))
        else:
            options_height = min(wanted, max(height - len(body), height // 2))
            body_height = min(len(body), height - options_height)
        self.body.styles.width, self.body.styles.height = body_width, body_height
        self.options.styles.width, self.options.styles.height = options_width, options_height
        self.body.show(body)
        self.options.show_items(items, entry.draft.cursor)
        if self._heights != (body_height, options_height):
            self._heights = (body_height, options_height)
            self.call_after_refresh(self.options.show_cursor)
        if entry.is_from_program and self._at_end != (entry, body_width, body_height):
            self._at_end = (entry, body_width, body_height)
            self.call_after_refresh(self.body.scroll_to_row, len(body))

    @property
    def body_scrolls(self) -> bool:
        return len(self.body.rows) > self._heights[0]

    def out_of_view(self, prompt: Prompt) -> str:
        """Says what scrolling would show, so that nothing is cut silently."""
        above = self.body.scroll_offset.y
        below = len(self.body.rows) - above - self._heights[0]
        notes = []
        if below > 0 or above:
            notes.append(
                f"↓ {counted(below, 'more line')}" if below > 0 else f"↑ {counted(above, 'line')} above"
            )
        if hidden := self.options.items_out_of_view(len(prompt["options"]), self._heights[1]):
            notes.append(counted(hidden, "more option"))
        return " · ".join(notes)


def _program_rows(prompt: Prompt, width: int, gap: int) -> Rows:
    """Returns an ordinary program's output and then its question, in the order of its pane."""
    rows, detail = [], prompt["detail"]
    if detail.strip():
        is_diff = any(line.startswith("@@ ") for line in detail.split("\n"))
        rows += [*detail_rows("permission" if is_diff else "text", "", detail, width), *[Content()] * gap]
    rows += paragraphs(prompt["question"], width, "bold")
    if prompt.get("echoes"):
        rows += [Content()] * gap + paragraphs(f"▲ {_ECHOES}", width, "$warning")
    return [row.pad_left(1) for row in rows]


def _body_rows(prompt: Prompt, width: int, gap: int) -> Rows:
    rows = paragraphs(prompt["question"], width, "bold") if prompt["question"] else []
    if "command_as_drawn" in prompt:
        rows += [Content()] * (gap if rows else 0)
        rows += command_rows(prompt["command_as_drawn"], width)
        if prompt["command"] is None:
            rows += paragraphs(f"▲ {AS_DRAWN}", width, "$warning")
        if prompt["description"]:
            rows += [Content()] * gap + paragraphs(prompt["description"].replace("\n\n", "\n"), width, MUTED)
    elif prompt["detail"].strip():
        subject = f"{prompt['header'] or ''} {prompt['question']}"
        rows += [Content()] * (gap if rows else 0)
        rows += detail_rows(prompt["kind"], subject, prompt["detail"], width)
    return [row.pad_left(1) for row in rows]
