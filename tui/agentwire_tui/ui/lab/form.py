"""Draws the form: a row for each key of the trigger and of its actions."""

from bisect import bisect_right
from collections.abc import Sequence

from textual.content import Content

from agentwire_tui.actions.table import ACTIONS
from agentwire_tui.protocol.editing import FieldProblem
from agentwire_tui.protocol.lab import ExampleVerdict
from agentwire_tui.triggers.keys import PLACE_KEYS
from agentwire_tui.ui.formatting import fit, paragraphs, plain, wrapped
from agentwire_tui.ui.lab.draft import WHEN_HELP, ActionStep, FormRow, TriggerDraft
from agentwire_tui.ui.lab.entry import FormEntry
from agentwire_tui.ui.lab.hidden_input import HiddenInput, row_starts
from agentwire_tui.ui.theme import FAINT, MUTED
from agentwire_tui.ui.widgets.highlight import highlighted, highlighted_template
from agentwire_tui.ui.widgets.rows import ChoiceView

LABEL_WIDTH = 12
MOST_ROWS_OF_TEXT = 6


class TriggerForm(ChoiceView):
    """The lab's panel for everything but the pattern."""

    def __init__(self, draft: TriggerDraft) -> None:
        super().__init__("form")
        self.draft = draft
        self.problems: Sequence[FieldProblem] = ()
        self.verdicts: Sequence[ExampleVerdict] = ()
        self.group_names: Sequence[str | None] = ()

    @property
    def current(self) -> FormRow:
        rows = list(self.draft.rows())
        return rows[min(self.cursor, len(rows) - 1)]

    @property
    def removable_step(self) -> ActionStep | None:
        """The action whose first row has the cursor, unless it is the only action."""
        row = self.current
        if row.step and row.entry is row.step.kind and len(self.draft.steps) > 1:
            return row.step
        return None

    def go_to(self, name: str) -> bool:
        """Moves the cursor to the first row of that key. Returns False if there is none."""
        for index, row in enumerate(self.draft.rows()):
            if row.entry and row.entry.key.name == name:
                self.cursor = index
                return True
        return False

    def draw(self, text_input: HiddenInput | None, width: int) -> None:
        rows, items = list(self.draft.rows()), []
        self.cursor = min(self.cursor, len(rows) - 1)
        for index, row in enumerate(rows):
            chosen = self.active and index == self.cursor
            if not row.entry:
                items.append([Content.styled(" + another action", "$primary" if chosen else FAINT)])
                continue
            lines = self._value(row, row.entry, text_input if chosen else None, chosen, width - LABEL_WIDTH)
            if row.item == 0:
                lines += self._notes(row.entry, width - LABEL_WIDTH)
            label = self._label(row, row.entry)
            items.append([fit(Content() if n else label, LABEL_WIDTH) + line for n, line in enumerate(lines)])
        self.show_items(items, self.cursor)

    def row(self, index: int) -> Content:
        return super().row(index) if self.active or index >= len(self.rows) else self.rows[index].pad_left(1)

    def help(self) -> str:
        """Returns the help for the row under the cursor."""
        entry = self.current.entry
        if not entry:
            return "A trigger can run several actions, in this order."
        if entry is self.draft.when:
            return WHEN_HELP.get(entry.choice, "")
        if entry.key.name == "action":
            return ACTIONS[entry.choice].help if entry.choice in ACTIONS else ""
        if not entry.key.template:
            return entry.key.help
        groups = " ".join(f"{{{name or index}}}" for index, name in enumerate(self.group_names))
        usable = f" It can use {groups} {{line}} {{name}} {{@variable}}.".replace("  ", " ")
        return entry.key.help + usable

    def _label(self, row: FormRow, entry: FormEntry) -> Content:
        if row.item:
            return Content()
        inside = row.step is not None and entry is not row.step.kind
        return Content.assemble(
            (" │" if inside else "", "$foreground 20%"), plain(f" {entry.key.label}", MUTED)
        )

    def _value(
        self, row: FormRow, entry: FormEntry, text_input: HiddenInput | None, chosen: bool, width: int
    ) -> list[Content]:
        """Returns the lines of a row's value. `text_input` is given if the user is typing in this row."""
        if entry is self.draft.pattern:  # a stream rule's conditions, one at a time
            position = ""
            if len(entry.choices) > 1:
                position = f"‹ {entry.choices.index(entry.text) + 1} of {len(entry.choices)} › "
            return wrapped(Content.styled(position, "$primary") + highlighted(entry.text), width)
        if self.draft.read_only:
            return paragraphs(row.text, width)
        if entry.choices:
            return [fit(_choice_text(entry, chosen), width)]
        mark = self._verdict(row, entry)
        width -= mark.cell_length
        text = highlighted_template(row.text, self.group_names) if entry.key.template else plain(row.text)
        if entry is self.draft.name:
            text = text.stylize_before("bold")
        if not row.text:
            hint = Content.styled(_placeholder(entry, chosen), FAINT)
            return [fit(text_input.drawn_on(text) + hint if text_input else hint, width)]
        if not text_input:
            return [mark + fit(text, width)]
        text = text_input.drawn_on(text)
        starts = row_starts(text.plain, width)
        first = max(0, bisect_right(starts, text_input.cursor_position) - MOST_ROWS_OF_TEXT)
        lines = text.divide(starts[1:]) if len(starts) > 1 else [text]
        in_view = lines[first : first + MOST_ROWS_OF_TEXT]
        return [mark + in_view[0], *(line.pad_left(mark.cell_length) for line in in_view[1:])]

    def _verdict(self, row: FormRow, entry: FormEntry) -> Content:
        """Returns the mark before an example, which shows whether it passes."""
        if entry not in self.draft.examples.values() or not row.text:
            return Content()
        for verdict in self.verdicts:
            if (verdict["line"], verdict["must_match"]) == (row.text, entry.key.name == "match"):
                if verdict["passed"]:
                    return Content.styled("✓ ", "bold $success")
                return Content.styled("✗ ", "bold $error")
        return Content.styled("· ", FAINT)

    def _notes(self, entry: FormEntry, width: int) -> list[Content]:
        """Returns the lines under a row that say what is wrong with it."""
        name = "event" if entry is self.draft.when else entry.key.name
        is_later_action = name == "action" and entry is not self.draft.steps[0].kind
        notes = []
        if name != "pattern" and not is_later_action:
            notes = [problem_line(problem) for problem in self.problems if problem["key"] == name]
        if entry.problem:
            notes.append(plain(f"✗ {entry.problem}", "$error"))
        return [row for note in notes for row in wrapped(note, width)]


def problem_line(problem: FieldProblem) -> Content:
    glyph, style = ("✗", "$error") if problem["blocking"] else ("▲", "$warning")
    return plain(f"{glyph} {problem['message']}", style)


def _placeholder(entry: FormEntry, chosen: bool) -> str:
    if entry.has_many_rows:
        return "+ name: value" if entry.key.type == "map" else "+ a line"
    if entry.key.default or entry.key.required:
        return entry.key.default or "needed"
    if entry.key.name in (*PLACE_KEYS, "channel", "in"):
        return "all"
    return "" if chosen else "–"


def _choice_text(entry: FormEntry, chosen: bool) -> Content:
    label = entry.label_of(entry.choice)
    if entry.key.type == "flag":
        label = {"true": "yes", "false": "no"}.get(label, label)
    if entry.key.name == "action":
        text = plain(label, "bold $secondary")
    else:
        text = plain(label or "none", "bold" if entry.text or chosen else MUTED)
    return Content.assemble(("‹ ", "$primary"), text, (" ›", "$primary")) if chosen else text
