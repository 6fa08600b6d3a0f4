"""Builds the parts that make the user's triggers apply on every host, for both ends."""

from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.automation.feature import AutomationFeature
from agentwire_tui.features.hosts.far.known_hubs import KnownHubs
from agentwire_tui.features.hosts.far.triggers.feature import HubsTriggers
from agentwire_tui.features.hosts.far.triggers.hub_typing import HubTyping
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.features.hosts.hub.leading import Leading
from agentwire_tui.features.hosts.hub.reports.feature import Reports
from agentwire_tui.features.hosts.hub.triggers.acting import FarHitActions
from agentwire_tui.features.hosts.hub.triggers.own_names import OwnNames
from agentwire_tui.features.hosts.hub.triggers.pausing import PauseSender
from agentwire_tui.features.hosts.hub.triggers.sending import TriggerSender
from agentwire_tui.features.hosts.hub.triggers.shared_state import SharedState
from agentwire_tui.features.hosts.hub.triggers.typing_route import HostTypingRoute


def build_trigger_parts(
    automation: AutomationFeature, hosts: Hosts, leading: Leading, reports: Reports, known_hubs: KnownHubs
) -> list[Feature]:
    """Returns the parts. They must start after `known_hubs`."""
    context, dispatcher = automation.context, automation.dispatcher
    state, pauses = SharedState(context, dispatcher), PauseSender(context, hosts)
    sender = TriggerSender(context, hosts, leading, state)
    dispatcher.route = HostTypingRoute(hosts, pauses, dispatcher.delays)
    return [
        HubTyping(context, known_hubs, dispatcher),
        HubsTriggers(context, known_hubs, automation),
        OwnNames(context, hosts, automation),
        pauses,
        sender,
        FarHitActions(context, hosts, reports, automation, sender, state),
    ]
