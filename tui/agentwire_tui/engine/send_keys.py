"""The `send_keys` action: a trigger's text goes through the queue like any other."""

import asyncio
import time
from typing import NamedTuple
from weakref import WeakKeyDictionary

from agentwire_tui.actions.limits import RateLimit
from agentwire_tui.agents.dialog import Dialog
from agentwire_tui.agents.driver import SETTLE_SECONDS
from agentwire_tui.delivery.loops import Key
from agentwire_tui.delivery.message import Message, Rejected, Verdict, checked_text, without_controls
from agentwire_tui.delivery.prompts import asks_plainly
from agentwire_tui.delivery.queue import MOST_WAITING
from agentwire_tui.engine.audience import Audience
from agentwire_tui.engine.fleet import Fleet
from agentwire_tui.engine.pane import WatchedPane
from agentwire_tui.engine.post import Post
from agentwire_tui.engine.targets import find_target
from agentwire_tui.engine.trigger_replies import matched_dialog, matched_line
from agentwire_tui.protocol.wire import Refused
from agentwire_tui.triggers.model import Action, Match
from agentwire_tui.triggers.templates import render

SOURCE = "trigger:"
_DIALOG_FOLLOWS_SECONDS = 2.0
_STOPPED = "the loop breaker stopped"


class _Hit(NamedTuple):
    pane: WatchedPane
    match: Match
    asked: Dialog | None  # the dialog that it matched, as far as that was known at once
    agent: str | None
    time: float


class SendKeys:
    def __init__(self, post: Post, fleet: Fleet, audience: Audience) -> None:
        self._post, self._fleet, self._audience = post, fleet, audience
        self._in_order: WeakKeyDictionary[WatchedPane, asyncio.Lock] = WeakKeyDictionary()
        self._tasks: set[asyncio.Task[None]] = set()
        self._drop_warnings = RateLimit(5, 30)

    def run(self, recording: str, match: Match, action: Action) -> None:
        pane, key = self._post.pane_of(recording), (SOURCE + match.trigger.name, recording)
        if pane is None or key in self._post.loops.stopped or self._post.closing:
            return
        if len(self._tasks) >= MOST_WAITING:
            self._warn(match, pane, "its hits come faster than they can be queued")
            return
        dialog = pane.reading.dialog if pane.reading and action.target is None else None
        asked = dialog if dialog and matched_dialog(match, pane.lanes.scanner.matcher, dialog) else None
        line = f"{match.line} {asked.id}" if asked else match.line
        loop = self._post.loops.hit(key, line, match.text, asks=bool(asked) or asks_plainly(line))
        hit = _Hit(pane, match, asked, pane.status.agent, time.monotonic())
        work = self._break(loop) if loop else self._queue(hit, action)
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def resume(self, trigger: str) -> None:
        self._post.loops.resume(SOURCE + trigger)
        self._audience.standing = [
            warning
            for warning in self._audience.standing
            if not (warning["trigger"] == trigger and warning["message"].startswith(_STOPPED))
        ]

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _queue(self, hit: _Hit, action: Action) -> None:
        pane, match = hit.pane, hit.match
        async with self._in_order.setdefault(pane, asyncio.Lock()):
            try:
                text = checked_text(render(action.keys, _as_plain_text(match)), may_be_empty=True)
                message = Message(text, source=SOURCE + match.trigger.name)
                panes = self._fleet.panes.values()
                target = pane if action.target is None else find_target(action.target, panes)
                if target is pane:
                    await self._address_to_origin(message, hit)
                else:
                    await self._post.address(message, target)
                is_stopped = (message.source, pane.output.recording) in self._post.loops.stopped
                if not (is_stopped or self._is_answered_already(message, target)):
                    await self._post.accept(message, target, origin=pane.output.recording)
            except (Rejected, Refused) as error:
                self._warn(match, pane, str(error))

    async def _address_to_origin(self, message: Message, hit: _Hit) -> None:
        """The rest of a menu, or the dialog about a command, comes a moment after the line that matched."""
        await asyncio.sleep(hit.time + SETTLE_SECONDS - time.monotonic())
        view = await self._post.address(message, hit.pane)
        while not hit.asked and view.reading.state in ("working", "unknown"):
            if time.monotonic() > hit.time + _DIALOG_FOLLOWS_SECONDS:
                break
            await asyncio.sleep(SETTLE_SECONDS)
            view = await self._post.address(message, hit.pane)
        message.agent = hit.agent or message.agent
        asked, showing = hit.asked, view.reading.dialog
        # A menu with no profile may have been seen half printed.
        if showing and not (asked and (hit.agent or asked.question != showing.question)):
            asked = (
                showing if matched_dialog(hit.match, hit.pane.lanes.scanner.matcher, showing, view) else asked
            )
        if asked:
            message.dialog = asked.id
            if hit.asked is None:
                self._post.loops.hit((message.source, hit.pane.output.recording), asked.id, "", asks=True)
        else:
            message.line = matched_line(hit.match, view)

    def _is_answered_already(self, message: Message, pane: WatchedPane) -> bool:
        """A pattern can match one prompt twice, and the second answer would reach the next prompt."""
        return message.is_reply and any(
            parcel.recording == pane.output.recording
            and (parcel.message.dialog, parcel.message.line) == (message.dialog, message.line)
            and parcel.message.verdict.status != "injecting"
            for parcel in self._post.ledger.unfinished
        )

    async def _break(self, loop: list[Key]) -> None:
        names = sorted({source.removeprefix(SOURCE) for source, _ in loop})
        panes = [pane for _, recording in loop if (pane := self._post.pane_of(recording))]
        where = ", ".join(sorted({pane.listed.label for pane in panes}))
        for name in names:
            others = " and ".join(other for other in names if other != name)
            self._audience.warn(
                f"{_STOPPED} trigger {name}, whose send_keys "
                f"{f'forms a loop with {others}' if others else 'feeds itself'} in {where}; "
                "mute and unmute it to let it type there again",
                trigger=name,
                standing=True,
            )
        waiting = [p.message for p in self._post.ledger.unfinished if (p.message.source, p.origin) in loop]
        stopped = Verdict("cancelled", f"{_STOPPED} {' and '.join(names)}")
        await self._post.report({message: stopped for message in waiting if not message.typed})

    def _warn(self, match: Match, pane: WatchedPane, cause: str) -> None:
        if self._drop_warnings.allows():
            name = match.trigger.name
            self._audience.warn(f"trigger {name} sent nothing: {cause}", pane=pane.id, trigger=name)


def _as_plain_text(match: Match) -> Match:
    """What was captured may hold no line break or tab, which a program could take as a key."""

    def plain(text: str | None) -> str | None:
        return text and without_controls(text).replace("\n", " ").replace("\t", " ")

    return match._replace(
        text=plain(match.text) or "",
        groups=tuple(map(plain, match.groups)),
        named={name: plain(value) for name, value in match.named.items()},
    )
