"""The main screen: it shows one view, and runs the actions that all views share."""

import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType

from agentwire_tui.protocol.events import Pane
from agentwire_tui.ui import key_tables, keymap, views
from agentwire_tui.ui.composer.draft_store import DraftStore
from agentwire_tui.ui.key_tables import KeyAction, ViewSelection, find
from agentwire_tui.ui.live.commands import hit_handlers, pane_handlers
from agentwire_tui.ui.live.next_pane import NextPane
from agentwire_tui.ui.live.view import LiveView
from agentwire_tui.ui.popup.controller import PopupController
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.widgets.base_screen import BaseScreen
from agentwire_tui.ui.widgets.dashboard_view import DashboardView, KeyHandler
from agentwire_tui.ui.widgets.key_bar import Hint
from agentwire_tui.ui.widgets.top_bar import ROOM_FOR_VIEWS, TopBar


def _load(where: str) -> Callable[..., BaseScreen]:
    """Imports a screen by its name.

    Most screens are never opened, and the first paint need not wait for them.
    """
    screen: Callable[..., BaseScreen] = pkgutil.resolve_name(f"{__package__}.{where}")
    return screen


class Dashboard(BaseScreen):
    """The top bar, the current view and the key bar."""

    ACTIONS: ClassVar[Sequence[KeyAction]] = views.OF_DASHBOARD
    BINDINGS: ClassVar[list[BindingType]] = key_tables.bindings(ACTIONS)
    DEFAULT_CSS = "Dashboard > KeyBar { background: $surface; }"

    def __init__(self, services: AppServices, popups: PopupController, drafts: DraftStore) -> None:
        super().__init__(services)
        self._popups, self._drafts = popups, drafts
        self._top_bar = TopBar(self.state)
        self._next_pane = NextPane(self.state)
        self.live = LiveView(services)
        self.views: dict[str, DashboardView] = {"live": self.live}
        # Handlers that others add, by action id. A view's own go before them.
        self.commands: dict[str, Callable[[ViewSelection], BaseScreen | None]] = {}

    @property
    def view(self) -> DashboardView:
        return self.views[self._top_bar.view]

    def compose(self) -> ComposeResult:
        yield self._top_bar
        yield self.live
        yield self.key_bar

    def on_mount(self) -> None:
        self.call_after_refresh(self.redraw)

    def on_screen_resume(self) -> None:
        self.call_after_refresh(self.redraw)

    def redraw(self) -> None:
        if any(screen.styles.background.a == 1 for screen in self.app.screen_stack[1:]):  # it is covered
            self.live.preview.follow(None, None)
        elif isinstance(top := self.app.screen, BaseScreen) and top.FREEZES_VIEW:
            self.live.preview.rest()
            self._top_bar.redraw()
        elif self.view.is_mounted and self.view.is_attached:
            self.view.redraw()
            self._top_bar.redraw()
            self.key_bar.show(self._hints())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Whether the action may have its key now.

        Another view's action takes a key only if nothing here does, and then to say where it works.
        """
        if action == "perform" and self._belongs_elsewhere(find(self.ACTIONS, str(parameters[0]))):
            here = (*views.KINDS[self._top_bar.view].table, *views.SHARED)
            free = not any(parameters[1] in each.current_keys for each in here)
            return free and not self.typing and find(self.ACTIONS, str(parameters[0])) not in keymap.remapped
        return super().check_action(action, parameters)

    def offers(self, action: KeyAction) -> bool:
        return not self._belongs_elsewhere(action) and super().offers(action)

    async def perform(self, action: KeyAction, key: str = "") -> None:
        if self.view.busy and action.id != "quit":
            await self.run_before_next_key(self.view.ready())
            self.view.redraw()
        selection = self.view.selection
        if reason := self._belongs_elsewhere(action, key) or action.disabled_reason(selection):
            self.services.toasts.reply(reason, "warning")
        elif action.id in views.KINDS:
            await self.show(action.id)
        elif action.id == "next_view":
            names = list(views.KINDS)
            await self.show(names[(names.index(self._top_bar.view) + 1) % len(names)])
        elif action in key_tables.MOVEMENT:
            self.view.active.move(action.id)
        elif action.id == "back":
            if not self.view.back():
                self._switch_to("live")
        elif screen := self._handlers(selection)[action.id]():
            await self.open(screen)
        self.redraw()
        self.view.acted(action)

    async def show(self, name: str) -> None:
        if name not in self.views:
            view = pkgutil.resolve_name(f"{__package__}.{views.KINDS[name].where}")(self.services)
            view.display = False
            await self.mount(view, before=self.key_bar)
            self.views[name] = view
        self._switch_to(name)

    def on_dashboard_view_changed(self, message: DashboardView.Changed) -> None:
        if message.opened:
            self.app.call_later(self.action_perform, "open", "")
        self.redraw()

    def on_top_bar_clicked(self, message: TopBar.Clicked) -> None:
        self.app.call_later(self.perform, message.action)

    def _belongs_elsewhere(self, action: KeyAction, key: str = "") -> str | None:
        if views.owner(action) in (None, self._top_bar.view):
            return None
        owners = [views.owner(each) for each in self.ACTIONS if each is action or key in each.current_keys]
        return f"Only in the {' or '.join(name.title() for name in owners if name)} view."

    def _handlers(self, selection: ViewSelection) -> dict[str, KeyHandler]:
        services, pane, view = self.services, selection.pane, self.view
        handlers: dict[str, KeyHandler] = {
            **(pane_handlers(services, pane) if pane else {}),
            **(hit_handlers(services, selection.hit) if selection.hit else {}),
            "inject": lambda: _load("composer.screen:Composer")(
                services, self._drafts, pane or self.live.panes.selected
            ),
            "reply": lambda: _load("review.screen:ReviewScreen")(services, self._drafts, pane, "reply"),
            "diff": lambda: _load("review.screen:ReviewScreen")(services, self._drafts, pane, "diff"),
            "tool": lambda: _load("review.own_tool:open_tool")(services, pane),
            "type_through": lambda: self._type_through(pane),
            "answer": lambda: self._popups.open(pane["pane"] if pane else None),
            "next_pane": self._select_next,
            "starter_pack": lambda: _load("lab.opening:starter_pack")(services),
            "from_line": lambda: _load("lab.opening:from_line")(services, selection),
            "search": lambda: _load("lab.opening:search")(services),
            "zoom": view.zoom,
            "switch": view.zoom,
            "open": lambda: self._open(selection),
            "mutes": lambda: _load("modals.mutes:MutesModal")(services),
            "warnings": lambda: _load("modals.warnings:WarningsModal")(services),
            "start": self._start_engine,
            "palette": lambda: _load("modals.palette:PaletteModal")(
                services, lambda: self.view.selection, self.perform, self._select
            ),
            "help": lambda: _load("modals.help:HelpModal")(services, selection),
            "quit": self._quit,
            "quit_and_stop": lambda: _load("modals.quitting:confirm_stop")(services),
        }
        added: dict[str, KeyHandler] = {
            name: partial(command, selection) for name, command in self.commands.items()
        }
        return handlers | added | view.handlers(selection)

    def _switch_to(self, name: str) -> None:
        self.set_focus(None)
        if name != self._top_bar.view:
            self.view.leave()
            self.view.display = False
        self._top_bar.view = name
        self.view.display = True
        self.view.enter()

    def _open(self, selection: ViewSelection) -> None:
        if self.typing:
            self.set_focus(None)
        elif (
            selection.view == "live"
            and selection.pane
            and not selection.hit
            and self.state.prompts.of(selection.pane["pane"])
        ):
            self._popups.open(selection.pane["pane"])
        elif selection.anything_selected:
            self.view.zoom()

    def _type_through(self, pane: Pane | None) -> BaseScreen:
        self.live.preview.follow(None, None)  # a dashboard gets one pane's screen at a time
        return _load("type_through.screen:TypeThroughScreen")(self.services, pane)

    def _select(self, pane_id: str) -> None:
        self._switch_to("live")
        self.live.select_pane(pane_id)
        self.redraw()
        self.live.seen.report()

    def _select_next(self) -> None:
        if pane_id := self._next_pane.after(self.view.selection.pane):
            self._select(pane_id)

    def _quit(self) -> BaseScreen | None:
        if self.state.connected and self.state.overview and self.state.overview["stays_unasked"]:
            return _load("modals.quitting:QuitModal")(self.services)
        self.services.quit()
        return None

    def _start_engine(self) -> None:
        self.state.disconnect("connecting")
        self.services.engine.start()

    def _hints(self) -> list[Hint]:
        if self.typing:
            return [self.hint("open", "keep filter"), self.hint("back", "clear")]
        selection, hint = self.view.selection, self.hint
        hints = [hint("start", essential=True)] if self.state.connection in ("stopped", "failed") else []
        hints += [hint("trust")] if self.services.automation.untrusted else []
        hints += self.view.hints(selection)
        if narrow := self.size.width < ROOM_FOR_VIEWS:
            hints.append(hint("next_view", essential=True))
        hints += [hint("palette"), hint("help", essential=True), hint("quit", essential=not narrow)]
        return [
            replace(each, enabled=not each.action.disabled_reason(selection))
            for each in hints
            if each.action.current_keys
        ]
