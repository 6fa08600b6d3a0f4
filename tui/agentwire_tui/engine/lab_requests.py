"""The lab's searches."""

from agentwire_tui.engine.part import Part
from agentwire_tui.protocol.server import Peer


class Lab(Part):
    def client_left(self, peer: Peer) -> None:
        pass
