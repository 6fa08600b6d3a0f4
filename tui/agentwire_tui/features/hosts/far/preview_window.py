"""Keeps previews from filling a slow link.

ssh and the kernel buffer megabytes, so a full socket comes too late as a sign. The hub therefore confirms
each preview, and while too many are unconfirmed only each client's latest one waits.
"""

from collections.abc import Callable

from agentwire_tui.protocol.wire import Json

_MOST_UNCONFIRMED = 2


class PreviewWindow:
    def __init__(self, send: Callable[[int, Json], None]) -> None:
        self._send = send
        self._latest: dict[int, Json] = {}  # by client, in the order in which they began to wait
        self._unconfirmed = 0

    def offer(self, client: int, preview: Json) -> None:
        self._latest[client] = preview
        self._send_what_fits()

    def confirm(self) -> None:
        self._unconfirmed = max(0, self._unconfirmed - 1)
        self._send_what_fits()

    def withdraw(self, client: int) -> None:
        self._latest.pop(client, None)

    def _send_what_fits(self) -> None:
        while self._latest and self._unconfirmed < _MOST_UNCONFIRMED:
            client = next(iter(self._latest))
            self._unconfirmed += 1
            self._send(client, self._latest.pop(client))
