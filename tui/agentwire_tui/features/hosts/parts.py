"""Lists the parts of both ends. Every engine has them all, as it may be a hub, a far host, or both."""

from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.automation.feature import AutomationFeature
from agentwire_tui.features.chat.feature import ChatFeature
from agentwire_tui.features.hosts.far.chat.output import StreamedOutput
from agentwire_tui.features.hosts.far.chat.sharing import ReceivedClaims
from agentwire_tui.features.hosts.far.hubs import Hubs
from agentwire_tui.features.hosts.far.known_hubs import KnownHubs
from agentwire_tui.features.hosts.far.messages.intake import MessageIntake
from agentwire_tui.features.hosts.far.messages.recipients import Recipients
from agentwire_tui.features.hosts.far.out_of_sight import ClientsOutOfSight
from agentwire_tui.features.hosts.far.reports.attention import AttentionLeftToHubs
from agentwire_tui.features.hosts.far.reports.feature import ReportSender
from agentwire_tui.features.hosts.far.tmux_clients import TmuxClients
from agentwire_tui.features.hosts.far.triggers.feature import TriggerReceiver
from agentwire_tui.features.hosts.far.triggers.hub_typing import HubTyping
from agentwire_tui.features.hosts.hub.chat.output import ChatOutput
from agentwire_tui.features.hosts.hub.chat.sharing import ClaimSender
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.features.hosts.hub.jump.attached_panes import AttachedPanes
from agentwire_tui.features.hosts.hub.jump.feature import FarJump
from agentwire_tui.features.hosts.hub.jump.out_of_sight import OutOfSight
from agentwire_tui.features.hosts.hub.lab.feature import FarLab
from agentwire_tui.features.hosts.hub.leading import Leading
from agentwire_tui.features.hosts.hub.messages.addressing import Addressing
from agentwire_tui.features.hosts.hub.messages.answers import FarAnswers
from agentwire_tui.features.hosts.hub.messages.composer import FarComposer
from agentwire_tui.features.hosts.hub.messages.feature import FarMessages
from agentwire_tui.features.hosts.hub.messages.type_through import FarTypeThrough
from agentwire_tui.features.hosts.hub.panes.done_marks import DoneMarks
from agentwire_tui.features.hosts.hub.panes.feature import FarPanes
from agentwire_tui.features.hosts.hub.panes.plans import FarPlans
from agentwire_tui.features.hosts.hub.panes.previews import FarPreviews
from agentwire_tui.features.hosts.hub.panes.recording import FarRecording
from agentwire_tui.features.hosts.hub.panes.status import FarStatus
from agentwire_tui.features.hosts.hub.panes.stored_panes import StoredPanes
from agentwire_tui.features.hosts.hub.reports.feature import Reports
from agentwire_tui.features.hosts.hub.routing import Routing
from agentwire_tui.features.hosts.hub.triggers.acting import FarHitActions
from agentwire_tui.features.hosts.hub.triggers.own_names import OwnNames
from agentwire_tui.features.hosts.hub.triggers.pausing import PauseSender
from agentwire_tui.features.hosts.hub.triggers.sending import TriggerSender
from agentwire_tui.features.hosts.hub.triggers.shared_state import SharedState
from agentwire_tui.features.hosts.hub.waits.feature import FarWaits
from agentwire_tui.features.hosts.hub.warnings import FarWarnings
from agentwire_tui.features.hosts.idle_links import IdleLinks
from agentwire_tui.features.pane_directory import PaneDirectory
from agentwire_tui.features.sharing import Sharing
from agentwire_tui.features.turns.announcer import Announcer


def build_host_features(
    context: EngineContext,
    automation: AutomationFeature,
    announcer: Announcer,
    chat: ChatFeature,
    panes: PaneDirectory,
    sharing: Sharing,
) -> list[Feature]:
    """Returns the parts in the order of their start. They wrap other features' requests, so come last."""
    dispatcher = automation.dispatcher
    return [
        # The link, from the far end and from the hub
        hubs := Hubs(context),
        known_hubs := KnownHubs(context, hubs),
        hosts := Hosts(context),
        routing := Routing(context, hosts),
        leading := Leading(context, hosts),
        warnings := FarWarnings(context, hosts),
        IdleLinks(context, hosts, hubs),
        # Panes and prompts
        far_panes := FarPanes(context, hosts),
        StoredPanes(context, hosts, far_panes),
        FarStatus(context, hosts),
        FarPreviews(context, hosts),
        FarRecording(context, hosts),
        FarPlans(context, hosts, routing),
        # Hits, turns and other reports
        ReportSender(context, hubs, known_hubs, AttentionLeftToHubs(context, known_hubs, announcer)),
        reports := Reports(context, hosts, leading, warnings, announcer, dispatcher.is_crowded),
        DoneMarks(context, hosts),
        # Triggers
        HubTyping(context, known_hubs, dispatcher),
        TriggerReceiver(context, known_hubs, automation),
        OwnNames(context, hosts, automation),
        pauses := PauseSender(context, hosts),
        triggers := TriggerSender(context, hosts, leading, SharedState(context, dispatcher)),
        FarHitActions(context, hosts, reports, automation, triggers, pauses),
        # Messages, answers, keys and waits
        Recipients(context, hubs),
        MessageIntake(context, hubs),
        addressing := Addressing(context, hosts),
        messages := FarMessages(context, hosts, addressing),
        FarComposer(context, hosts, addressing),
        FarAnswers(context, hosts, addressing),
        FarTypeThrough(context, hosts),
        FarWaits(context, hosts, routing, addressing, messages),
        # The lab
        FarLab(context, hosts, routing),
        # Going to a far pane
        TmuxClients(context),
        ClientsOutOfSight(context, hubs),
        attached := AttachedPanes(context, hosts),
        OutOfSight(context, hosts, attached),
        FarJump(context, hosts, attached),
        # Chat, which may open the links as it starts
        ChatOutput(context, hosts, panes, chat),
        StreamedOutput(context, hubs),
        claims := ClaimSender(context, hosts, leading, sharing, chat),
        ReceivedClaims(context, hubs, known_hubs, claims, sharing, chat),
    ]
