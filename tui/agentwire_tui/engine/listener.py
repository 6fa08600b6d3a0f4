"""Keeps the engine's socket in its place."""

import logging
import os

from agentwire_tui.engine.context import EngineContext
from agentwire_tui.protocol.engine_lock import EngineLock
from agentwire_tui.protocol.server import Server

log = logging.getLogger(__name__)


class SocketListener:
    """Listens on the socket, and again if its file is removed, as a cleaner of temporary files may do."""

    def __init__(self, context: EngineContext, server: Server, lock: EngineLock) -> None:
        self._context, self._server, self._lock = context, server, lock
        self._path = context.paths.socket
        self._socket_file: os.stat_result | None = None

    async def listen(self) -> None:
        await self._server.listen(self._path)
        self._socket_file = self._path.stat()

    async def restore_if_removed(self) -> None:
        context = self._context
        if context.lifetime.stopping.is_set() or self._socket_is_ours():
            return
        try:
            if not self._lock.take_runtime_folder():
                log.warning("another engine has taken this tmux server over, so this one leaves")
                context.lifetime.stop()
                return
            context.paths.create()
        except OSError as error:
            context.events.warn(f"new commands cannot reach the engine: {error}")
            return
        context.panes.close_taps_without_fifo()
        await self.listen()

    def close(self) -> None:
        """Takes no more clients. Those that are connected stay."""
        if self._socket_is_ours():
            self._path.unlink(missing_ok=True)
        self._server.stop_listening()

    def _socket_is_ours(self) -> bool:
        try:
            return bool(self._socket_file and os.path.samestat(self._socket_file, self._path.stat()))
        except OSError:
            return False
