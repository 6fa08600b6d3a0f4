"""Builds the parts, of both ends, through which the hub's chat and portal serve far panes."""

from typing import NamedTuple

from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.chat.feature import ChatFeature
from agentwire_tui.features.hosts.chat.far_claims import Claimed
from agentwire_tui.features.hosts.chat.far_output import StreamedOutput
from agentwire_tui.features.hosts.chat.hub_claims import Claims
from agentwire_tui.features.hosts.chat.hub_output import ChatOutput
from agentwire_tui.features.hosts.far.hubs import Hubs
from agentwire_tui.features.hosts.far.known_hubs import KnownHubs
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.features.hosts.hub.leading import Leading
from agentwire_tui.features.hosts.hub.plans import FarPlans
from agentwire_tui.features.hosts.hub.routing import Routing
from agentwire_tui.features.pane_directory import PaneDirectory
from agentwire_tui.features.sharing import Sharing


class ChatParts(NamedTuple):
    """What those parts need of the other features."""

    panes: PaneDirectory
    sharing: Sharing
    chat: ChatFeature

    def build(
        self, hosts: Hosts, routing: Routing, leading: Leading, hubs: Hubs, known_hubs: KnownHubs
    ) -> list[Feature]:
        """They come last, as one of them opens the links."""
        context = hosts.context
        claims = Claims(context, hosts, leading, self.sharing, self.chat)
        return [
            FarPlans(context, hosts, routing),
            ChatOutput(context, hosts, self.panes, self.chat),
            StreamedOutput(context, hubs),
            Claimed(context, hubs, known_hubs, claims, self.sharing, self.chat),
            claims,
        ]
