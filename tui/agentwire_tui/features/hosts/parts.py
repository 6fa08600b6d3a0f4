"""Builds the parts of both ends. Every engine has them all, as it may be a hub, a far host, or both."""

from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.automation.feature import AutomationFeature
from agentwire_tui.features.hosts.chat.parts import ChatParts
from agentwire_tui.features.hosts.far.hubs import Hubs
from agentwire_tui.features.hosts.far.known_hubs import KnownHubs
from agentwire_tui.features.hosts.far.messages.intake import MessageIntake
from agentwire_tui.features.hosts.far.messages.recipients import Recipients
from agentwire_tui.features.hosts.far.reports.calls import CallsLeftToHubs
from agentwire_tui.features.hosts.far.reports.feature import Outboxes
from agentwire_tui.features.hosts.far.tmux_clients import TmuxClients
from agentwire_tui.features.hosts.hub.answers import FarAnswers
from agentwire_tui.features.hosts.hub.done_marks import DoneMarks
from agentwire_tui.features.hosts.hub.far_panes import FarPanes
from agentwire_tui.features.hosts.hub.far_warnings import FarWarnings
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.features.hosts.hub.idle_links import IdleLinks
from agentwire_tui.features.hosts.hub.jump.attached_panes import AttachedPanes
from agentwire_tui.features.hosts.hub.jump.feature import FarJump
from agentwire_tui.features.hosts.hub.known_panes import KnownPanes
from agentwire_tui.features.hosts.hub.lab.feature import FarLab
from agentwire_tui.features.hosts.hub.last_panes import LastPanes
from agentwire_tui.features.hosts.hub.leading import Leading
from agentwire_tui.features.hosts.hub.messages.composer import FarComposer
from agentwire_tui.features.hosts.hub.messages.requests import FarMessages
from agentwire_tui.features.hosts.hub.previews import FarPreviews
from agentwire_tui.features.hosts.hub.recording import FarRecording
from agentwire_tui.features.hosts.hub.reports.feature import Reports
from agentwire_tui.features.hosts.hub.routing import Routing
from agentwire_tui.features.hosts.hub.status import FarStatus
from agentwire_tui.features.hosts.hub.type_through import FarTypeThrough
from agentwire_tui.features.hosts.hub.waits import FarWaits
from agentwire_tui.features.hosts.trigger_parts import build_trigger_parts
from agentwire_tui.features.turns.announcer import Announcer


def build_host_features(
    context: EngineContext, automation: AutomationFeature, announcer: Announcer, chat_parts: ChatParts
) -> list[Feature]:
    """Returns the parts in the order of their start. They wrap other features' requests, so come last."""
    hosts, hubs = Hosts(context), Hubs(context)
    routing = Routing(context, hosts)
    known_hubs, leading = KnownHubs(context, hubs), Leading(context, hosts)
    far_panes, far_warnings = FarPanes(context, hosts), FarWarnings(context, hosts)
    outboxes = Outboxes(context, hubs, known_hubs, CallsLeftToHubs(context, known_hubs, announcer))
    reports = Reports(context, hosts, leading, far_warnings, announcer, automation.dispatcher.is_crowded)
    link = [far_panes, far_warnings, LastPanes(context, hosts, far_panes), IdleLinks(context, hosts, hubs)]
    messages = _message_parts(context, hosts, hubs, routing)
    attached = AttachedPanes(context, hosts)
    dashboard = [
        FarPreviews(context, hosts),
        attached,
        FarJump(context, hosts, attached),
        TmuxClients(context),
    ]
    chat = chat_parts.build(hosts, routing, leading, hubs, known_hubs)
    reporting = [outboxes, reports, DoneMarks(context, hosts)]
    triggers = build_trigger_parts(automation, hosts, leading, reports, known_hubs)
    return [
        hubs,
        known_hubs,
        hosts,
        leading,
        *link,
        routing,
        *reporting,
        *triggers,
        *messages,
        *dashboard,
        *chat,
    ]


def _message_parts(context: EngineContext, hosts: Hosts, hubs: Hubs, routing: Routing) -> list[Feature]:
    """Returns the parts that pass a client's messages, answers, keys and waits to far panes."""
    panes = KnownPanes(context, hosts)
    messages = FarMessages(context, hosts, panes)
    return [
        Recipients(context, hubs),
        MessageIntake(context, hubs),
        panes,
        messages,
        FarComposer(context, hosts, panes),
        FarAnswers(context, hosts, panes),
        FarWaits(context, hosts, routing, panes, messages),
        FarTypeThrough(context, hosts),
        FarRecording(context, hosts),
        FarStatus(context, hosts),
        FarLab(context, hosts, routing),
    ]
