"""A client that sends any request by its name on the wire, as another program would."""

from agentwire_tui.protocol.client import Client


class RawClient(Client):
    def request(self, name, /, **fields):
        return self._exchange({"request": name, **fields})
