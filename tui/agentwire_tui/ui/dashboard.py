"""The main screen: it shows one view, and runs the actions that all views share."""

import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType

from agentwire_tui.ui import actions, keymap, views
from agentwire_tui.ui.actions import Action, Situation, find
from agentwire_tui.ui.composer.memory import Memory
from agentwire_tui.ui.live.commands import hit_handlers, pane_handlers
from agentwire_tui.ui.live.view import LiveView
from agentwire_tui.ui.popup.host import PopupHost
from agentwire_tui.ui.services import Services
from agentwire_tui.ui.widgets.action_screen import ActionScreen
from agentwire_tui.ui.widgets.key_bar import Hint
from agentwire_tui.ui.widgets.orderly_screen import OrderlyScreen
from agentwire_tui.ui.widgets.top_bar import ROOM_FOR_VIEWS, TopBar
from agentwire_tui.ui.widgets.view import Handler, View


def _load(where: str) -> Callable[..., ActionScreen]:
    """Most screens are never opened, and the first paint need not wait for them."""
    screen: Callable[..., ActionScreen] = pkgutil.resolve_name(f"{__package__}.{where}")
    return screen


class Dashboard(OrderlyScreen):
    ACTIONS: ClassVar[Sequence[Action]] = views.OF_DASHBOARD
    BINDINGS: ClassVar[list[BindingType]] = actions.bindings(ACTIONS)
    DEFAULT_CSS = "Dashboard > KeyBar { background: $surface; }"

    def __init__(self, services: Services, popups: PopupHost, memory: Memory) -> None:
        super().__init__(services)
        self._popups, self._memory = popups, memory
        self._top_bar = TopBar(self.board)
        self.live = LiveView(services)
        self.views: dict[str, View] = {"live": self.live}
        # Handlers that others add, by action id. A view's own go before them.
        self.commands: dict[str, Callable[[Situation], ActionScreen | None]] = {}

    @property
    def view(self) -> View:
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
        elif isinstance(top := self.app.screen, ActionScreen) and top.FREEZES_VIEW:
            self._top_bar.redraw()
        elif self.view.is_mounted and self.view.is_attached:
            self.view.redraw()
            self._top_bar.redraw()
            self.key_bar.show(self._hints())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Another view's action takes a key only if nothing here does, and then to say where it works."""
        if action == "perform" and self._belongs_elsewhere(find(self.ACTIONS, str(parameters[0]))):
            here = (*views.KINDS[self._top_bar.view].table, *views.SHARED)
            free = not any(parameters[1] in each.current_keys for each in here)
            return free and not self.typing and find(self.ACTIONS, str(parameters[0])) not in keymap.remapped
        return super().check_action(action, parameters)

    def offers(self, action: Action) -> bool:
        return not self._belongs_elsewhere(action) and super().offers(action)

    async def perform(self, action: Action, key: str = "") -> None:
        if self.view.busy and action.id != "quit":
            await self.in_turn(self.view.ready())
            self.view.redraw()
        situation = self.view.situation
        if reason := self._belongs_elsewhere(action, key) or action.why_not(situation):
            self.services.toasts.reply(reason, "warning")
        elif action.id in views.KINDS:
            await self.show(action.id)
        elif action.id == "next_view":
            names = list(views.KINDS)
            await self.show(names[(names.index(self._top_bar.view) + 1) % len(names)])
        elif action in actions.MOVEMENT:
            self.view.active.move(action.id)
        elif action.id == "back":
            if not self.view.back():
                self._switch_to("live")
        elif screen := self._handlers(situation)[action.id]():
            await self.open(screen)
        self.redraw()

    async def show(self, name: str) -> None:
        if name not in self.views:
            view = pkgutil.resolve_name(f"{__package__}.{views.KINDS[name].where}")(self.services)
            view.display = False
            await self.mount(view, before=self.key_bar)
            self.views[name] = view
        self._switch_to(name)

    def on_view_changed(self, message: View.Changed) -> None:
        if message.opened:
            self.app.call_later(self.action_perform, "open", "")
        self.redraw()

    def on_top_bar_clicked(self, message: TopBar.Clicked) -> None:
        self.app.call_later(self.perform, message.action)

    def _belongs_elsewhere(self, action: Action, key: str = "") -> str | None:
        if views.owner(action) in (None, self._top_bar.view):
            return None
        owners = [views.owner(each) for each in self.ACTIONS if each is action or key in each.current_keys]
        return f"Only in the {' or '.join(name.title() for name in owners if name)} view."

    def _handlers(self, now: Situation) -> dict[str, Handler]:
        services, pane, view = self.services, now.pane, self.view
        handlers: dict[str, Handler] = {
            **(pane_handlers(services, pane) if pane else {}),
            **(hit_handlers(services, now.hit) if now.hit else {}),
            "inject": lambda: _load("composer.screen:Composer")(
                services, self._memory, pane or self.live.panes.selected
            ),
            "answer": lambda: self._popups.open(pane["pane"] if pane else None),
            "from_line": lambda: _load("lab.opening:from_line")(services, now),
            "search": lambda: _load("lab.opening:search")(services),
            "zoom": view.zoom,
            "switch": view.zoom,
            "open": lambda: self._open(now),
            "mutes": lambda: _load("dialogs.mutes:Mutes")(services),
            "warnings": lambda: _load("dialogs.warnings:Warnings")(services),
            "start": self._start_engine,
            "palette": lambda: _load("dialogs.palette:Palette")(
                services, lambda: self.view.situation, self.perform, self._select
            ),
            "help": lambda: _load("dialogs.help:Help")(services, now),
            "quit": lambda: services.spawn(self.app.action_quit),
        }
        added: dict[str, Handler] = {name: partial(command, now) for name, command in self.commands.items()}
        return handlers | added | view.handlers(now)

    def _switch_to(self, name: str) -> None:
        self.set_focus(None)
        if name != self._top_bar.view:
            self.view.leave()
            self.view.display = False
        self._top_bar.view = name
        self.view.display = True
        self.view.enter()

    def _open(self, now: Situation) -> None:
        if self.typing:
            self.set_focus(None)
        elif now.view == "live" and now.pane and not now.hit and self.board.prompts.of(now.pane["pane"]):
            self._popups.open(now.pane["pane"])
        elif now.anything_selected:
            self.view.zoom()

    def _select(self, pane_id: str) -> None:
        self._switch_to("live")
        self.live.switch_to(hits=False)
        self.live.panes.select(pane_id)
        self.redraw()

    def _start_engine(self) -> None:
        self.board.disconnect("connecting")
        self.services.engine.start()

    def _hints(self) -> list[Hint]:
        if self.typing:
            return [self.hint("open", "keep filter"), self.hint("back", "clear")]
        now, hint = self.view.situation, self.hint
        hints = [hint("start", essential=True)] if self.board.connection in ("stopped", "failed") else []
        hints += [hint("trust")] if self.services.automation.untrusted else []
        hints += self.view.hints(now)
        if narrow := self.size.width < ROOM_FOR_VIEWS:
            hints.append(hint("next_view", essential=True))
        hints += [hint("palette"), hint("help", essential=True), hint("quit", essential=not narrow)]
        return [
            replace(each, enabled=not each.action.why_not(now)) for each in hints if each.action.current_keys
        ]
