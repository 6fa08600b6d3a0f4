"""What the keys that work in every view do."""

from collections.abc import Callable

from agentwire_tui.ui.actions import Situation
from agentwire_tui.ui.services import Services
from agentwire_tui.ui.widgets.action_screen import ActionScreen

Command = Callable[[Situation], ActionScreen | None]

_MODES = {
    "on": "Triggers and rules type again.",
    "paused": "Automatic typing is paused. Your own messages still go.",
    "dry-run": "Dry run: automatic keys are listed, and not typed.",
}


def commands(services: Services) -> dict[str, Command]:
    automation = services.automation

    def open_plan(now: Situation) -> ActionScreen:
        from agentwire_tui.ui.automation.plan import PlanDialog

        own = automation.plan_of(now.pane["pane"]) if now.pane else None
        return PlanDialog(services, own or next(iter(automation.plans.values())))

    def open_consent(now: Situation) -> ActionScreen:
        from agentwire_tui.ui.automation.consent import ConsentDialog

        own = (each for each in automation.untrusted if now.pane and now.pane["pane"] in each["panes"])
        return ConsentDialog(services, next(own, automation.untrusted[0]))

    def choose_theme(_: Situation) -> ActionScreen:
        from agentwire_tui.ui.theme_picker import ThemePicker

        return ThemePicker(services)

    return {
        "plan": open_plan,
        "trust": open_consent,
        "theme": choose_theme,
        "away": lambda _: _toggle_away(services),
        "pause_typing": lambda _: set_typing(
            services, "resume" if automation.typing == "paused" else "paused"
        ),
    }


def set_typing(services: Services, mode: str) -> None:
    services.send("typing", mode=mode, done=lambda reply: _MODES[reply["mode"]])


def _toggle_away(services: Services) -> None:
    """Back from the toggle, presence is detected again. Away for another reason, the user overrules it."""
    presence = services.automation.presence
    if presence and presence["mode"] != "auto":
        services.send("presence", mode="auto", done="Your presence is detected again.")
    elif presence and presence["state"] == "away":
        services.send("presence", mode="here", done="You count as here.")
    else:
        services.send("presence", mode="away", done="You count as away.")
