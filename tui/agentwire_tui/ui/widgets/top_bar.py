"""Draws the top row: the name, who needs the user, and the views."""

from typing import ClassVar

from textual import events
from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from agentwire_tui.base.plurals import counted
from agentwire_tui.ui import key_tables
from agentwire_tui.ui.formatting import plain, spread
from agentwire_tui.ui.key_tables import KeyAction
from agentwire_tui.ui.state.dashboard_state import DashboardState
from agentwire_tui.ui.theme import ALARM, FAINT, KEY, MUTED

# The engine knows a dashboard's pane by this start of its top row.
NAME = " agentwire "
ROOM_FOR_VIEWS, ROOM_FOR_NAMES = 72, 80
_ROOM_FOR_HOSTS = 50
_TROUBLE = {
    "connecting": ("connecting…", MUTED),
    "lost": ("engine lost, restarting…", "bold $error"),
    "stopped": ("engine stopped", "bold $warning"),
    "failed": ("engine failed", "bold $error"),
}


class TopBar(Widget):
    """The dashboard's first row. A click on a view's name shows that view."""

    ALLOW_SELECT: ClassVar[bool] = False
    DEFAULT_CSS = "TopBar { height: 1; background: $surface; text-wrap: nowrap; text-overflow: clip; }"

    class Clicked(Message):
        def __init__(self, action: KeyAction) -> None:
            super().__init__()
            self.action = action

    def __init__(self, state: DashboardState) -> None:
        super().__init__()
        self._state = state
        self.view = "live"
        self._drawn = Content()

    def redraw(self) -> None:
        if not (row := self.render()).is_same(self._drawn):
            self._drawn = row
            self.refresh()

    def render(self) -> Content:
        name = Content.assemble((NAME, "bold $background on $primary"), "  ")
        tabs = Content().join(tab for tab, _ in self._tabs())
        width = self.size.width - name.cell_length - tabs.cell_length - 1
        badges, facts = self._state.badges.values(), self._facts()
        notices = [*(plain(badge.text, badge.style) for badge in badges), *self._notices()]
        kept = 0
        if _dotted([*facts[:1], *notices[: len(badges)]]).cell_length > width:
            notices = [plain(badge.short, badge.style) for badge in badges if badge.short]
            kept = len(notices)
        elif any(badge.short for badge in badges):
            kept = len(badges)
        while True:
            left, right = _dotted(facts), _dotted(notices)
            needed = left.cell_length + (right.cell_length + 1 if right else 0)
            if needed <= width or len(facts) + len(notices) <= 1 + kept:
                return Content.assemble(name, spread(left, right, width), " ", tabs)
            messages, done = self._state.messages, any(pane["unseen"] for pane in self._state.current_panes())
            urgent = (
                1
                + bool(self._hosts_down())
                + len([each for each in (done, messages.unseen_problems(), messages.unfinished) if each])
            )
            (facts if len(facts) > urgent or len(notices) <= kept else notices).pop()

    def _tabs(self) -> list[tuple[Content, KeyAction]]:
        tabs = []
        for action in key_tables.VIEWS if self.size.width >= ROOM_FOR_VIEWS else ():
            current = action.id == self.view
            room = ROOM_FOR_NAMES + (20 if self._state.badges or self._hosts_down() else 0)
            named = current or not action.current_keys or self.size.width >= room
            name = (f"{action.label.title()} " if named else "", "bold" if current else MUTED)
            tab = Content.assemble((f" {action.key_names[0]} ", KEY if current else "$primary 70%"), name)
            tabs.append((tab.stylize_before("on $primary 22%") if current else tab, action))
        return tabs

    def on_click(self, event: events.Click) -> None:
        right = self.size.width
        for tab, action in reversed(self._tabs()):
            if right - tab.cell_length <= event.x < right:
                self.post_message(self.Clicked(action))
            right -= tab.cell_length

    def _facts(self) -> list[Content]:
        """Returns what to say of the engine and the panes, the most important first."""
        state = self._state
        if not state.connected:
            return [Content.styled(*_TROUBLE[state.connection])]
        if state.overview and not state.overview["tmux_running"] and not (state.panes or state.hosts):
            return [Content.styled("tmux is not running", "bold $warning")]
        panes = state.current_panes()
        waiting = sum(map(state.needs_user, panes))
        working = sum(p["state"] == "working" and bool(p["agent"]) and not state.needs_user(p) for p in panes)
        facts = []
        if waiting:
            facts.append(
                Content.styled(f"◆ {waiting} {'needs' if waiting == 1 else 'need'} you", "bold $warning")
            )
        if down := self._hosts_down():
            facts.append(down)
        if unsure := sum(pane.get("may_need_you", False) for pane in panes):
            facts.append(Content.styled(f"◈ {unsure} may need you", "$warning"))
        if done := sum(pane["unseen"] for pane in panes):
            facts.append(Content.styled(f"✓ {done} done", "bold $accent"))
        if trouble := [message["status"] for message in state.messages.unseen_problems()]:
            word = trouble[0] if len(set(trouble)) == 1 else "not delivered"
            facts.append(Content.styled(f"✗ {len(trouble)} {word}", "bold $error"))
        if queued := len(state.messages.unfinished):
            facts.append(Content.styled(f"» {queued} queued", "$primary"))
        if working:
            facts.append(Content.styled(f"● {working} working", "$success"))
        return [*facts, Content.styled(counted(len(state.panes), "pane"), MUTED)]

    def _hosts_down(self) -> Content:
        """Names the host that is down, or counts several. It stands out if one needs attention."""
        down = [host for host in self._state.hosts if host["state"] in ("down", "attention")]
        if not down:
            return Content()
        who = counted(len(down), "host") if self.size.width >= _ROOM_FOR_HOSTS else str(len(down))
        if len(down) == 1 and len(down[0]["host"]) <= self.size.width // 8:
            who = down[0]["host"]
        if any(host["state"] == "attention" for host in down):
            return plain(f" ▲ {who} down ", ALARM)
        return plain(f"◌ {who} down", "bold $error")

    def _notices(self) -> list[Content]:
        state = self._state
        notices = []
        if state.unread_warnings:
            notices.append(Content.styled("▲ " + counted(len(state.unread_warnings), "warning"), "$error"))
        mutes = sum(p["muted"] for p in state.panes.values()) + sum(t["muted"] for t in state.triggers)
        if mutes:
            notices.append(Content.styled(f"{mutes} muted", MUTED))
        return notices


def _dotted(parts: list[Content]) -> Content:
    return Content.styled(" · ", FAINT).join(parts)
