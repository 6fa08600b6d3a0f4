"""Handles the shared keys that act on the selected pane or hit, in any view."""

from functools import partial

from agentwire_tui.protocol.events import Hit, Pane
from agentwire_tui.protocol.panes import InterruptAgent, SetMute
from agentwire_tui.ui import key_tables
from agentwire_tui.ui.modals.confirmation import Confirmation
from agentwire_tui.ui.modals.rename import RenameModal
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.widgets.dashboard_view import KeyHandler


def pane_handlers(services: AppServices, pane: Pane) -> dict[str, KeyHandler]:
    send, target, muted = services.send_request, pane["pane"], not pane["muted"]
    label = services.state.mention_in(pane)
    interrupt = partial(send, InterruptAgent(target=target), done=f"Interrupted {label}.")
    question = f"Interrupt {pane['agent']} in {label}?"
    return {
        "jump": partial(services.go_to_pane, target),
        "interrupt": partial(Confirmation, services, "Interrupt", question, interrupt),
        "rename_pane": partial(RenameModal, services, pane),
        "mute_pane": partial(send, SetMute(target=target, muted=muted), done=_muted(label, muted)),
    }


def hit_handlers(services: AppServices, hit: Hit) -> dict[str, KeyHandler]:
    return {"mute_trigger": partial(toggle_mute, services, hit["trigger"])}


def toggle_mute(services: AppServices, trigger: str) -> None:
    muted = not services.state.trigger_is_muted(trigger)
    services.send_request(SetMute(trigger=trigger, muted=muted), done=_muted(trigger, muted))


def _muted(name: str, muted: bool) -> str:
    return (
        f"Muted {name}. Press {key_tables.key_name('mutes')} to see all mutes."
        if muted
        else f"Unmuted {name}."
    )
