"""The lab's panels: what each shows, and where."""

from collections.abc import Callable, Sequence
from typing import Literal

from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.geometry import Region

from agentwire_tui.protocol.automation import Outcome
from agentwire_tui.protocol.lab import LabMatch
from agentwire_tui.triggers.model import EVENTS
from agentwire_tui.ui import key_tables
from agentwire_tui.ui.formatting import paragraphs, plain, wrapped
from agentwire_tui.ui.lab import facts, layout
from agentwire_tui.ui.lab.draft import WHENS, TriggerDraft
from agentwire_tui.ui.lab.form import TriggerForm, problem_line
from agentwire_tui.ui.lab.hidden_input import HiddenInput
from agentwire_tui.ui.lab.match_list import MatchList
from agentwire_tui.ui.lab.output_list import OutputList
from agentwire_tui.ui.lab.pattern_box import PatternBox
from agentwire_tui.ui.lab.search_client import SearchClient
from agentwire_tui.ui.lab.trial import occasion_sample
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.theme import FAINT, MUTED
from agentwire_tui.ui.widgets.rows import RowView

Zone = Literal["pattern", "results", "form"]
Purpose = Literal["edit", "search", "pick"]  # `pick` is the choice of a line to make a trigger from
BORDERS = 2
MARGINS = BORDERS + 2  # with the padding and the scroll bar


