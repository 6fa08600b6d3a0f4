"""The panes' queues. A status is on the disk before anyone acts on it or is told of it."""

import asyncio
import contextlib
from collections.abc import Callable, Mapping, Sequence
from weakref import WeakSet

from agentwire_tui.agents.driver import Terminal
from agentwire_tui.delivery.addressee import address, follow
from agentwire_tui.delivery.courier import NotTyped
from agentwire_tui.delivery.holds import choose
from agentwire_tui.delivery.loops import LoopBreaker
from agentwire_tui.delivery.message import Message, Rejected, Verdict, Withheld
from agentwire_tui.delivery.queue import MessageQueue, QueueFull
from agentwire_tui.delivery.view import View, look
from agentwire_tui.engine.automating.typing_gate import WAS_PAUSED, TypingGate
from agentwire_tui.engine.panes.fleet import Fleet
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.engine.queues.ledger import Ledger, Parcel
from agentwire_tui.engine.queues.route import Route
from agentwire_tui.engine.services import Services
from agentwire_tui.protocol.events import Delivery
from agentwire_tui.protocol.wire import LARGEST_PRIORITY
from agentwire_tui.text.redact import redact
from agentwire_tui.tmux.server import TmuxError

MOST_UNFINISHED = 2000
MOST_UNFINISHED_CHARACTERS = 4 << 20
_FINISH_TYPING_SECONDS = 3.0
_SETTLE_SECONDS = 1.0
_CRASHED = Verdict(
    "unconfirmed", "the engine stopped while it was typing this; look at the pane before a retry"
)
_SECRET_LOST = Verdict("failed", "the engine stopped, and a text for a password prompt is never stored")
_EDITED = Verdict("queued", "waits until it has been edited")
_BEHIND_EDITED = Verdict("queued", "waits behind a message that is being edited")
_PAUSED = Verdict("queued", "waits a moment, to see whether its trigger feeds itself")


