"""The main screen, and what each of its actions does."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType

from agentwire_tui.protocol.events import Hit, Pane
from agentwire_tui.ui import actions
from agentwire_tui.ui.actions import Action, Situation
from agentwire_tui.ui.dialogs.confirmation import Confirmation
from agentwire_tui.ui.dialogs.dialog import Dialog
from agentwire_tui.ui.dialogs.help import Help
from agentwire_tui.ui.dialogs.mutes import Mutes
from agentwire_tui.ui.dialogs.palette import Palette
from agentwire_tui.ui.dialogs.warnings import Warnings
from agentwire_tui.ui.live.view import LiveView
from agentwire_tui.ui.popup.host import PopupHost
from agentwire_tui.ui.services import Services
from agentwire_tui.ui.widgets.action_screen import ActionScreen
from agentwire_tui.ui.widgets.key_bar import Hint
from agentwire_tui.ui.widgets.top_bar import TopBar


class Dashboard(ActionScreen):
    ACTIONS: ClassVar[Sequence[Action]] = actions.DASHBOARD
    BINDINGS: ClassVar[list[BindingType]] = actions.bindings(actions.DASHBOARD)
    DEFAULT_CSS = "Dashboard > KeyBar { background: $surface; }"

    def __init__(self, services: Services, popups: PopupHost) -> None:
        super().__init__(services)
        self._popups = popups
        self._top_bar = TopBar(self.board)
        self.live = LiveView(services)

    def compose(self) -> ComposeResult:
        yield self._top_bar
        yield self.live
        yield self.key_bar

    def on_mount(self) -> None:
        self.call_after_refresh(self.redraw)

    def redraw(self) -> None:
        if self.live.is_mounted:
            self.live.redraw()
            self._top_bar.refresh()
            self.key_bar.show(self._hints())

    async def perform(self, action: Action, key: str = "") -> None:
        situation = self.live.situation
        if reason := action.why_not(situation):
            self.services.toasts.reply(reason, "warning")
        elif action in actions.MOVEMENT:
            self.live.active.move(action.id)
        elif dialog := self._handlers(situation)[action.id]():
            await self.app.push_screen(dialog)
        self.redraw()

    def on_live_view_changed(self, message: LiveView.Changed) -> None:
        if message.opened:
            self.app.call_later(self.action_perform, "open", "")
        self.redraw()

    def _handlers(self, now: Situation) -> dict[str, Callable[[], Dialog | None]]:
        """A handler returns the dialog that it wants opened."""
        services, pane, hit = self.services, now.pane, now.hit
        return {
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
            "back": self.live.back,
            "palette": lambda: Palette(services, lambda: self.live.situation, self.perform, self._select),
            "help": lambda: Help(services, now),
            "quit": self.app.exit,
        }

    def _open(self, now: Situation) -> None:
        if self.typing:
            self.set_focus(None)
        elif now.pane and not now.hit and self.board.prompts.of(now.pane["pane"]):
            self._popups.open(now.pane["pane"])
        elif now.pane or now.hit:
            self._zoom()

    def _zoom(self) -> None:
        self.set_focus(None)
        self.live.zoomed = not self.live.zoomed
        if self.live.zoomed and self.live.on_hits:
            self.live.hits.pause(browsing=True)

    def _switch(self) -> None:
        self.set_focus(None)
        self.live.switch_to(hits=not self.live.on_hits)

    def _select(self, pane_id: str) -> None:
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
        live, now, hint = self.live, self.live.situation, self.hint
        hints = [hint("start", essential=True)] if self.board.connection in ("stopped", "failed") else []
        if live.zoomed or live.on_hits or self.board.hits.paused or live.filter.value:
            hints.append(hint("back"))
        hints += [hint("answer"), hint("jump"), hint("switch", "panes" if live.on_hits else "hits")]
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
        hints += [hint("zoom"), hint("palette"), hint("help", essential=True), hint("quit", essential=True)]
        return [replace(each, enabled=not each.action.why_not(now)) for each in hints]


def _muted(name: str, muted: bool) -> str:
    return f"Muted {name}. Press u to see all mutes." if muted else f"Unmuted {name}."
