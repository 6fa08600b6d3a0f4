"""The `send_keys` action: a trigger's text goes through the queue like any other."""

import asyncio

from agentwire_tui.actions.limits import RateLimit
from agentwire_tui.agents.dialog import Dialog, one_line
from agentwire_tui.agents.driver import SETTLE_SECONDS
from agentwire_tui.delivery.loops import Key
from agentwire_tui.delivery.message import Message, Rejected, Verdict, checked_text, without_controls
from agentwire_tui.delivery.prompts import asks_plainly, input_state
from agentwire_tui.delivery.queue import MOST_WAITING
from agentwire_tui.delivery.view import View, legible
from agentwire_tui.engine.audience import Audience
from agentwire_tui.engine.fleet import Fleet
from agentwire_tui.engine.pane import WatchedPane
from agentwire_tui.engine.post import Post
from agentwire_tui.engine.targets import find_target
from agentwire_tui.protocol.wire import Refused
from agentwire_tui.text.redact import redact
from agentwire_tui.triggers.model import Action, Match
from agentwire_tui.triggers.templates import render

SOURCE = "trigger:"
_STOPPED = "the loop breaker stopped"


class SendKeys:
    def __init__(self, post: Post, fleet: Fleet, audience: Audience) -> None:
        self._post, self._fleet, self._audience = post, fleet, audience
        self._in_order = asyncio.Lock()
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
        asked = dialog if dialog and _is_about(match, dialog) else None
        line = f"{match.line} {asked.id}" if asked else match.line
        loop = self._post.loops.hit(key, line, match.text, asks=bool(asked) or asks_plainly(line))
        ready_at = asyncio.get_running_loop().time() + SETTLE_SECONDS
        work = (
            self._break(loop)
            if loop
            else self._queue(pane, match, action, asked, pane.status.agent, ready_at)
        )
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

    async def _queue(
        self,
        pane: WatchedPane,
        match: Match,
        action: Action,
        asked: Dialog | None,
        agent: str | None,
        ready_at: float,
    ) -> None:
        async with self._in_order:
            # The rest of a menu follows the line that matched.
            await asyncio.sleep(ready_at - asyncio.get_running_loop().time())
            try:
                text = checked_text(render(action.keys, _as_plain_text(match)), may_be_empty=True)
                message = Message(text, source=SOURCE + match.trigger.name)
                target = (
                    pane if action.target is None else find_target(action.target, self._fleet.panes.values())
                )
                view = await self._post.address(message, target)
                if target is pane:
                    message.agent = agent or message.agent
                    _tie_to_prompt(message, match, asked, view)
                is_stopped = (message.source, pane.output.recording) in self._post.loops.stopped
                if not (is_stopped or self._is_answered_already(message, target)):
                    await self._post.accept(message, target, origin=pane.output.recording)
            except (Rejected, Refused) as error:
                self._warn(match, pane, str(error))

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


def _tie_to_prompt(message: Message, match: Match, asked: Dialog | None, view: View) -> None:
    showing = view.reading.dialog
    if showing and _is_about(match, showing, view) and (asked is None or asked.question == showing.question):
        asked = asked if asked and view.reading.profile else showing
    if asked:
        message.dialog = asked.id
    elif view.reading.profile is None:
        line = match.line.rstrip().rpartition("\n")[2]
        is_waiting = input_state(view) in ("question", "password", "unclear")
        if is_waiting and legible(line) and legible(line) in legible(redact(view.cursor_line)):
            message.line = view.cursor_line
        elif asks_plainly(line):
            message.line = line  # it has been answered meanwhile, and the recheck will say so


def _is_about(match: Match, dialog: Dialog, view: View | None = None) -> bool:
    """Whether the trigger matched the dialog itself, not the same words in the output above it."""
    options = (f"{option.number}. {option.label} {option.description}" for option in dialog.options)
    parts = [dialog.header or "", dialog.detail, dialog.question, *options]
    if view and view.reading.sighting:
        parts += (view.screen.rows[row] for row in view.reading.sighting.rows)
    line = legible(match.line.rstrip().rpartition("\n")[2])
    return bool(line) and line in legible(redact(one_line(" ".join(parts))))