class LabPanels(Container):
    DEFAULT_CSS = """
    LabPanels RowView {
        position: absolute;
        border: round $foreground 22%;
        border-title-color: $foreground 80%;
        border-title-style: bold;
        &.-active { border: round $primary 80%; border-title-color: $primary; }
    }
    LabPanels #chart, LabPanels #match { padding-left: 1; }
    """

    def __init__(
        self,
        services: AppServices,
        draft: TriggerDraft,
        purpose: Purpose,
        text_input: HiddenInput,
        changed: Callable[[], None],
    ) -> None:
        super().__init__()
        self._state, self._text_input, self._changed = services.state, text_input, changed
        self.search = SearchClient(services, changed)
        self.pattern, self.form = PatternBox(), TriggerForm(draft)
        self.matches = MatchList(services, self.search, changed)
        self.output = OutputList(services, self.search, changed)
        self._chart, self._match = RowView("chart"), RowView("match")
        self.purpose = purpose
        self.zone: Zone = "pattern"
        self.source_label = ""
        self.whole_output = purpose == "pick"
        self.refusal = ""  # why the last save failed
        self.outcomes: Sequence[Outcome] = ()  # of the last trial
        self._help_shows = False
        self._paths: dict[RowView, Region] = {}

    def compose(self) -> ComposeResult:
        for panel in self._panels:
            panel.display = False
            yield panel

    @property
    def _panels(self) -> tuple[RowView, ...]:
        return (self.pattern, self.matches, self.output, self._chart, self.form, self._match)

    @property
    def draft(self) -> TriggerDraft:
        return self.form.draft

    @property
    def unsaved(self) -> bool:
        return self.draft.unsaved(but_for="pattern" if self.purpose == "search" else "")

    @property
    def results(self) -> MatchList | OutputList:
        """With nothing matched, the output shows what there is to match."""
        found = self.search.results and self.search.results["count"]
        return self.matches if found and not self.whole_output else self.output

    @property
    def selected(self) -> LabMatch | None:
        return self.results.selected if self.draft.searches else None

    @property
    def shows_match(self) -> bool:
        return self._match in self._paths

    def on_resize(self) -> None:
        self._changed()

    def redraw(self) -> None:
        draft, results, size = self.draft, self.search.results, self.size
        if not size.area:
            return
        with_form = self.purpose == "edit"
        pattern_width, match_width = (width - MARGINS for width in layout.widths(size, with_form))
        self.matches.edges = draft.persistent
        self.matches.active = self.output.active = self.zone != "form"
        self.output.follows = self.purpose != "pick"
        self.output.advice = self._why_no_output()
        self.matches.redraw()
        if self.results is self.output and draft.searches:
            self.output.redraw()
        self._draw_pattern(pattern_width, layout.pattern_rows(size))
        self._draw_form()
        wants = layout.WantedPanels(
            pattern=len(self.pattern.rows) + BORDERS,
            form=len(self.form.rows) + BORDERS if with_form else 0,
            match=len(self._match_rows(match_width, size.height)) + BORDERS,
            chart=bool(results and results["count"]),
            in_form=self.zone == "form",
            results=draft.searches,
        )
        paths = layout.arrange(size, wants._replace(match=0) if self.purpose == "pick" else wants)
        self._place(paths)
        if place := paths.get("match"):
            self._match.show(self._match_rows(match_width, place.height - BORDERS))
        if (place := paths.get("chart")) and results:
            room = (place.width - MARGINS, place.height - BORDERS)
            names = self._state.short_names()
            self._chart.show(facts.chart_rows(results, self.selected, names, self._state.now(), *room))
        self._draw_titles("form" in paths)

    def _place(self, named: dict[str, Region]) -> None:
        panels: dict[str, RowView] = {"pattern": self.pattern, "results": self.results, "form": self.form}
        active = panels[self.zone]
        panels |= {"chart": self._chart, "match": self._match}
        paths = {panels[name]: region for name, region in named.items()}
        for panel in self._panels:
            panel.set_class(panel is active, "-active")
            if (region := paths.get(panel)) != self._paths.get(panel):
                panel.display = region is not None
                if region is not None:
                    panel.styles.offset = region.offset
                    panel.styles.width, panel.styles.height = region.size
        self._paths = paths

    def _draw_pattern(self, width: int, height: int) -> None:
        draft, search = self.draft, self.search
        notes = [plain(f"✗ Not saved: {self.refusal}", "bold $error")] * bool(self.refusal)
        on_rows = {row.entry.key.name for row in draft.rows() if row.entry} | {"event"}
        homeless = [each for each in search.problems if each["key"] not in (*on_rows, "pattern")]
        if draft.pattern.text or not draft.has_pattern:
            notes += map(problem_line, homeless)
        if not draft.has_pattern:
            lines = [Content.styled(WHENS.get(draft.when.choice, ""), "italic $accent"), *notes]
            if draft.searches and draft.keys["if_command"].text and not search.error:
                lines.insert(1, facts.command_status(search))
            self.pattern.show([row for line in lines for row in wrapped(line, width)][:height])
            return
        if not search.error:
            warnings = search.results["warnings"] if search.results else []
            said = {each["message"] for each in (search.problems if self.zone == "form" else homeless)}
            notes += [plain(f"▲ {w['message']}", "$warning") for w in warnings if w["message"] not in said]
            notes.insert(
                bool(self.refusal), facts.status(search, bool(draft.pattern.text), draft.persistent, width)
            )
        placeholder = "A regex, such as  error: (?P<what>.+)"
        if self.purpose == "pick":
            placeholder = f"Pick a line, and press {key_tables.key_name('confirm', key_tables.LAB)}."
        text_input = self._text_input if self.zone == "pattern" and not draft.read_only else None
        self.pattern.draw(draft.pattern.text, text_input, search.error, notes, placeholder, (width, height))

    def _draw_form(self) -> None:
        form, search = self.form, self.search
        form.active = self.zone == "form"
        form.problems = search.problems
        form.group_names = (
            search.group_names if self.draft.has_pattern else EVENTS.get(self.draft.when.choice, ())
        )
        form.verdicts = search.results["examples"] if search.results else ()
        form.draw(self._text_input, layout.form_width(self.size, self.draft.searches) - MARGINS)

    def _match_rows(self, width: int, height: int) -> list[Content]:
        tried = [
            plain(
                f"{'✓' if each['ok'] else '✗'} tried {each['kind']}: {each['text']}",
                "$success" if each["ok"] else "$error",
            )
            for each in self.outcomes
        ]
        rows = [row for line in tried for row in wrapped(line, width)]
        match, draft = self.selected, self.draft
        sample = facts.sample_of(match, self.search.group_names) if match else None
        if sample and (self.purpose != "edit" or draft.read_only):
            sample = sample._replace(effects=[])
        if sample := sample if draft.has_pattern else occasion_sample(self._state, draft):
            rows += facts.match_rows(sample, width, height - len(rows))
        help = paragraphs(self.form.help(), width, f"italic {MUTED}") if self.zone == "form" else []
        self._help_shows = len(rows) + len(help) <= height
        if help and self._help_shows:
            return [*rows, *[Content()] * (bool(rows) and len(rows) + len(help) < height), *help]
        return rows or paragraphs("A match's groups show here, and what it would do.", width, FAINT)

    def _why_no_output(self) -> tuple[str, str]:
        results, other = self.search.results, key_tables.key_name("source", key_tables.LAB)
        if self.search.failure or (results and results["state"] == "failed"):
            return "This source cannot be read.", f"Press {other} to choose another."
        if not results or results["state"] == "loading":
            return "", "Reading…"
        return (
            "Nothing is recorded here yet.",
            f"Output shows as it comes. Press {other} for another pane or a file.",
        )

    def _draw_titles(self, form_shows: bool) -> None:
        draft, search, quiet = self.draft, self.search, f"not bold {MUTED}"
        heading = "Search" if self.purpose == "search" else "Pattern" if draft.has_pattern else "When"
        title = Content("Condition" if draft.read_only else heading) + plain(
            f" {draft.name.text}".rstrip(), quiet
        )
        if self.unsaved:
            title += Content.styled(" ● unsaved", "not bold $warning")
        does = " + ".join(step.kind.choice for step in draft.steps)
        elsewhere = self.purpose == "edit" and not form_shows and not draft.read_only
        self.pattern.set_titles(title, plain(f"→ {does}" * elsewhere, "$secondary"))
        source = plain(f" in {self.source_label}", quiet)
        stale = Content.styled("Last good matches", "$warning")
        total = search.results["count"] if search.results else 0
        self.matches.set_titles(
            (stale if search.error else Content("Matches")) + source,
            plain(f"{self.matches.cursor + 1:,} of {total:,}", MUTED),
        )
        shown = self.output.page["label"] if self.output.page and self.output.page["lines"] else ""
        self.output.set_titles(Content("Output") + source, plain(shown * (shown != self.source_label), MUTED))
        self._chart.set_titles(Content("When and where"), Content())
        self._match.set_titles(Content("Match" if draft.has_pattern else "For example"), Content())
        where = "read only" if draft.read_only else f"room {draft.room}" if draft.room else ""
        note = plain(where, "$accent")
        if self.zone == "form" and not (self.shows_match and self._help_shows):
            note = plain(self.form.help(), f"italic {MUTED}")
        self.form.set_titles(Content("Stream rule" if draft.read_only else "Trigger"), note)
