"""The main screen, and what each of its actions does."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType

from agentwire_tui.protocol.events import Hit, Pane
from agentwire_tui.ui import actions
from agentwire_tui.ui.actions import Action, Situation
from agentwire_tui.ui.composer.memory import Memory
from agentwire_tui.ui.composer.screen import Composer
from agentwire_tui.ui.dialogs.confirmation import Confirmation
from agentwire_tui.ui.dialogs.dialog import Dialog
from agentwire_tui.ui.dialogs.help import Help
from agentwire_tui.ui.dialogs.mutes import Mutes
from agentwire_tui.ui.dialogs.palette import Palette
from agentwire_tui.ui.dialogs.warnings import Warnings
from agentwire_tui.ui.live.view import LiveView
from agentwire_tui.ui.popup.host import PopupHost
from agentwire_tui.ui.queue.commands import message_handlers
from agentwire_tui.ui.queue.view import QueueView
from agentwire_tui.ui.services import Services
from agentwire_tui.ui.widgets.action_screen import ActionScreen
from agentwire_tui.ui.widgets.key_bar import Hint
from agentwire_tui.ui.widgets.top_bar import ROOM_FOR_VIEWS, TopBar


class Dashboard(ActionScreen):
    ACTIONS: ClassVar[Sequence[Action]] = (*actions.DASHBOARD, *actions.QUEUE)
    BINDINGS: ClassVar[list[BindingType]] = actions.bindings(ACTIONS)
    DEFAULT_CSS = "Dashboard > KeyBar { background: $surface; }"

    def __init__(self, services: Services, popups: PopupHost, memory: Memory) -> None:
        super().__init__(services)
        self._popups, self._memory = popups, memory
        self._top_bar = TopBar(self.board)
        self.live = LiveView(services)
        self.queue = QueueView(self.board)

    @property
    def view(self) -> LiveView | QueueView:
        return self.queue if self.queue.display else self.live

    def compose(self) -> ComposeResult:
        yield self._top_bar
        yield self.live
        yield self.queue
        yield self.key_bar

    def on_mount(self) -> None:
        self.call_after_refresh(self.redraw)

    def redraw(self) -> None:
        if self.view.is_mounted:
            self.view.redraw()
            self._top_bar.refresh()
            self.key_bar.show(self._hints())

    async def perform(self, action: Action, key: str = "") -> None:
        situation = self.view.situation
        if reason := action.why_not(situation):
            self.services.toasts.reply(reason, "warning")
        elif action in actions.MOVEMENT:
            self.view.active.move(action.id)
        elif dialog := self._handlers(situation)[action.id]():
            await self.app.push_screen(dialog)
        self.redraw()

    def on_live_view_changed(self, message: LiveView.Changed) -> None:
        if message.opened:
            self.app.call_later(self.action_perform, "open", "")
        self.redraw()

    def on_queue_view_changed(self, message: QueueView.Changed) -> None:
        if message.opened:
            self.app.call_later(self.action_perform, "open", "")
        self.redraw()

    def on_top_bar_clicked(self, message: TopBar.Clicked) -> None:
        self.app.call_later(self.perform, message.action)

    def _handlers(self, now: Situation) -> dict[str, Callable[[], Dialog | None]]:
        """A handler returns the dialog that it wants opened."""
        services, pane, hit = self.services, now.pane, now.hit
        return {
            **(message_handlers(services, now.message) if now.message else {}),
            "inject": lambda: Composer(services, self._memory, pane or self.live.panes.selected),
            "live": lambda: self._show(self.live),
            "queue": lambda: self._show(self.queue),
            "answer": lambda: self._popups.open(pane["pane"] if pane else None),
            "jump": lambda: services.send("jump", target=pane["pane"]) if pane else None,
            "interrupt": lambda: self._ask_to_interrupt(pane) if pane else None,
            "zoom": self._zoom,
            "filter": self.live.edit_filter,
            "pause": self.live.hits.resume if self.board.hits.paused else self.live.hits.pause,
            "mute_pane": lambda: self._mute_pane(pane) if pane else None,
            "mute_trigger": lambda: self._mute_trigger(hit) if hit else None,
            "mutes": lambda: Mutes(services),
            "warnings": lambda: Warnings(services),
            "start": self._start_engine,
            "switch": self._switch,
            "open": lambda: self._open(now),
            "back": self._back,
            "palette": lambda: Palette(services, lambda: self.view.situation, self.perform, self._select),
            "help": lambda: Help(services, now),
            "quit": self._quit,
        }

    def _quit(self) -> None:
        self.services.spawn(self.app.action_quit)

    def _show(self, view: LiveView | QueueView) -> None:
        self.set_focus(None)
        self.live.display, self.queue.display = view is self.live, view is self.queue
        self._top_bar.view = "live" if view is self.live else "queue"
        if view is self.queue:
            self.live.preview.follow(None, None)
            self.queue.enter()

    def _back(self) -> None:
        if self.view is self.live:
            self.live.back()
        elif self.queue.zoomed:
            self._zoom()
        else:
            self._show(self.live)

    def _open(self, now: Situation) -> None:
        if self.typing:
            self.set_focus(None)
        elif now.message:
            self._zoom()
        elif now.pane and not now.hit and self.board.prompts.of(now.pane["pane"]):
            self._popups.open(now.pane["pane"])
        elif now.pane or now.hit:
            self._zoom()

    def _zoom(self) -> None:
        self.set_focus(None)
        self.view.zoomed = not self.view.zoomed
        if self.view is self.live and self.live.zoomed and self.live.on_hits:
            self.live.hits.pause(browsing=True)

    def _switch(self) -> None:
        self.set_focus(None)
        if self.view is self.live:
            self.live.switch_to(hits=not self.live.on_hits)
        else:
            self._zoom()

    def _select(self, pane_id: str) -> None:
        self._show(self.live)
        self.live.switch_to(hits=False)
        self.live.panes.select(pane_id)
        self.redraw()

    def _start_engine(self) -> None:
        self.board.disconnect("connecting")
        self.services.engine.start()

    def _ask_to_interrupt(self, pane: Pane) -> Dialog:
        def interrupt() -> None:
            self.services.send("interrupt", target=pane["pane"], done=f"Interrupted {pane['label']}.")

        question = f"Interrupt {pane['agent']} in {pane['label']}?"
        return Confirmation(self.services, "Interrupt", question, interrupt)

    def _mute_pane(self, pane: Pane) -> None:
        muted = not pane["muted"]
        self.services.send("mute", target=pane["pane"], muted=muted, done=_muted(pane["label"], muted))

    def _mute_trigger(self, hit: Hit) -> None:
        muted = not self._trigger_is_muted(hit)
        self.services.send("mute", trigger=hit["trigger"], muted=muted, done=_muted(hit["trigger"], muted))

    def _trigger_is_muted(self, hit: Hit) -> bool:
        return any(trigger["muted"] for trigger in self.board.triggers if trigger["name"] == hit["trigger"])

    def _hints(self) -> list[Hint]:
        if self.typing:
            return [self.hint("open", "keep filter"), self.hint("back", "clear")]
        now, hint = self.view.situation, self.hint
        hints = [hint("start", essential=True)] if self.board.connection in ("stopped", "failed") else []
        hints += self._queue_hints(now) if now.in_queue else self._live_hints(now)
        if narrow := self.size.width < ROOM_FOR_VIEWS:
            hints.append(hint("live" if now.in_queue else "queue", essential=True))
        hints += [hint("palette"), hint("help", essential=True), hint("quit", essential=not narrow)]
        return [replace(each, enabled=not each.action.why_not(now)) for each in hints]

    def _queue_hints(self, now: Situation) -> list[Hint]:
        hint = self.hint
        hints = [hint("back")] * self.queue.zoomed + [hint("force")] * bool(
            now.message and now.message["forceable"]
        )
        if now.message:
            hints += [hint("edit"), hint("cancel"), hint("retry"), hint("sooner"), hint("later")]
        return [*hints, hint("inject"), hint("jump"), hint("zoom", "full text")]

    def _live_hints(self, now: Situation) -> list[Hint]:
        live, hint, hints = self.live, self.hint, []
        if live.zoomed or live.on_hits or self.board.hits.paused or live.filter.value:
            hints.append(hint("back"))
        hints += [hint("answer"), hint("inject")]
        hints += [hint("jump"), hint("switch", "panes" if live.on_hits else "hits")]
        hints += [hint("filter"), hint("pause", "resume" if self.board.hits.paused else "")]
        if live.on_hits:
            hints.append(
                hint("mute_trigger", "unmute trigger" if now.hit and self._trigger_is_muted(now.hit) else "")
            )
        else:
            hints += [
                hint("mute_pane", "unmute" if now.pane and now.pane["muted"] else ""),
                hint("interrupt"),
            ]
        hints += [hint("warnings")] * bool(self.board.unread_warnings)
        return [*hints, hint("zoom")]


def _muted(name: str, muted: bool) -> str:
    return f"Muted {name}. Press u to see all mutes." if muted else f"Unmuted {name}."
