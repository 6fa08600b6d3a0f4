"""Holds the lab's panels and the state that they share, and lays them out and fills them."""

from collections.abc import Callable, Sequence
from typing import Literal

from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.geometry import Region

from agentwire_tui.protocol.automation import TrialOutcome
from agentwire_tui.protocol.lab import LabMatch, SearchSource
from agentwire_tui.triggers.model import EVENTS
from agentwire_tui.ui import key_tables
from agentwire_tui.ui.formatting import paragraphs, plain, wrapped
from agentwire_tui.ui.lab import layout
from agentwire_tui.ui.lab.chart import chart_rows
from agentwire_tui.ui.lab.draft import WHEN_HELP, TriggerDraft
from agentwire_tui.ui.lab.form import TriggerForm, problem_line
from agentwire_tui.ui.lab.hidden_input import HiddenInput
from agentwire_tui.ui.lab.match_details import MatchSample, match_rows, sample_of
from agentwire_tui.ui.lab.match_list import MatchList
from agentwire_tui.ui.lab.output_list import OutputList
from agentwire_tui.ui.lab.pattern_box import PatternBox
from agentwire_tui.ui.lab.search_client import SearchClient
from agentwire_tui.ui.lab.status import command_status, pattern_status
from agentwire_tui.ui.lab.trial import occasion_sample
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.theme import FAINT, MUTED
from agentwire_tui.ui.widgets.rows import RowView

Zone = Literal["pattern", "results", "form"]  # the panel that has the keys
Purpose = Literal["edit", "search", "pick"]  # `pick` is the choice of a line to make a trigger from
BORDERS = 2
MARGINS = BORDERS + 2  # with the padding and the scroll bar
_QUIET = f"not bold {MUTED}"


