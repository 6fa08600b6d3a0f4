"""Bounds what the hub holds for one host, all of which a new client is sent at once."""

from collections import defaultdict
from collections.abc import Mapping

from agentwire_tui.features.hosts.hub.incoming import BadMessage
from agentwire_tui.protocol.wire import encode

MOST = {"pane": 2000, "prompt": 2000, "delivery": 2000}
LARGEST = {"pane": 16 << 10, "prompt": 1 << 20, "delivery": 512 << 10}
MOST_BYTES = 8 << 20


class Holdings:
    """Counts one host's panes, prompts and unfinished messages, and their bytes."""

    def __init__(self) -> None:
        self._sizes: defaultdict[str, dict[str, int]] = defaultdict(dict)
        self._bytes = 0

    def admit(self, id: str, event: Mapping[str, object]) -> None:
        """Counts the event in place of the last one of its type and id, or raises `BadMessage`."""
        kind, size = str(event["type"]), len(encode(event))
        sizes = self._sizes[kind]
        if size > LARGEST[kind]:
            raise BadMessage(f"the texts are over {LARGEST[kind] >> 10} KiB")
        if id not in sizes and len(sizes) >= MOST[kind]:
            raise BadMessage(f"one host's limit of {MOST[kind]:,} is passed")
        if (total := self._bytes - sizes.get(id, 0) + size) > MOST_BYTES:
            raise BadMessage(f"one host's limit of {MOST_BYTES >> 20} MiB is passed")
        sizes[id], self._bytes = size, total

    def release(self, kind: str, id: str) -> None:
        self._bytes -= self._sizes[kind].pop(id, 0)
