"""Arranges the three panels of the Live view for the space there is."""

from textual.app import ComposeResult
from textual.containers import Container, Horizontal, Vertical
from textual.content import Content
from textual.widgets import Label

from agentwire_tui.base.plurals import counted
from agentwire_tui.ui.key_tables import ViewSelection
from agentwire_tui.ui.live.hit_list import HitList
from agentwire_tui.ui.live.pane_list import PaneList
from agentwire_tui.ui.live.preview import PreviewPanel
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.theme import FAINT, MUTED
from agentwire_tui.ui.widgets.dashboard_view import DashboardView, KeyHandler
from agentwire_tui.ui.widgets.key_bar import Hint
from agentwire_tui.ui.widgets.rows import RowView
from agentwire_tui.ui.widgets.text_field import TextField
from agentwire_tui.ui.widgets.titles import set_subtitle, set_title

NARROW, SHORT, ROOM_FOR_THREE = 72, 15, 110


class LiveView(DashboardView):
    """The panes, the hits and the preview."""

    DEFAULT_CSS = """
    LiveView {
        layout: horizontal;
        #panes { width: 33%; min-width: 32; max-width: 52; }
        #output { width: 1fr; height: 1fr; }
        #hits-panel { height: 2fr; }
        #hits { height: 1fr; }
        #filter { height: 1; dock: bottom; }
        #filter Label { padding-left: 1; color: $primary; text-style: bold; background: $foreground 8%; }
        #filter TextField { width: 1fr; }
        #preview { height: 3fr; }
        &.-narrow { layout: vertical; }
        &.-narrow #panes { width: 100%; min-width: 0; max-width: 100%; }
        &.-short #output { layout: horizontal; }
        &.-short #panes { max-width: 34; }
        &.-short.-narrow #panes { max-width: 100%; }
        &.-short #hits-panel { width: 5fr; height: 100%; }
        &.-short #preview { width: 4fr; height: 100%; }
    }
    """

    def __init__(self, services: AppServices) -> None:
        super().__init__(services)
        self.panes = PaneList(services.state, self._clear_filter)
        self.hits = HitList(services.state)
        self.preview = PreviewPanel(services)
        self.filter = TextField("words in a pane's name, task or folder, or in a hit")
        self._filter_row = Horizontal(Label("/"), self.filter, id="filter")
        self._hits_panel = Vertical(self.hits, id="hits-panel")
        self._output = Container(self._hits_panel, self.preview, id="output")
        self.on_hits = False
        self._filters_panes = False  # the filter is being typed, and was begun on the panes
        self._drawn: tuple[int, object] = (0, None)

    def compose(self) -> ComposeResult:
        self._filter_row.display = False
        set_title(self.panes, "Panes")
        for panel in (self.panes, self._hits_panel, self.preview):
            panel.add_class("panel")
        yield self.panes
        yield self._output
        yield self._filter_row

    @property
    def selection(self) -> ViewSelection:
        if not self.on_hits:
            return ViewSelection(self.state, self.panes.selected, None)
        hit = self.hits.selected
        return ViewSelection(self.state, self.state.pane_of(hit) if hit else None, hit)

    @property
    def active(self) -> RowView:
        return self.preview if self.zoomed else self.hits if self.on_hits else self.panes

    def switch_to(self, hits: bool) -> None:
        self.on_hits, self.zoomed = hits, False
        if not hits and self.hits.browsing:
            self.hits.resume()

    def edit_filter(self) -> None:
        self.switch_to(hits=self.on_hits)
        self._filters_panes, self._filter_row.display = not self.on_hits, True
        self.screen.set_focus(self.filter)

    def _clear_filter(self) -> None:
        self.filter.value = ""

    def _apply_filter(self) -> None:
        """Filters both lists. A filter that was begun on the panes moves to the hits while no pane fits."""
        words = self.panes.words
        self.panes.filter(self.filter.value)
        self.hits.filter(self.filter.value)
        if self._filters_panes and words != self.panes.words:
            self.switch_to(hits=bool(self.panes.words and not self.panes.shown))
        self._filters_panes &= self.screen.focused is self.filter

    def back(self) -> bool:
        if self.screen.focused is self.filter:
            self.filter.value = ""
            self.screen.set_focus(None)
        elif self.zoomed:
            self.zoomed = False
        elif self.state.hits.paused:
            self.hits.resume()
        elif self.filter.value:
            self.filter.value = ""
        else:
            self.switch_to(hits=False)
        return True

    def leave(self) -> None:
        self.preview.follow(None, None)

    def zoom(self) -> None:
        super().zoom()
        if self.zoomed and self.on_hits:
            self.hits.pause(browsing=True)

    def handlers(self, selection: ViewSelection) -> dict[str, KeyHandler]:
        return {
            "filter": self.edit_filter,
            "pause": self.hits.resume if self.state.hits.paused else self.hits.pause,
            "switch": self._switch,
        }

    def hints(self, selection: ViewSelection) -> list[Hint]:
        hint, paused = self.hint, self.state.hits.paused
        hints = [hint("back")] if self.zoomed or self.on_hits or paused or self.filter.value else []
        hints += [hint("answer"), hint("inject")]
        hints += [hint("jump"), hint("from_line"), hint("switch", "panes" if self.on_hits else "hits")]
        hints += [hint("filter"), hint("pause", "resume" if paused else "")]
        if self.on_hits:
            muted = selection.hit and self.state.trigger_is_muted(selection.hit["trigger"])
            hints.append(hint("mute_trigger", "unmute trigger" if muted else ""))
        else:
            hints += [
                hint("mute_pane", "unmute" if selection.pane and selection.pane["muted"] else ""),
                hint("interrupt"),
                hint("rename_pane"),
            ]
        hints += [hint("warnings")] if self.state.unread_warnings else []
        return [*hints, hint("search"), hint("zoom")]

    def _switch(self) -> None:
        self.screen.set_focus(None)
        self.switch_to(hits=not self.on_hits)

    def redraw(self) -> None:
        self._apply_filter()
        self._arrange()
        self.panes.active, self.hits.active = not self.on_hits, self.on_hits
        state, (arrived, others) = self.state, self._drawn
        shape = (self.size, self.on_hits, self.panes.words)
        self._drawn = (state.hits.arrived, (state.changes, int(state.now()), shape))
        if (
            arrived == self._drawn[0] or others != self._drawn[1]
        ):  # new hits alone leave the panes as they are
            self.panes.redraw()
            some = f"{len(self.panes.shown)} of {len(state.panes)}" if self.panes.words else ""
            set_subtitle(self.panes, Content.styled(some, MUTED))
        if not self.hits.holds_back(lambda: self.post_message(self.Changed())):
            self.hits.redraw()
            self._title_hits()
        selection = self.selection
        self.preview.follow(selection.pane, selection.hit)

    def _arrange(self) -> None:
        width, height = self.size
        narrow, short = width < NARROW, height < SHORT
        self.set_class(narrow, "-narrow")
        self.set_class(short, "-short")
        one_panel = self.zoomed or (narrow and short)
        self.panes.display = not one_panel or self.active is self.panes
        self._hits_panel.display = not one_panel or self.active is self.hits
        self.preview.display = self.zoomed or not short or width >= ROOM_FOR_THREE
        self._output.display = self._hits_panel.display or self.preview.display
        self._filter_row.display = bool(self.filter.value) or self.screen.focused is self.filter
        for panel, view in (
            (self.panes, self.panes),
            (self._hits_panel, self.hits),
            (self.preview, self.preview),
        ):
            panel.set_class(self.active is view, "-active")
        self.panes.styles.height = self._stacked_panes_height(height) if narrow and not short else "100%"

    def _stacked_panes_height(self, height: int) -> int:
        most = height * 2 // 5
        rows = self.panes.rows_wanted(most - 2)
        return rows + 2 if rows else min(11, most)

    def _title_hits(self) -> None:
        hits = self.state.hits
        title = Content("Hits")
        if hits.paused:
            state = f"paused · {hits.unseen:,} new" if hits.unseen else "paused"
            title = Content.assemble(title, " ", (f" {state} ", "$background on $warning"))
        total = counted(len(hits.listed), "hit") if hits.listed else ""
        subtitle = Content.styled(total, FAINT)
        if hits.words and total:
            subtitle = Content.styled(f"{len(hits.shown):,} of {total}", MUTED)
        set_title(self._hits_panel, title)
        set_subtitle(self._hits_panel, subtitle)

    def on_input_changed(self) -> None:
        self.post_message(self.Changed())

    def on_descendant_focus(self) -> None:
        self.post_message(self.Changed())

    def on_choice_view_clicked(self, message: PaneList.Clicked) -> None:
        self.screen.set_focus(None)
        self.switch_to(hits=False)
        self.panes.select_index(message.index)
        self.post_message(self.Changed(opened=message.twice))

    def on_hit_list_touched(self, message: HitList.Touched) -> None:
        if message.selected:
            self.screen.set_focus(None)
            self.switch_to(hits=True)
        self.post_message(self.Changed(opened=message.twice))
