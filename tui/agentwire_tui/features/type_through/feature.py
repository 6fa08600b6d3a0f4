"""Types a client's keys into the one pane that it has taken, and keeps everything else from typing there."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from agentwire_tui.base.errors import Refused
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.server import Peer
from agentwire_tui.protocol.type_through import LONGEST_INPUT, StartTypeThrough, StopTypeThrough, TypeThrough
from agentwire_tui.tmux.keyboard import PaneTerminal
from agentwire_tui.tmux.server import TmuxError

# tmux would type any other name as its letters.
_KEY = re.compile(
    r"(C-)?(M-)?(S-)?(Up|Down|Left|Right|Home|End|PPage|NPage|IC|DC|F[1-9]|F1[0-2])"
    r"|(M-)?(Enter|Tab|BSpace|Escape|Space)|BTab|C-(M-)?([a-z\\\]^_]|Space)|M-[!-~]"
)


@dataclass
class _Session:
    """One client's hold on one pane."""

    peer: Peer
    pane: WatchedPane
    terminal: PaneTerminal
    in_order: asyncio.Lock = field(default_factory=asyncio.Lock)


class TypeThroughFeature(Feature):
    """The keys go straight to tmux, past the queue and its logs. No error quotes them."""

    def __init__(self, context: EngineContext) -> None:
        super().__init__(context)
        self._sessions: dict[str, _Session] = {}  # by pane

    def add_requests(self, router: Router) -> None:
        router.add_with_peer(StartTypeThrough, self._start)
        router.add_with_peer(TypeThrough, self._type)
        router.add_with_peer(StopTypeThrough, self._stop)

    def client_left(self, peer: Peer) -> None:
        for session in [each for each in self._sessions.values() if each.peer is peer]:
            self._end(session)

    async def _start(self, request: StartTypeThrough, peer: Peer) -> None:
        pane = await self.context.find_pane(request.target)
        name = pane.listed.mention
        if request.server not in (None, pane.server):
            raise Refused(f"tmux has restarted, and {pane.id} is another pane now")
        if not pane.in_tmux:
            raise Refused(f"{name} is in no pane of this tmux server")
        if any(dashboard.pane == pane.id for dashboard in self.context.events.dashboards):
            raise Refused(f"{name} shows a dashboard")
        if (other := self._sessions.get(pane.id)) and other.peer is not peer and other.pane is pane:
            raise Refused(f"another dashboard is typing in {name}")
        # Not `pane.terminal()`: a wrapper must take these keys for the user's, and no paste is remembered.
        terminal = PaneTerminal(self.context.tmux, pane.server, pane.id)
        session = self._sessions[pane.id] = _Session(peer, pane, terminal)
        pane.is_typed_through = True
        async with session.in_order:
            async with pane.typing:
                pass  # a message that is being typed gets its Enter first
            try:
                await terminal.check()
            except TmuxError as error:
                self._end(session)
                raise Refused(str(error)) from None

    async def _type(self, request: TypeThrough, peer: Peer) -> None:
        session = self._sessions.get(request.pane)
        if session is None or session.peer is not peer:
            raise Refused("this client does not have that pane's keyboard")
        terminal = session.terminal
        send = {"key": terminal.press, "text": terminal.type, "paste": terminal.paste}
        async with session.in_order:
            try:
                for kind, value in _checked(request.inputs):
                    if self._sessions.get(request.pane) is not session:
                        raise Refused("this client no longer has that pane's keyboard")
                    if self.context.panes.by_id.get(request.pane) is not session.pane:
                        raise Refused("the pane has gone")
                    await send[kind](value)
            except (Refused, TmuxError) as error:
                self._end(session)  # the rest of a command is not safe without its start
                raise Refused(str(error)) from None

    async def _stop(self, request: StopTypeThrough, peer: Peer) -> None:
        if (session := self._sessions.get(request.pane)) and session.peer is peer:
            async with session.in_order:
                self._end(session)

    def _end(self, session: _Session) -> None:
        if self._sessions.get(session.pane.id) is session:
            del self._sessions[session.pane.id]
            session.pane.is_typed_through = False


def _checked(inputs: Sequence[object]) -> list[tuple[str, str]]:
    checked = []
    for each in inputs:
        match each:
            case ["key", str(name)] if _KEY.fullmatch(name):
                checked.append(("key", name))
            case ["text" | "paste" as kind, str(text)]:
                checked.append((kind, text))
            case _:
                raise Refused(
                    "each of `inputs` must be a known `key`, a `text` or a `paste`; nothing was sent"
                )
    if sum(len(value) for _, value in checked) > LONGEST_INPUT:
        raise Refused(
            f"at most {LONGEST_INPUT:,} characters can be typed or pasted at once; nothing was sent"
        )
    return checked
