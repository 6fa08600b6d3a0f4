"""Arranges the three panels of the Live view for the space there is."""

from textual.app import ComposeResult
from textual.containers import Container, Horizontal, Vertical
from textual.content import Content
from textual.widgets import Label

from agentwire_tui.base.plurals import counted
from agentwire_tui.protocol.turns import FeedEntry, MarkSeen
from agentwire_tui.ui.key_tables import LIVE, MOVEMENT, KeyAction, ViewSelection, key_name
from agentwire_tui.ui.live.feed_list import FeedList
from agentwire_tui.ui.live.pane_list import PaneList
from agentwire_tui.ui.live.preview import PreviewPanel
from agentwire_tui.ui.live.seen import PreviewedTurn, SeenReporter
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.theme import FAINT, KEY, MUTED
from agentwire_tui.ui.widgets.dashboard_view import DashboardView, KeyHandler
from agentwire_tui.ui.widgets.key_bar import Hint
from agentwire_tui.ui.widgets.rows import RowView
from agentwire_tui.ui.widgets.text_field import TextField
from agentwire_tui.ui.widgets.titles import set_subtitle, set_title

NARROW, SHORT, ROOM_FOR_THREE = 72, 15, 110
_BUILT_IN_TRIGGERS = ("say_command", "ask_question")


