"""Holds what the engine does by itself, as far as it has told the dashboard."""

from collections.abc import Sequence
from dataclasses import replace

from agentwire_tui.base.plurals import counted
from agentwire_tui.protocol.automation import AutomationState, Keystroke, TypingMode
from agentwire_tui.protocol.chat import ChannelHealth
from agentwire_tui.protocol.events import Event
from agentwire_tui.protocol.rules import Intervention, Plan, StreamRules, UntrustedProject
from agentwire_tui.protocol.turns import Presence, Turn
from agentwire_tui.ui.state.dashboard_state import Badge, DashboardState

ActivityEntry = Keystroke | Intervention | Turn

MOST_ACTIVITY_ROWS = 500
PLAN_MARK, TRUST_MARK = "plan", "trust"  # keys of `DashboardState.badges`
_TYPING_BADGES = {
    "paused": Badge("‖ typing paused", "bold $warning", short="‖"),
    "dry-run": Badge("◌ dry run", "bold $accent", short="◌"),
}


class AutomationStatus:
    """The typing mode, presence, channels, rules, plans and the activity log, from the engine's events."""

    def __init__(self, state: DashboardState) -> None:
        self._state = state
        self.activity: dict[str, ActivityEntry] = {}  # oldest first
        self.disconnect()

    def pane_name(self, plan: Plan) -> str:
        return self._state.mention_in(plan)

    def disconnect(self) -> None:
        self.typing: TypingMode = "on"
        self.presence: Presence | None = None
        self.rules: StreamRules | None = None
        self.effects: AutomationState | None = None
        self.channels: dict[str, ChannelHealth] = {}
        self.unreached: list[str] = []  # the hosts that do not have the mode of typing yet
        self.plans: dict[str, Plan] = {}
        self._show_badges()

    def apply(self, event: Event) -> None:
        match event["type"]:
            case "keystroke" | "intervention" | "turn":
                self.add([event])
            case "typing":
                self.typing, self.unreached = event["mode"], event.get("unreached", [])
            case "presence":
                self.presence = event
            case "stream_rules":
                self.rules = event
            case "automation":
                self.effects = event
            case "channel":
                self.channels[event["channel"]] = event
            case "plan":
                self.plans[event["id"]] = event
                self._state.pane_marks.setdefault(event["pane"], {})[PLAN_MARK] = Badge(
                    "plan", "bold $accent"
                )
            case "plan_closed":
                self.plans.pop(event["id"], None)
                if self.plan_of(event["pane"]) is None:
                    self._state.pane_marks.get(event["pane"], {}).pop(PLAN_MARK, None)
            case "forgot":
                self.activity = {}  # the view asks for what is left
            case _:
                return
        self._show_badges()

    def add(self, activity: Sequence[ActivityEntry]) -> None:
        """Adds entries to the activity log. One that comes both live and from the log is kept once."""
        known = self.activity | {_identity(entry): entry for entry in activity}
        self.activity = dict(sorted(known.items(), key=lambda item: item[1]["time"])[-MOST_ACTIVITY_ROWS:])

    @property
    def untrusted(self) -> list[UntrustedProject]:
        """The projects whose stream rules wait for the user's consent."""
        return self.rules.get("untrusted", []) if self.rules else []

    def plan_of(self, pane: str) -> Plan | None:
        return next((plan for plan in self.plans.values() if plan["pane"] == pane), None)

    def _typing_badge(self) -> Badge | None:
        badge = _TYPING_BADGES.get(self.typing)
        if badge and self.unreached:
            hosts = self.unreached[0] if len(self.unreached) == 1 else counted(len(self.unreached), "host")
            return replace(badge, text=f"{badge.text}, not on {hosts}")
        return badge

    def _show_badges(self) -> None:
        problems = [name for name, health in self.channels.items() if health["state"] in ("down", "failed")]
        is_away = self.presence is not None and self.presence["state"] == "away"
        badges = {
            "typing": self._typing_badge(),
            PLAN_MARK: Badge(f"≡ {counted(len(self.plans), 'plan')}", "bold $accent", short="≡")
            if self.plans
            else None,
            TRUST_MARK: Badge(f"? {len(self.untrusted)} untrusted", "$warning", short="?")
            if self.untrusted
            else None,
            "channels": Badge(f"✗ {', '.join(problems)} down", "$error", short="✗") if problems else None,
            "presence": Badge("→ away", "$secondary", short="→") if is_away else None,
        }
        for name, badge in badges.items():
            self._state.badges.pop(name, None)
            if badge:
                self._state.badges[name] = badge


def _identity(entry: ActivityEntry) -> str:
    return f"{entry['type']} {entry['time']!r} {entry['pane']} {entry.get('id') or entry.get('keys')}"