class Post:
    def __init__(self, services: Services, fleet: Fleet, on_busy_change: Callable[[], None]) -> None:
        self._services, self._fleet, self._on_busy_change = services, fleet, on_busy_change
        self.ledger = Ledger(services.store)
        self.loops = LoopBreaker()
        self.typing = TypingGate(services)
        self.typing.on_change = self._withdraw_automatic
        self.panes_known = asyncio.Event()
        self.closing = False
        self._routes: dict[str, Route] = {}
        self._was_busy = False
        self._edited: dict[object, Parcel] = {}  # by the client that edits it
        self._withdrawn: WeakSet[Message] = WeakSet()

    @property
    def waiting(self) -> int:
        return sum(len(route.queue) for route in self._routes.values())

    async def load(self) -> None:
        await self.typing.load()
        await self.ledger.load()
        for parcel in self.ledger.unfinished:
            message = parcel.message
            if message.typed or message.verdict.status == "injecting":
                message.verdict = _CRASHED
                self.ledger.note(parcel)
                warning = f"message {message.id} to {parcel.label} is unconfirmed: {_CRASHED.reason}"
                self._services.audience.warn(warning, pane=parcel.pane, standing=True)
            elif message.secret:
                message.verdict = _SECRET_LOST
                self.ledger.note(parcel)
            elif message.is_automatic and self.typing.reason:
                message.verdict = Verdict("cancelled", self.typing.reason)
                self.ledger.note(parcel)
            else:
                self._route(parcel.recording).queue.restore(message)
        await self.ledger.save()
        for route in self._routes.values():
            self._renumber(route)
            route.wake()

    async def tidy(self) -> None:
        self.ledger.expire()
        self._routes = {
            key: route
            for key, route in self._routes.items()
            if route.queue or (route.task and not route.task.done())
        }
        if self.ledger.needs_saving:
            await self.ledger.save()

    async def close(self) -> None:
        self.closing = True
        tasks = [route.task for route in self._routes.values() if route.task]
        if typing := [route.task for route in self._routes.values() if route.task and route.is_typing]:
            for route in self._routes.values():
                route.wake()
            await asyncio.wait(typing, timeout=_FINISH_TYPING_SECONDS)
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self.ledger.save()
        await self.typing.flush()

    def pane_of(self, recording: str) -> WatchedPane | None:
        return next((pane for pane in self._fleet.panes.values() if pane.output.recording == recording), None)

    async def address(self, message: Message, pane: WatchedPane) -> View:
        try:
            view = await look(pane.terminal(), pane.read)
        except (TmuxError, NotTyped, OSError) as error:
            raise Rejected(f"{pane.listed.label}: {error}") from error
        if view.screen.dead:
            raise Rejected(f"the program in {pane.listed.label} has gone")
        address(message, view, self._services.rules.profiles)
        if message.agent is None and pane.status.agent:
            # A half-drawn frame must not free the message for the shell that follows.
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(pane.caught_up(), _SETTLE_SECONDS)
            if pane.status.agent:
                message.agent, message.question = pane.status.agent, None
        return view

    async def follow(self, message: Message, view: View) -> None:
        """Notes what a look tells of the addressee, and erases a text that turns out to be a password."""
        was_secret = message.secret
        follow(message, view)
        if message.secret and not was_secret:
            await self._services.store.forget_history([], [redact(message.text)])
            await self._record([self.ledger.parcels[message.id]], announce_anyway=True)

    async def asks_for_password(self, pane: WatchedPane) -> bool:
        probe = Message("")
        if not pane.status.agent:
            with contextlib.suppress(Rejected):
                await self.address(probe, pane)
        return probe.secret

    async def forecast(self, message: Message, pane: WatchedPane) -> Verdict | None:
        """What the message would wait for."""
        view, route = await self.address(message, pane), self._routes.get(pane.output.recording)
        queue = list(route.queue) if route else []
        if route and len(queue) >= route.queue.limit:
            raise QueueFull(f"the queue of {pane.listed.label} is full")
        ahead = [other for other in queue if other.priority <= message.priority]
        own = choose([message], view, pane.listed.label)[1].get(message)
        return own or choose([*ahead, message], view, pane.listed.label)[1].get(message)

    async def accept(
        self, message: Message, pane: WatchedPane, origin: str = "", first: bool = False
    ) -> Parcel:
        """`first` puts it ahead of all that waits. Raises `Withheld` for automatic text while that is off."""
        if message.is_automatic and not self.typing.admits(pane, message, origin):
            raise Withheld(self.typing.reason)
        if first:
            message.priority, message.order = -LARGEST_PRIORITY, 1
        listed = pane.listed
        parcel = Parcel(message, pane.output.recording, pane.id, listed.session, listed.label, origin=origin)
        self._admit(parcel)
        if not await self.save(parcel, announce_anyway=False):
            message.verdict = Verdict("failed")
            self._route(parcel.recording).queue.remove(message)
            self.ledger.drop(parcel)
            raise Rejected(
                "the store cannot be written, so the message was not queued; see `agentwire-tui doctor`"
            )
        return parcel

    async def retry(self, parcel: Parcel) -> None:
        message = parcel.message
        if self.pane_of(parcel.recording) is None:
            raise Rejected(f"{parcel.label} has gone; send the text to another pane")
        if message.secret:
            raise Rejected("it was for a password prompt, so its text was not kept")
        if message.masked:
            raise Rejected("it had a secret in it, which was not kept; send the text again")
        if message.is_automatic and self.typing.reason:
            raise Withheld(f"{self.typing.reason}; `agentwire-tui typing resume` ends that")
        self._withdrawn.discard(message)
        self._admit(parcel)
        was_typed = message.typed or message.stage == "doubtful" or message.verdict == _CRASHED
        message.stage, message.forced = "doubtful" if was_typed else "new", False
        message.verdict = Verdict("queued")
        if message.question is None:  # a retry may be for a new run of the same agent, program or shell
            message.job, message.addressee_ended = None, False
        await self.save(parcel)

    async def move(self, parcel: Parcel, step: int) -> None:
        moved = self._route(parcel.recording).queue.move(parcel.message, step)
        await self.save(*(self.ledger.parcels[message.id] for message in moved))

    def check_room(self, characters: int) -> None:
        held = sum(len(message.text) for route in self._routes.values() for message in route.queue)
        if characters > 0 and held + characters > MOST_UNFINISHED_CHARACTERS:
            raise QueueFull("the queues are full (4 million characters in all); try again later")

    async def save(self, *parcels: Parcel, announce_anyway: bool = True) -> bool:
        """For what a request has changed, which the route then looks at afresh."""
        for parcel in parcels:
            self._route(parcel.recording).wake()
        return await self._record(parcels, announce_anyway)

    async def report(self, verdicts: Mapping[Message, Verdict], by_courier: bool = False) -> bool:
        """Whether the new statuses are on the disk. Only the courier ends `injecting`."""
        changed = []
        for message, verdict in verdicts.items():
            is_open = not message.finished and (by_courier or not self._is_being_typed(message))
            if is_open and verdict != message.verdict:
                message.verdict = verdict
                changed.append(self.ledger.parcels[message.id])
        return await self._record(changed, announce_anyway=True) if changed else True

    def text_of(self, event: Delivery) -> str:
        """A message's text as it is typed. The event has its secrets masked."""
        parcel = self.ledger.parcels.get(event["id"])
        return parcel.message.text if parcel else event["text"]

    def hold_for_edit(self, client: object, parcel: Parcel | None) -> None:
        """Keeps a message, and those behind it, from going out while a client edits it. None ends that."""
        before = self._edited.pop(client, None)
        if parcel:
            self._edited[client] = parcel
        for each in filter(None, (before, parcel)):
            self._route(each.recording).wake()

    def pause_of(self, message: Message) -> Verdict | None:
        if message.typed:
            return None
        parcel = self.ledger.parcels[message.id]
        for edited in self._edited.values():
            is_in_this_queue = edited.recording == parcel.recording and not edited.message.finished
            if is_in_this_queue and edited.position <= parcel.position:
                return _EDITED if edited is parcel else _BEHIND_EDITED
        return _PAUSED if self.loops.is_paused((message.source, parcel.origin)) else None

    def terminal_for(self, message: Message, pane: WatchedPane) -> Terminal:
        if not message.is_automatic:
            return pane.terminal()
        origin = self.ledger.parcels[message.id].origin
        return self.typing.terminal(pane, message.source, message.cause, origin, message.secret)

    def is_withdrawn(self, message: Message) -> bool:
        return message in self._withdrawn

    async def cancel_withdrawn(self, queue: MessageQueue, pane: WatchedPane | None) -> None:
        reason, verdicts = self.typing.reason or WAS_PAUSED, {}
        for message in filter(self.is_withdrawn, queue):
            left = "; its text is still in the input box" if message.stage == "pasted" else ""
            is_doubtful = message.stage == "entered"
            verdicts[message] = Verdict("unconfirmed" if is_doubtful else "cancelled", reason + left)
            if pane and not message.typed:
                self.typing.log_dropped(pane, message, self.ledger.parcels[message.id].origin)
        await self.report(verdicts, by_courier=True)

    def on_typing(self, message: Message) -> None:
        if origin := self.ledger.parcels[message.id].origin:
            self.loops.typed((message.source, origin), message.shown_text)

    async def keep_displaced(self, pane: WatchedPane, prompt: str) -> None:
        await self._services.store.remember(redact(prompt), pane.output.recording)
        pane.output.warn(
            "put its interrupted prompt back in the input box; it is in the composer's history now"
        )

    async def forget(self, recordings: Sequence[str] | None) -> None:
        """Unfinished messages stay: dropping one is `cancel`."""
        erased = [
            p for p in self.ledger.finished if recordings is None or {p.recording, p.origin} & {*recordings}
        ]
        for parcel in erased:
            self.ledger.drop(parcel)
        await self.ledger.save()
        await self._services.store.forget_history(recordings, [p.message.shown_text for p in erased])

    def _withdraw_automatic(self) -> None:
        """They are not held: when typing goes on, the screen that they were meant for will have gone."""
        for route in self._routes.values():
            self._withdrawn.update(message for message in route.queue if message.is_automatic)
            route.wake()

    def _is_being_typed(self, message: Message) -> bool:
        route = self._route(self.ledger.parcels[message.id].recording)
        return route.is_typing and message.verdict.status == "injecting"

    def _admit(self, parcel: Parcel) -> None:
        if self.closing:
            raise Rejected("the engine is stopping")
        if self.waiting >= MOST_UNFINISHED:
            raise QueueFull(f"the queues are full ({MOST_UNFINISHED} messages in all); try again later")
        self.check_room(len(parcel.message.text))
        try:
            self._route(parcel.recording).queue.add(parcel.message)
        except QueueFull as error:
            raise QueueFull(f"{parcel.label}: {error}") from None

    async def _record(self, parcels: Sequence[Parcel], announce_anyway: bool) -> bool:
        routes = {self._route(parcel.recording) for parcel in parcels}
        for parcel in parcels:
            if pane := self.pane_of(parcel.recording):
                parcel.session, parcel.label = pane.listed.session, pane.listed.label
            if parcel.message.finished:
                self._route(parcel.recording).queue.remove(parcel.message)
            self.ledger.note(parcel)
        shifted = [p.event() for route in routes for p in self._renumber(route) if p not in parcels]
        events = [parcel.event() for parcel in parcels]
        saved = await self.ledger.save()
        audience = self._services.audience
        for event in events:
            if saved or (announce_anyway and event["status"] != "injecting"):
                audience.emit(event)
        for dashboard in audience.dashboards:
            for event in shifted if dashboard.held is None else ():
                dashboard.peer.send(event)
        if self._was_busy != bool(self.waiting):
            self._was_busy = not self._was_busy
            self._on_busy_change()
        return saved

    def _renumber(self, route: Route) -> list[Parcel]:
        shifted = []
        for position, message in enumerate(route.queue):
            if (parcel := self.ledger.parcels[message.id]).position != position:
                parcel.position = position
                shifted.append(parcel)
        return shifted

    def _route(self, recording: str) -> Route:
        if recording not in self._routes:
            self._routes[recording] = Route(self, recording)
        return self._routes[recording]
