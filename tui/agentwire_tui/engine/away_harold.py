"""Holds Harold's port, and finds out whose pane each turn on it comes from."""

import asyncio
import importlib
import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

from agentwire_tui.away.report import Report
from agentwire_tui.engine.away_announcer import Announcer
from agentwire_tui.engine.away_turns import Turns
from agentwire_tui.engine.pane import WatchedPane
from agentwire_tui.protocol.away import NO_GRPC
from agentwire_tui.protocol.wire import encode
from agentwire_tui.watching.line import line_key

if TYPE_CHECKING:
    from agentwire_tui.engine.engine import Engine

_RETRY_SECONDS = 3.0
_OFFER_SECONDS = 4.0
_LONGEST_TEXT = 50_000


class HaroldPort:
    def __init__(self, engine: "Engine", turns: Turns, announcer: Announcer) -> None:
        self._engine, self._turns, self._announcer = engine, turns, announcer
        self._audience = engine.services.audience
        self.state = "off"  # else `listening`, or why not
        self._address: tuple[str, int] | None = None
        self._task: asyncio.Task[None] | None = None
        self.tried = asyncio.Event()

    def serve(self, address: tuple[str, int] | None) -> None:
        if address != self._address:
            self._address, before = address, self._task
            if before:
                before.cancel()
            self._task = asyncio.create_task(self._serve(address, before))

    async def close(self) -> None:
        self.serve(None)
        if self._task:
            await self._task

    async def own_pane(self, report: Report) -> WatchedPane | None:
        self._engine.start_watching()
        await self._engine.fleet.refresh()
        pane = self._engine.fleet.panes.get(report.pane)
        return (
            pane
            if pane and _has_label(pane, report.label) and await self._turns.shows(pane, report)
            else None
        )

    async def _serve(self, address: tuple[str, int] | None, before: asyncio.Task[None] | None) -> None:
        if before:
            await asyncio.wait([before])
        self._set_state("off")
        if address is None:
            return
        try:
            await asyncio.to_thread(importlib.import_module, "agentwire_tui.channels.harold")
        except ImportError:
            self._set_state(NO_GRPC)
            return
        from agentwire_tui.channels.harold import HaroldServer

        while True:
            server = HaroldServer(self._turn_complete)
            try:
                if await server.listen(*address):
                    self._set_state("listening")
                    await asyncio.Event().wait()
            finally:
                await server.close()
            self._set_state(
                "Harold's port {}:{} cannot be opened: the engine of another tmux server or Harold itself "
                "may hold it. This engine takes over once it is free".format(*address)
            )
            await asyncio.sleep(_RETRY_SECONDS)

    def _set_state(self, state: str) -> None:
        if state != self.state:
            self._audience.withdraw(self.state)
            self.state = state
            if state not in ("off", "listening"):
                self._audience.warn(state, standing=True)
        if state != "off":
            self.tried.set()

    async def _turn_complete(self, pane_id: str, label: str, prompt: str, answer: str, context: str) -> bool:
        report = Report("grpc", pane_id, label, prompt, answer, context)
        if pane := await self.own_pane(report):
            return await self._turns.reported(report, pane)
        if pane_id and await self._another_engine_takes(report):
            # Only one engine holds each channel, and it may be this one.
            return await self._announcer.accept(replace(report.cleaned(), spoken_elsewhere=True))
        if (namesake := self._engine.fleet.panes.get(pane_id)) and not _has_label(namesake, label):
            report = replace(report, pane="")
        return await self._turns.reported(report, None)

    async def _another_engine_takes(self, report: Report) -> bool:
        own = self._engine.places.socket
        sockets = [socket for socket in own.parents[1].glob(f"*/{own.name}") if socket != own]
        fields = {
            key: value[-_LONGEST_TEXT:] for key, value in asdict(report).items() if isinstance(value, str)
        }
        request = encode({"request": "offer_turn", **fields})
        return any(await asyncio.gather(*(_takes(socket, request) for socket in sockets)))


async def _takes(socket: Path, request: bytes) -> bool:
    try:
        async with asyncio.timeout(_OFFER_SECONDS):
            reader, writer = await asyncio.open_unix_connection(socket)
            try:
                writer.write(request)
                return json.loads(await reader.readline()).get("accepted") is True
            finally:
                writer.close()
    except (OSError, ValueError):
        return False


def _has_label(pane: WatchedPane, label: str) -> bool:
    """The stock hook keeps only printable ASCII of it, and may not know it."""
    keys = {line_key(address.label.encode("ascii", "ignore").decode()) for address in pane.listed.addresses}
    return label in ("", "unknown") or line_key(label.encode("ascii", "ignore").decode()) in keys
