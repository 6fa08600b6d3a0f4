"""Shows one pane large, and passes every key to it until the key that ends the mode."""

from collections.abc import Sequence
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.content import Content

from agentwire_tui.protocol.events import Event, Pane
from agentwire_tui.protocol.turns import MarkSeen
from agentwire_tui.protocol.type_through import LONGEST_INPUT
from agentwire_tui.ui import key_tables
from agentwire_tui.ui.escaped_keys import character_after_escape
from agentwire_tui.ui.formatting import fit, paragraphs, plain
from agentwire_tui.ui.key_tables import KeyAction
from agentwire_tui.ui.live.screen_rows import rows_with_cursor
from agentwire_tui.ui.modals.modal import Modal
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.theme import MUTED
from agentwire_tui.ui.type_through.keys import ESCAPE, inputs_for
from agentwire_tui.ui.type_through.sender import KeySender
from agentwire_tui.ui.widgets.base_screen import NARROWEST
from agentwire_tui.ui.widgets.rows import RowView
from agentwire_tui.ui.widgets.titles import set_subtitle, set_title

(_END,) = key_tables.TYPE_THROUGH
_OTHER_ROWS = 4  # the top bar, two borders and the key bar


class TypeThroughScreen(Modal):
    """The pane is fixed when it opens, and no popup opens over it.

    If the pane stops taking keys it stays open and drops them, so that none acts as a key of the dashboard.
    """

    FILLS_SCREEN: ClassVar[bool] = True
    FREEZES_VIEW: ClassVar[bool] = True
    ACTIONS: ClassVar[Sequence[KeyAction]] = key_tables.TYPE_THROUGH
    DEFAULT_CSS = """
    TypeThroughScreen {
        #frame { border: heavy $accent; border-title-color: $accent; background: $background; padding: 0; }
        &.-stopped #frame { border: heavy $error; border-title-color: $error; }
        &.-stopped #pane { opacity: 50%; }
        KeyBar { margin-top: 0; background: $panel; }
        ToastRack { max-height: 0; }
    }
    """

    def __init__(self, services: AppServices, pane: Pane) -> None:
        super().__init__(services)
        self._pane, self._target = pane, self.state.target(pane)
        self._sender = KeySender(services, self._target, self._redraw_if_open)
        self._banner, self._view = RowView("banner"), RowView("pane")
        self._drawn: object = None

    @property
    def waits_for_replies(self) -> bool:
        return not self.state.hosts.name_of(self._target.pane)

    def compose_body(self) -> ComposeResult:
        yield self._banner
        yield self._view

    def on_mount(self) -> None:
        self.services.events.subscribe(self._on_engine_event)
        self.services.preview(self._target.pane)
        self._sender.start()

    def on_unmount(self) -> None:
        self.services.events.unsubscribe(self._on_engine_event)

    async def take_input(self, event: events.Event) -> bool:
        if isinstance(event, events.Paste):
            if len(event.text) > LONGEST_INPUT:
                self._sender.fail(f"the paste is longer than {LONGEST_INPUT:,} characters, and was not sent")
            self._sender.add(("paste", event.text))
        elif not isinstance(event, events.Key):
            return False
        elif _END.has_key(event.key):
            self._report_look()
            if character_after_escape(event) and "alt+" not in event.key:
                self._sender.add(ESCAPE)
            await self.perform(_END)
        else:
            self._report_look()
            for typed in inputs_for(event):
                self._sender.add(typed)
        return True

    async def perform(self, action: KeyAction, key: str = "") -> None:
        self._sender.end()
        await self.run_before_next_key(self._wait_until_sent(was_stopped=bool(self._sender.failure)))
        if self.app.screen is self:
            self.services.preview(None)
            self.close()

    def on_click(self, event: events.Click) -> None:
        event.prevent_default()  # a click beside the frame, as to focus the terminal, must not end it

    def draw(self, width: int, height: int) -> None:
        state, id = self.state, self._pane["pane"]
        if not state.connected:
            self._sender.fail("the engine has gone")
        elif not state.pane_for(self._target):
            self._sender.fail("the pane has closed")
        elif trouble := state.hosts.trouble_of(id):
            self._sender.fail(trouble)
        elif not self._sender.failure:
            self._pane = state.panes[id]
        preview = state.screens.live(id) if state.pane_for(self._target) else None
        drawn, self._drawn = self._drawn, (self.app.size, self._pane, preview, self._sender.failure)
        if drawn == self._drawn:
            return
        # It covers all but the top bar, so that none of the dashboard's own keys shows.
        width, height = max(self.app.size.width, NARROWEST) - 2, self.app.size.height - _OTHER_ROWS
        banner = self._draw_frame(width)
        self._banner.styles.height = banner_height = min(len(banner), max(1, height - 1))
        self._view.styles.height = height = max(1, height - banner_height)
        self._banner.show(banner)
        if preview:
            self._view.show(rows_with_cursor(preview, width, height, self.app.ansi_theme))
        elif self._pane["watching"] == "ignored":
            self._view.show(paragraphs("This pane is ignored, so its screen is not shown.", width, MUTED))

    def _draw_frame(self, width: int) -> list[Content]:
        """Draws the titles and the key bar, and returns the rows of the banner."""
        pane, failure = self._pane, self._sender.failure
        name, end = self.state.mention_in(pane), _END.key_names[0]
        self.set_class(bool(failure), "-stopped")
        set_title(self.frame, plain("Typing has stopped" if failure else "Typing through"))
        about = " · ".join(dict.fromkeys([pane["agent"] or pane["command"], pane["label"]]))
        set_subtitle(self.frame, fit(plain(about), max(1, width - 4)).rstrip())
        self.key_bar.show([self.hint("end", "close" if failure else "", essential=True)])
        if failure:
            words, style = f"✗ No key goes to {name} any more: {failure}. Press {end}.", "$error"
        else:
            words, style = f"● Every key goes to {name}", "$accent"
        rows = paragraphs(words, width - 2, "")
        return [fit(row.pad_left(1), width).stylize(f"bold $background on {style}") for row in rows]

    def _report_look(self) -> None:
        if self._pane["unseen"] and not self._sender.failure:
            self.services.send_request(MarkSeen(target=self._pane["pane"]), quiet=True)

    def _on_engine_event(self, event: Event) -> None:
        # At once: a screen is the echo of a key, and a host may be up again by the next redraw.
        if event["type"] in ("preview", "host"):
            self.redraw()

    def _redraw_if_open(self) -> None:
        if self in self.services.app.screen_stack:
            self.redraw()

    async def _wait_until_sent(self, was_stopped: bool) -> None:
        await self._sender.finished.wait()
        if self._sender.failure and not was_stopped:
            outcome = "were not sent" if self.waits_for_replies else "may not have arrived"
            self.services.toasts.reply(f"The last keys {outcome}: {self._sender.failure}", "error")