class LiveView(DashboardView):
    """The panes, the feed and the preview."""

    DEFAULT_CSS = """
    LiveView {
        layout: horizontal;
        #panes { width: 33%; min-width: 32; max-width: 52; }
        #output { width: 1fr; height: 1fr; }
        #feed-panel { height: 2fr; }
        #feed { height: 1fr; }
        #filter { height: 1; dock: bottom; }
        #filter Label { padding-left: 1; color: $primary; text-style: bold; background: $foreground 8%; }
        #filter TextField { width: 1fr; }
        #preview { height: 3fr; }
        &.-narrow { layout: vertical; }
        &.-narrow #panes { width: 100%; min-width: 0; max-width: 100%; }
        &.-short #output { layout: horizontal; }
        &.-short #panes { max-width: 34; }
        &.-short.-narrow #panes { max-width: 100%; }
        &.-short #feed-panel { width: 5fr; height: 100%; }
        &.-short #preview { width: 4fr; height: 100%; }
    }
    """

    def __init__(self, services: AppServices) -> None:
        super().__init__(services)
        self.panes = PaneList(services.state, self._clear_filter)
        self.feed = FeedList(services.state)
        self.preview = PreviewPanel(services)
        self.filter = TextField("words in a pane's name, task or folder, or in the feed")
        self._filter_row = Horizontal(Label("/"), self.filter, id="filter")
        self._feed_panel = Vertical(self.feed, id="feed-panel")
        self._output = Container(self._feed_panel, self.preview, id="output")
        self.on_feed = False
        self.seen = SeenReporter(services, self._previewed_turn)
        self._filters_panes = False  # the filter is being typed, and was begun on the panes
        self._drawn: tuple[int, object] = (0, None)

    def compose(self) -> ComposeResult:
        self._filter_row.display = False
        set_title(self.panes, "Panes")
        for panel in (self.panes, self._feed_panel, self.preview):
            panel.add_class("panel")
        yield self.panes
        yield self._output
        yield self._filter_row

    @property
    def selection(self) -> ViewSelection:
        if not self.on_feed:
            return ViewSelection(self.state, self.panes.selected, None)
        row = self.feed.selected
        pane, hit = self.state.pane_of(row) if row else None, row if row and row["type"] == "hit" else None
        return ViewSelection(self.state, pane, hit, subject=self._selected_entry)

    @property
    def _selected_entry(self) -> FeedEntry | None:
        row = self.feed.selected if self.on_feed else None
        return row if row and row["type"] == "feed_entry" else None

    @property
    def active(self) -> RowView:
        return self.preview if self.zoomed else self.feed if self.on_feed else self.panes

    def switch_to(self, feed: bool) -> None:
        self.on_feed, self.zoomed = feed, False
        if not feed and self.feed.browsing:
            self.feed.resume()

    def select_pane(self, pane_id: str) -> None:
        """Selects a pane in the list. An enlarged preview stays enlarged, and shows that pane."""
        zoomed = self.zoomed
        self.switch_to(feed=False)
        self.zoomed = zoomed
        self.panes.select(pane_id)

    def acted(self, action: KeyAction) -> None:
        pane = self.selection.pane
        if action.id == "jump" and pane and pane["unseen"]:
            self.services.send_request(MarkSeen(target=pane["pane"]), quiet=True)
        elif self.zoomed and action.id in ("open", "zoom"):
            self.seen.report()
        elif action in MOVEMENT:
            self.seen.report_if_it_stays()

    def _previewed_turn(self) -> PreviewedTurn | None:
        selection, entry = self.selection, self._selected_entry
        pane, is_in_sight = selection.pane, self.display and self.preview.display and self.screen.is_active
        if not (pane and pane["unseen"] and is_in_sight) or selection.hit or self.state.is_stale(pane):
            return None
        if entry:
            return (pane["pane"], entry["time"]) if entry["kind"] == "turn" else None
        return pane["pane"], pane["time"]

    def edit_filter(self) -> None:
        self.switch_to(feed=self.on_feed)
        self._filters_panes, self._filter_row.display = not self.on_feed, True
        self.screen.set_focus(self.filter)

    def _clear_filter(self) -> None:
        self.filter.value = ""

    def _apply_filter(self) -> None:
        """Filters both lists. A filter that was begun on the panes moves to the feed while no pane fits."""
        words = self.panes.words
        self.panes.filter(self.filter.value)
        self.feed.filter(self.filter.value)
        if self._filters_panes and words != self.panes.words:
            self.switch_to(feed=bool(self.panes.words and not self.panes.lists_anything))
        self._filters_panes &= self.screen.focused is self.filter

    def back(self) -> bool:
        if self.screen.focused is self.filter:
            self.filter.value = ""
            self.screen.set_focus(None)
        elif self.zoomed:
            self.zoomed = False
        elif self.state.feed.paused:
            self.feed.resume()
        elif self.filter.value:
            self.filter.value = ""
        else:
            self.switch_to(feed=False)
        return True

    def leave(self) -> None:
        self.preview.follow(None, None)

    def zoom(self) -> None:
        super().zoom()
        if self.zoomed and self.on_feed:
            self.feed.pause(browsing=True)

    def handlers(self, selection: ViewSelection) -> dict[str, KeyHandler]:
        return {
            "filter": self.edit_filter,
            "pause": self.feed.resume if self.state.feed.paused else self.feed.pause,
            "switch": self._switch,
        }

    def hints(self, selection: ViewSelection) -> list[Hint]:
        hint, paused = self.hint, self.state.feed.paused
        hints = [hint("back")] if self.zoomed or self.on_feed or paused or self.filter.value else []
        hints += [] if hint("next_pane").action.disabled_reason(selection) else [hint("next_pane")]
        hints += [hint("answer"), hint("inject")]
        hints += [hint("reply"), hint("diff")] if selection.pane and selection.pane["agent"] else []
        hints += [hint("jump"), hint("from_line"), hint("switch", "panes" if self.on_feed else "feed")]
        hints += [hint("filter"), hint("type_through"), hint("pause", "resume" if paused else "")]
        if self.on_feed:
            muted = selection.hit and self.state.trigger_is_muted(selection.hit["trigger"])
            hints.append(hint("mute_trigger", "unmute trigger" if muted else ""))
        else:
            hints += [
                hint("mute_pane", "unmute" if selection.pane and selection.pane["muted"] else ""),
                hint("interrupt"),
                hint("rename_pane"),
            ]
        hints += [hint("warnings")] if self.state.unread_warnings else []
        return [*hints, hint("search"), hint("zoom"), hint("starter_pack")]

    def _switch(self) -> None:
        self.screen.set_focus(None)
        self.switch_to(feed=not self.on_feed)

    def redraw(self) -> None:
        self._apply_filter()
        self._arrange()
        self.panes.active, self.feed.active = not self.on_feed, self.on_feed
        state, (arrived, others) = self.state, self._drawn
        shape = (self.size, self.on_feed, self.panes.words)
        self._drawn = (state.feed.arrived, (state.changes, int(state.now()), shape))
        if (
            arrived == self._drawn[0] or others != self._drawn[1]
        ):  # new rows alone leave the panes as they are
            self.panes.redraw()
            some = f"{len(self.panes.shown)} of {len(state.panes)}" if self.panes.words else ""
            set_subtitle(self.panes, Content.styled(some, MUTED))
        if not self.feed.holds_back(lambda: self.post_message(self.Changed())):
            self.feed.redraw()
            self._title_feed()
        selection = self.selection
        self.preview.follow(selection.pane, self.feed.selected if self.on_feed else None)

    def _arrange(self) -> None:
        width, height = self.size
        narrow, short = width < NARROW, height < SHORT
        self.set_class(narrow, "-narrow")
        self.set_class(short, "-short")
        one_panel = self.zoomed or (narrow and short)
        self.panes.display = not one_panel or self.active is self.panes
        self._feed_panel.display = not one_panel or self.active is self.feed
        self.preview.display = self.zoomed or not short or width >= ROOM_FOR_THREE
        self._output.display = self._feed_panel.display or self.preview.display
        self._filter_row.display = bool(self.filter.value) or self.screen.focused is self.filter
        for panel, view in (
            (self.panes, self.panes),
            (self._feed_panel, self.feed),
            (self.preview, self.preview),
        ):
            panel.set_class(self.active is view, "-active")
        self.panes.styles.height = self._stacked_panes_height(height) if narrow and not short else "100%"

    def _stacked_panes_height(self, height: int) -> int:
        most = height * 2 // 5
        rows = self.panes.rows_wanted(most - 2)
        return rows + 2 if rows else min(11, most)

    def _title_feed(self) -> None:
        feed = self.state.feed
        title = Content("Feed")
        if feed.paused:
            state = f"paused · {feed.held_back:,} new" if feed.held_back else "paused"
            title = Content.assemble(title, " ", (f" {state} ", "$background on $warning"))
        subtitle = Content.styled(counted(len(feed.listed.hits), "hit") if feed.listed.hits else "", FAINT)
        has_triggers = any(trigger["name"] not in _BUILT_IN_TRIGGERS for trigger in self.state.triggers)
        if feed.words and feed.total:
            subtitle = Content.styled(f"{len(feed):,} of {feed.total:,}", MUTED)
        elif feed.total and not has_triggers and (key := key_name("starter_pack", LIVE)):
            offer = Content.assemble((key, KEY), (" starter pack", MUTED))
            subtitle = Content.assemble(offer, (" · ", FAINT), subtitle) if subtitle else offer
        set_title(self._feed_panel, title)
        set_subtitle(self._feed_panel, subtitle)

    def on_input_changed(self) -> None:
        self.post_message(self.Changed())

    def on_descendant_focus(self) -> None:
        self.post_message(self.Changed())

    def on_choice_view_clicked(self, message: PaneList.Clicked) -> None:
        self.screen.set_focus(None)
        self.switch_to(feed=False)
        self.panes.select_index(message.index)
        self.seen.report()
        self.post_message(self.Changed(opened=message.twice))

    def on_feed_list_touched(self, message: FeedList.Touched) -> None:
        if message.selected:
            self.screen.set_focus(None)
            self.switch_to(feed=True)
            self.seen.report()
        self.post_message(self.Changed(opened=message.twice))
