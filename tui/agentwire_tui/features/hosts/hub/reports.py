"""Takes the hosts' hits and turns."""

from agentwire_tui.base.topic import Topic
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.protocol.events import Hit
from agentwire_tui.protocol.turns import FeedEntry, Turn


class Reports(Feature):
    def __init__(self, context: EngineContext, hosts: Hosts) -> None:
        super().__init__(context)
        # A hit that this engine is to act on.
        self.hit_taken: Topic[[Host, Hit]] = Topic(context.faults.handler_for("acting on a far hit"))
        hosts.accept(Hit, self._on_hit)
        hosts.accept(Turn, lambda host, turn: context.events.emit(turn))
        hosts.accept(FeedEntry, lambda host, entry: context.events.emit(entry))

    def _on_hit(self, host: Host, hit: Hit) -> None:
        self.context.events.emit(hit)
        self.context.store.add_hit(hit)
        if host.leads:
            self.hit_taken.publish(host, hit)
