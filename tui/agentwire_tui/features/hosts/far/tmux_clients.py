"""Describes this server's tmux clients to a hub, and selects a pane for it without moving anyone else."""

import asyncio
import contextlib
import os
import time
from collections.abc import Sequence
from typing import NamedTuple

from agentwire_tui.base.errors import Refused
from agentwire_tui.engine.feature import Feature
from agentwire_tui.protocol.jump import (
    WINDOW_VARIABLE,
    ListTmuxClients,
    Selected,
    SelectPane,
    TmuxClient,
    TmuxClientsReply,
)
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.server import Peer
from agentwire_tui.tmux.server import TmuxAbsent, TmuxCommand, TmuxError

IN_USE_SECONDS = 300  # a client whose last key is older than this has been left behind

_FIELDS = (
    *("client_pid", "client_width", "client_height", "client_activity", "client_control_mode"),
    *("client_readonly", "session_id", "window_id", "pane_id", "client_name"),
)


class _Client(NamedTuple):
    pid: int
    size: tuple[int, int]
    key_at: int
    can_type: bool
    session: int
    window: str
    pane: str
    name: str  # its terminal


class TmuxClients(Feature):
    def add_requests(self, router: Router) -> None:
        router.add_with_peer(ListTmuxClients, self._describe_clients)
        router.add_with_peer(SelectPane, self._select_pane)

    async def _describe_clients(self, request: ListTmuxClients, peer: Peer) -> TmuxClientsReply:
        peer.expect_slow_reply()
        clients = [client for client in await self._list_clients() if client.can_type]
        return {"clients": await asyncio.to_thread(list, map(_described, clients))}

    async def _select_pane(self, request: SelectPane, peer: Peer) -> Selected:
        peer.expect_slow_reply()
        pane = await self.context.find_pane(request.target)
        if not pane.in_tmux:
            raise Refused(f"{pane.listed.mention} runs outside tmux, so there is no pane to go to")
        sessions = [address.session_number for address in pane.listed.addresses]
        window = (await self._run(["display-message", "-p", "-t", pane.id, "#{window_id}"])).strip()
        clients, now = await self._list_clients(), time.time()
        own = [client for client in clients if client.pid in request.own_clients and client.can_type]
        others = [client for client in clients if client not in own and now - client.key_at < IN_USE_SECONDS]
        chosen = max(own, key=lambda client: (client.session in sessions, client.key_at), default=None)
        if chosen and chosen.session in sessions:
            sessions.insert(0, chosen.session)
        free = [session for session in sessions if not _moves(others, session, window, pane.id)]
        session = (free or sessions)[0]
        target = f"${session}:.{pane.id}"
        if free and chosen:  # -E leaves the session's environment as it is
            await self._run(["switch-client", "-E", "-c", chosen.name, "-t", target])
        elif free:
            await self._run(["select-window", "-t", target], ["select-pane", "-t", pane.id])
        return {
            "session_number": session,
            "shown_in": chosen.pid if free and chosen else None,
            "is_shared": any(client.session == session for client in others),
            "would_move": not free,
        }

    async def _list_clients(self) -> list[_Client]:
        try:
            listed = await self.context.tmux.run(
                ["list-clients", "-F", " ".join(f"#{{{name}}}" for name in _FIELDS)]
            )
        except TmuxAbsent:
            return []
        except TmuxError as error:
            raise Refused(str(error)) from error
        rows = (line.split(" ", len(_FIELDS) - 1) for line in listed.splitlines())
        return [_parsed(row) for row in rows if len(row) == len(_FIELDS)]

    async def _run(self, *commands: TmuxCommand) -> str:
        try:
            return await self.context.tmux.run(*commands)
        except TmuxError as error:
            raise Refused(str(error)) from error


def _parsed(row: Sequence[str]) -> _Client:
    pid, width, height, key_at, control, read_only = (int(word or 0) for word in row[:6])
    session, window, pane, name = row[6:]
    can_type = not (control or read_only)
    return _Client(pid, (width, height), key_at, can_type, int(session[1:] or -1), window, pane, name)


def _moves(others: Sequence[_Client], session: int, window: str, pane: str) -> bool:
    """Whether selecting the pane moves one of them. A session has one current window, and that one pane."""
    return any(each.pane != pane and (each.session == session or each.window == window) for each in others)


def _described(client: _Client) -> TmuxClient:
    import psutil  # most engines are never asked

    environment, login_age = {}, None
    with contextlib.suppress(psutil.Error, OSError):
        environment = psutil.Process(client.pid).environ()
        login_age = time.time() - psutil.Process(os.getsid(client.pid)).create_time()
    ports = environment.get("SSH_CONNECTION", "").split()[1::2]
    has_ports = len(ports) == 2 and all(map(str.isdecimal, ports))
    return {
        "pid": client.pid,
        "terminal": client.name,
        "size": client.size,
        "window_id": environment.get(WINDOW_VARIABLE),
        "ports": (int(ports[0]), int(ports[1])) if has_ports else None,
        "login_age": login_age,
    }