class LabPanels(Container):
    """The body of the lab's screen. `on_change` asks the screen to redraw."""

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
        source: tuple[SearchSource, str],
        purpose: Purpose,
        text_input: HiddenInput,
        on_change: Callable[[], None],
    ) -> None:
        super().__init__()
        self._state, self._text_input, self._on_change = services.state, text_input, on_change
        self.search = SearchClient(services, on_change)
        self.pattern, self.form = PatternBox(), TriggerForm(draft)
        if services.state.hosts:
            draft.offer_hosts()
        self.matches = MatchList(services, self.search, on_change)
        self.output = OutputList(services, self.search, on_change)
        self._chart, self._match = RowView("chart"), RowView("match")
        self.purpose = purpose
        self.zone: Zone = "pattern"
        self.source, self.source_label = source
        self.shows_output = purpose == "pick"  # all lines, and not only the matches
        self.save_error = ""
        self.trial_outcomes: Sequence[TrialOutcome] = ()
        self._help_shows = False
        self._regions: dict[RowView, Region] = {}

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
    def is_editing(self) -> bool:
        return self.purpose == "edit" and not self.draft.read_only

    @property
    def unsaved(self) -> bool:
        """Whether leaving would lose work. The pattern of a plain search does not count."""
        return self.draft.has_unsaved_changes(ignored_key="pattern" if self.purpose == "search" else "")

    @property
    def results(self) -> MatchList | OutputList:
        """The list that shows. While nothing matches it is the output, to show what there is to match."""
        found = self.search.results and self.search.results["count"]
        return self.matches if found and not self.shows_output else self.output

    @property
    def selected(self) -> LabMatch | None:
        return self.results.selected if self.draft.searches else None

    @property
    def shows_match(self) -> bool:
        return self._match in self._regions

    def clear_feedback(self) -> None:
        """Removes what was said about the last save and the last trial, once the draft has changed."""
        self.save_error = ""
        self.trial_outcomes = ()

    def on_resize(self) -> None:
        self._on_change()

    def redraw(self) -> None:
        draft, results, size = self.draft, self.search.results, self.size
        if not size.area:
            return
        with_form = self.purpose == "edit"
        pattern_width, match_width = (width - MARGINS for width in layout.widths(size, with_form))
        self.matches.shows_edges = draft.persistent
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
        regions = layout.arrange(size, wants._replace(match=0) if self.purpose == "pick" else wants)
        self._position_panels(regions)
        if region := regions.get("match"):
            self._match.show(self._match_rows(match_width, region.height - BORDERS))
        if (region := regions.get("chart")) and results:
            room = (region.width - MARGINS, region.height - BORDERS)
            names = self._state.short_names()
            self._chart.show(chart_rows(results, self.selected, names, self._state.now(), *room))
        self._draw_titles("form" in regions)

    def _position_panels(self, by_name: dict[str, Region]) -> None:
        panels: dict[str, RowView] = {
            "pattern": self.pattern,
            "results": self.results,
            "form": self.form,
            "chart": self._chart,
            "match": self._match,
        }
        regions = {panels[name]: region for name, region in by_name.items()}
        for panel in self._panels:
            panel.set_class(panel is panels[self.zone], "-active")
            if (region := regions.get(panel)) != self._regions.get(panel):
                panel.display = region is not None
                if region is not None:
                    panel.styles.offset = region.offset
                    panel.styles.width, panel.styles.height = region.size
        self._regions = regions

    def _draw_pattern(self, width: int, height: int) -> None:
        draft, search = self.draft, self.search
        errors = [plain(f"✗ Not saved: {self.save_error}", "bold $error")] if self.save_error else []
        # The form shows a problem under its key's row. One with no such row shows here.
        keys_with_rows = {row.entry.key.name for row in draft.rows() if row.entry} | {"event", "pattern"}
        without_row = [problem for problem in search.problems if problem["key"] not in keys_with_rows]
        problems = [problem_line(problem) for problem in without_row]
        if not draft.fires_on_output:
            lines = [Content.styled(WHEN_HELP.get(draft.when.choice, ""), "italic $accent")]
            if draft.searches and draft.keys["if_command"].text and not search.error:
                lines.append(command_status(search))
            lines += errors + problems
            self.pattern.show([row for line in lines for row in wrapped(line, width)][:height])
            return
        if not draft.pattern.text:
            problems = []
        notes = errors + problems
        if not search.error:
            status = pattern_status(search, bool(draft.pattern.text), draft.persistent, width)
            shown = {each["message"] for each in (search.problems if self.zone == "form" else without_row)}
            warnings = [each["message"] for each in search.results["warnings"]] if search.results else []
            notes = [*errors, status, *problems]
            notes += [plain(f"▲ {warning}", "$warning") for warning in warnings if warning not in shown]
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
            search.group_names if self.draft.fires_on_output else EVENTS.get(self.draft.when.choice, ())
        )
        form.verdicts = search.results["examples"] if search.results else ()
        form.draw(self._text_input, layout.form_width(self.size, self.draft.searches) - MARGINS)

    def _match_rows(self, width: int, height: int) -> list[Content]:
        """Returns the "Match" panel's rows: the last trial, the sample, and the form's help if it fits."""
        rows = [row for outcome in self.trial_outcomes for row in wrapped(_outcome_line(outcome), width)]
        if sample := self._sample():
            rows += match_rows(sample, width, height - len(rows))
        help = paragraphs(self.form.help(), width, f"italic {MUTED}") if self.zone == "form" else []
        self._help_shows = len(rows) + len(help) <= height
        if help and self._help_shows:
            if rows and len(rows) + len(help) < height:
                rows.append(Content())
            return rows + help
        return rows or paragraphs("A match's groups show here, and what it would do.", width, FAINT)

    def _sample(self) -> MatchSample | None:
        if not self.draft.fires_on_output:
            return occasion_sample(self._state, self.draft)
        if not (match := self.selected):
            return None
        sample = sample_of(match, self.search.group_names)
        return sample if self.is_editing else sample._replace(effects=[])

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
        draft, search = self.draft, self.search
        action_kinds = ""
        if self.is_editing and not form_shows:
            action_kinds = "→ " + " + ".join(step.kind.choice for step in draft.steps)
        self.pattern.set_titles(self._pattern_title(), plain(action_kinds, "$secondary"))
        source = plain(f" in {self.source_label}", _QUIET)
        heading = Content.styled("Last good matches", "$warning") if search.error else Content("Matches")
        total = search.results["count"] if search.results else 0
        self.matches.set_titles(heading + source, plain(f"{self.matches.cursor + 1:,} of {total:,}", MUTED))
        page = self.output.page
        pane = page["label"] if page and page["lines"] and page["label"] != self.source_label else ""
        self.output.set_titles(Content("Output") + source, plain(pane, MUTED))
        self._chart.set_titles(Content("When and where"), Content())
        self._match.set_titles(Content("Match" if draft.fires_on_output else "For example"), Content())
        self.form.set_titles(Content("Stream rule" if draft.read_only else "Trigger"), self._form_subtitle())

    def _pattern_title(self) -> Content:
        if self.draft.read_only:
            heading = "Condition"
        elif self.purpose == "search":
            heading = "Search"
        else:
            heading = "Pattern" if self.draft.fires_on_output else "When"
        title = Content(heading) + plain(f" {self.draft.name.text}".rstrip(), _QUIET)
        return title + Content.styled(" ● unsaved", "not bold $warning") if self.unsaved else title

    def _form_subtitle(self) -> Content:
        if self.zone == "form" and not (self.shows_match and self._help_shows):
            return plain(self.form.help(), f"italic {MUTED}")
        if self.draft.read_only:
            return plain("read only", "$accent")
        return plain(f"room {self.draft.room}" if self.draft.room else "", "$accent")


def _outcome_line(outcome: TrialOutcome) -> Content:
    mark, style = ("✓", "$success") if outcome["ok"] else ("✗", "$error")
    return plain(f"{mark} tried {outcome['kind']}: {outcome['text']}", style)
