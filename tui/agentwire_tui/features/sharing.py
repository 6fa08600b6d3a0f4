"""Leaves a chat's bot, or a port, to the hub that shows this engine's panes and wants the same one.

Two engines with one config want the same bots and ports. Only the hub can serve the panes of both.
"""

import asyncio
import contextlib
import hashlib
import os
import socket
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path

from agentwire_tui.base.topic import Topic
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.protocol.link_chat import STARTED_FOR_HUB
from agentwire_tui.store.stored_log import StoredLog

_STORE_KEY = "sharing.left"
_FIRST_CLAIM_SECONDS = 30.0


def bot_digest(identity: str) -> str:
    """Names a bot without giving its token away."""
    return _digest(f"bot/{identity}")


def port_digest(port: int) -> str:
    """Names a port of this machine."""
    return _digest(f"port/{_machine()}/{port}")


class Sharing(Feature):
    """Knows what this engine's features want, and what hubs have claimed. Add it before those features."""

    def __init__(self, context: EngineContext) -> None:
        super().__init__(context)
        self.changed: Topic[[]] = Topic(context.faults.handler_for("sharing a bot or port with a hub"))
        self.claims_changed: Topic[[]] = Topic()  # those that this engine has made of its own hosts
        self._wanted: dict[str, frozenset[str]] = {}  # by feature
        self._left: Mapping[str, str] = {}  # the hub's name, by digest
        self._awaits_hub = os.environ.pop(STARTED_FOR_HUB, None) is not None
        self._news = asyncio.Event()

    @property
    def used(self) -> frozenset[str]:
        """What this engine wants and has not left to a hub, and so claims of its own hosts."""
        return frozenset(filter(self.is_ours, frozenset().union(*self._wanted.values())))

    def uses_any_for(self, feature: str) -> bool:
        return any(map(self.is_ours, self._wanted.get(feature, ())))

    def want(self, feature: str, digests: Collection[str]) -> None:
        if frozenset(digests) != self._wanted.get(feature, frozenset()):
            self._wanted[feature] = frozenset(digests)
            self._announce()

    def is_ours(self, digest: str) -> bool:
        """Whether this engine may take it. One that a hub has started takes nothing until that has spoken."""
        return not self._awaits_hub and digest not in self._left

    def left_to(self, digest: str) -> str | None:
        return self._left.get(digest)

    def leave(self, left: Mapping[str, str]) -> None:
        """Takes all that hubs have claimed now, each with its hub's name."""
        if left != self._left:
            self._left = left
            self.context.store.keep_soon(_STORE_KEY, dict(left) or None)
            self._announce()

    def stop_awaiting_hub(self) -> None:
        if self._awaits_hub:
            self._awaits_hub = False
            self._announce()

    async def next_change(self) -> None:
        await self._news.wait()

    async def until_left(self, digest: str) -> None:
        while self.is_ours(digest):
            await self.next_change()

    async def start(self) -> None:
        self._left = await StoredLog(self.context.store).kept(_STORE_KEY) or {}
        if self._awaits_hub:
            asyncio.get_running_loop().call_later(_FIRST_CLAIM_SECONDS, self.stop_awaiting_hub)

    def _announce(self) -> None:
        self._news.set()
        self._news = asyncio.Event()
        self.changed.publish()


def _digest(name: str) -> str:
    return hashlib.sha256(os.fsencode(name)).hexdigest()[:16]


@cache
def _machine() -> str:
    """Tells this machine from others. Many Linux machines have one name, but not one id."""
    with contextlib.suppress(OSError, ValueError):
        return socket.gethostname() + Path("/etc/machine-id").read_text()
    return socket.gethostname()
