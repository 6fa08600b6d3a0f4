"""Handles the automation keys that work in every view."""

from collections.abc import Callable

from agentwire_tui.protocol.automation import SetTyping, TypingChoice, TypingReply
from agentwire_tui.protocol.turns import SetPresence
from agentwire_tui.ui.key_tables import ViewSelection
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.widgets.base_screen import BaseScreen

KeyCommand = Callable[[ViewSelection], BaseScreen | None]

_MODES = {
    "on": "Triggers and rules type again.",
    "paused": "Automatic typing is paused. Your own messages still go.",
    "dry-run": "Dry run: automatic keys are listed, and not typed.",
}


def commands(services: AppServices) -> dict[str, KeyCommand]:
    automation = services.automation

    def open_plan(selection: ViewSelection) -> BaseScreen:
        from agentwire_tui.ui.automation.plan import PlanModal

        own = automation.plan_of(selection.pane["pane"]) if selection.pane else None
        return PlanModal(services, own or next(iter(automation.plans.values())))

    def open_consent(selection: ViewSelection) -> BaseScreen:
        from agentwire_tui.ui.automation.consent import ConsentModal

        own = (
            each
            for each in automation.untrusted
            if selection.pane and selection.pane["pane"] in each["panes"]
        )
        return ConsentModal(services, next(own, automation.untrusted[0]))

    def choose_theme(_: ViewSelection) -> BaseScreen:
        from agentwire_tui.ui.modals.theme_picker import ThemePicker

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


def set_typing(services: AppServices, mode: TypingChoice) -> None:
    def outcome(reply: TypingReply) -> str:
        hosts = ", ".join(reply.get("unreached", ()))
        return _MODES[reply["mode"]] + (f" This has not reached {hosts} yet." if hosts else "")

    services.send_request(SetTyping(mode=mode), done=outcome)


def _toggle_away(services: AppServices) -> None:
    """Ends a presence that was set by hand, or else overrules the detected one."""
    presence = services.automation.presence
    if presence and presence["mode"] != "auto":
        services.send_request(SetPresence(mode="auto"), done="Your presence is detected again.")
    elif presence and presence["state"] == "away":
        services.send_request(SetPresence(mode="here"), done="You count as here.")
    else:
        services.send_request(SetPresence(mode="away"), done="You count as away.")
