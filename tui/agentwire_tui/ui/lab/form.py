"""The trigger's other keys, a row each. The rows follow the chosen actions."""

from bisect import bisect_right
from collections.abc import Sequence

from textual.content import Content

from agentwire_tui.protocol.editing import FieldProblem
from agentwire_tui.protocol.lab import Verdict
from agentwire_tui.triggers.keys import ACTIONS
from agentwire_tui.ui.formatting import fit, paragraphs, plain, wrapped
from agentwire_tui.ui.lab.draft import WHENS, FormRow, TriggerDraft
from agentwire_tui.ui.lab.entry import FormEntry
from agentwire_tui.ui.lab.hidden_input import HiddenInput, row_starts
from agentwire_tui.ui.lab.highlight import highlighted, template
from agentwire_tui.ui.theme import FAINT, MUTED
from agentwire_tui.ui.widgets.rows import ChoiceView

LABELS = 12
MOST_ROWS_OF_TEXT = 6


class TriggerForm(ChoiceView):
    def __init__(self, draft: TriggerDraft) -> None:
        super().__init__("form")
        self.draft = draft
        self.problems: Sequence[FieldProblem] = ()
        self.verdicts: Sequence[Verdict] = ()
        self.group_names: Sequence[str | None] = ()

    @property
    def current(self) -> FormRow:
        rows = list(self.draft.rows())
        return rows[min(self.cursor, len(rows) - 1)]

    def go_to(self, name: str) -> bool:
        """To the first row of that key."""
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
            lines = self._value(row, row.entry, text_input if chosen else None, chosen, width - LABELS)
            if row.item == 0:
                lines += self._notes(row.entry, width - LABELS)
            label = self._label(row, row.entry)
            items.append([fit(Content() if n else label, LABELS) + line for n, line in enumerate(lines)])
        self.show_items(items, self.cursor)

    def row(self, index: int) -> Content:
        return super().row(index) if self.active or index >= len(self.rows) else self.rows[index].pad_left(1)

    def help(self) -> str:
        entry = self.current.entry
        if not entry:
            return "A trigger can run several actions, in this order."
        if entry is self.draft.when:
            return WHENS.get(entry.choice, "")
        if entry.key.name == "action":
            return ACTIONS[entry.choice].help if entry.choice in ACTIONS else ""
        groups = " ".join(f"{{{name or index}}}" for index, name in enumerate(self.group_names))
        usable = f" It can use {groups} {{line}} {{label}} {{@variable}}.".replace("  ", " ")
        return entry.key.help + usable * entry.key.template

    def _label(self, row: FormRow, entry: FormEntry) -> Content:
        if row.item:
            return Content()
        inside = row.step is not None and entry is not row.step.kind
        return Content.assemble((" │" * inside, "$foreground 20%"), plain(f" {entry.key.label}", MUTED))

    def _value(
        self, row: FormRow, entry: FormEntry, text_input: HiddenInput | None, chosen: bool, width: int
    ) -> list[Content]:
        if entry is self.draft.pattern:
            place = (
                f"‹ {entry.choices.index(entry.text) + 1} of {len(entry.choices)} › "
                if entry.choices[1:]
                else ""
            )
            return wrapped(Content.styled(place, "$primary") + highlighted(entry.text), width)
        if self.draft.read_only:
            return paragraphs(row.text, width)
        if entry.choices:
            word = {"true": "yes", "false": "no"}.get(entry.choice) if entry.key.type == "flag" else None
            shown = plain(word or entry.choice or "none", "bold" if entry.text or chosen else MUTED)
            if entry.key.name == "action":
                shown = plain(entry.choice, "bold $secondary")
            return [
                fit(
                    Content.assemble(("‹ ", "$primary"), shown, (" ›", "$primary")) if chosen else shown,
                    width,
                )
            ]
        mark = self._verdict(row, entry)
        width -= mark.cell_length
        text = template(row.text, self.group_names) if entry.key.template else plain(row.text)
        text = text.stylize_before("bold") if entry is self.draft.name else text
        if not row.text:
            hint = Content.styled(_placeholder(entry, chosen), FAINT)
            return [fit(text_input.drawn_on(text) + hint if text_input else hint, width)]
        if not text_input:
            return [mark + fit(text, width)]
        text = text_input.drawn_on(text)
        starts = row_starts(text.plain, width)
        first = max(0, bisect_right(starts, text_input.cursor_position) - MOST_ROWS_OF_TEXT)
        lines = (text.divide(starts[1:]) if starts[1:] else [text])[first : first + MOST_ROWS_OF_TEXT]
        return [line.pad_left(mark.cell_length) if n else mark + line for n, line in enumerate(lines)]

    def _verdict(self, row: FormRow, entry: FormEntry) -> Content:
        if entry not in self.draft.examples.values() or not row.text:
            return Content()
        for verdict in self.verdicts:
            if (verdict["line"], verdict["must_match"]) == (row.text, entry.key.name == "match"):
                return Content.styled(
                    *(("✓ ", "bold $success") if verdict["passed"] else ("✗ ", "bold $error"))
                )
        return Content.styled("· ", FAINT)

    def _notes(self, entry: FormEntry, width: int) -> list[Content]:
        name = "event" if entry is self.draft.when else entry.key.name
        notes = [problem_line(each) for each in self.problems if each["key"] == name != "pattern"]
        if entry.key.name == "action" and entry is not self.draft.steps[0].kind:
            notes = []
        notes += [plain(f"✗ {entry.fault}", "$error")] * bool(entry.fault)
        return [row for note in notes for row in wrapped(note, width)]


def problem_line(problem: FieldProblem) -> Content:
    glyph, style = ("✗", "$error") if problem["blocking"] else ("▲", "$warning")
    return plain(f"{glyph} {problem['message']}", style)


def _placeholder(entry: FormEntry, chosen: bool) -> str:
    if entry.many:
        return "+ name: value" if entry.key.type == "map" else "+ a line"
    if entry.key.default or entry.key.required:
        return entry.key.default or "needed"
    return "all" if entry.key.name in ("sessions", "channel") else "" if chosen else "–"
