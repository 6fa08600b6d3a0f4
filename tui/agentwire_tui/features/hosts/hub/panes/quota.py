"""Bounds what the hub holds for one host, all of which a new client is sent at once."""

from collections import defaultdict
from collections.abc import Mapping

from agentwire_tui.features.hosts.hub.link.incoming import BadMessage
from agentwire_tui.protocol.wire import encode

MOST_OF_A_TYPE = 2000
MOST_BYTES = 8 << 20


class Quota:
    """Counts one host's panes and prompts, and their bytes."""

    def __init__(self) -> None:
        self._sizes: defaultdict[str, dict[str, int]] = defaultdict(dict)
        self._bytes = 0

    def admit(self, id: str, event: Mapping[str, object]) -> None:
        """Counts the event in place of the last one of its type and id, or raises `BadMessage`."""
        kind, size = str(event["type"]), len(encode(event))
        sizes = self._sizes[kind]
        if id not in sizes and len(sizes) >= MOST_OF_A_TYPE:
            raise BadMessage(f"one host's limit of {MOST_OF_A_TYPE:,} is passed")
        if (total := self._bytes - sizes.get(id, 0) + size) > MOST_BYTES:
            raise BadMessage(f"one host's limit of {MOST_BYTES >> 20} MiB is passed")
        sizes[id], self._bytes = size, total

    def release(self, kind: str, id: str) -> None:
        self._bytes -= self._sizes[kind].pop(id, 0)
