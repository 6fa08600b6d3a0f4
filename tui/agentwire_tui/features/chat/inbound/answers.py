"""Presses and texts from a chat. Those that answer no prompt or plan go on to the reply router."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from agentwire_tui.base.errors import Refused
from agentwire_tui.engine import answering
from agentwire_tui.features.chat.channels.client import (
    ButtonPress,
    ChannelUnavailable,
    ChatButton,
    ChatMessage,
    IncomingText,
    PaneRef,
)
from agentwire_tui.features.chat.inbound.routing import TAG, TOO_OLD, is_too_old
from agentwire_tui.features.chat.outbound.outbox import Letter, Rank
from agentwire_tui.features.chat.outbound.posted_prompts import Notice
from agentwire_tui.features.chat.prompt_text import answer_in_words, choices_in, is_numbers, why_not_from_chat
from agentwire_tui.features.chat.sent_messages import Address, Sent
from agentwire_tui.protocol.events import Prompt
from agentwire_tui.protocol.rules import Decision

if TYPE_CHECKING:
    from agentwire_tui.features.chat.runtime import Hub

_AWAIT_TEXT_SECONDS = 600.0
_RECORDING_SECONDS = 1.0
_STALE = "That button is out of date, so nothing was sent."
_CLOSED = "That prompt has closed, so nothing was sent."
_FLAWS = {
    "early": "That came before this engine listened, so nothing was sent.",
    "edited": "An edit does not reach the agent. Send it as a new message.",
    "attachment": "Only text can be sent to an agent, so nothing was sent.",
}
_HELP = """\
Your agents' questions come here, with a button for each option.

Reply to a message to write to its agent, or start with the pane's name: [api] run the tests

/panes lists the agents and what they ask."""

Step = Callable[[], object]


class _Awaited(NamedTuple):
    """The user has pressed a button that needs a text."""

    notice: Notice
    until: float


class Answers:
    def __init__(self, hub: "Hub") -> None:
        self._hub, self._context = hub, hub.context
        self._polled_descriptors: dict[Address, _Awaited] = {}

    async def press(self, press: ButtonPress) -> None:
        if await self._hub.book.is_taken(press.channel, press.key):
            return
        await self._take(press.channel, press.key, {})
        to, (ticket, _, action) = Address(press.channel, press.sender), press.data.partition(":")
        if self._hub.trials.takes(to, ticket, "pressed the button"):
            return
        if (notice := self._hub.notices.with_ticket(ticket)) is None:
            self._hub.say(to, _STALE)
            return
        self._polled_descriptors.pop(to, None)
        if action == "back":
            self._hub.say(to, "No text is awaited now.")
        elif notice.subject["type"] == "prompt":
            self._press_on_prompt(notice, notice.subject, to, action)
        elif action == "modify":
            self._ask_for_text(notice, to, "Send the changes to the plan as your next message.")
        elif action in ("execute", "cancel"):
            self._decide(notice, to, "execute" if action == "execute" else "cancel")

    async def text(self, incoming: IncomingText) -> None:
        book, to = self._hub.book, Address(incoming.channel, incoming.sender)
        if await book.is_taken(incoming.channel, incoming.key):
            return
        if incoming.reply_to and (to, incoming.reply_to) not in book.messages:
            await self._let_sending_finish(to)
        step = self._command(incoming, to) or self._step(incoming, to)
        if callable(step):
            await self._take(incoming.channel, incoming.key, dict(incoming.cursor))
            step()
            return
        keep = {**incoming.cursor, **book.with_taken(incoming.channel, incoming.key)}
        if not await self._context.TEMPORARY_features.away.accept(replace(incoming, about=step), keep):
            raise ChannelUnavailable("a reply cannot be stored, so it is left with the service")
        book.mark_taken(incoming.channel, incoming.key)

    async def _take(self, channel: str, key: str, cursor: dict[str, object]) -> None:
        """Before any key is pressed, so that a crash cannot make it count twice."""
        await self._hub.book.shelf.keep(cursor | self._hub.book.with_taken(channel, key))
        self._hub.book.mark_taken(channel, key)

    async def _let_sending_finish(self, to: Address) -> None:
        """A reply can overtake the service's word on which id its message got."""
        with contextlib.suppress(TimeoutError, KeyError):
            async with asyncio.timeout(_RECORDING_SECONDS):
                async with self._hub.lines[to.channel].outboxes[to.recipient].in_flight:
                    pass

    def _command(self, incoming: IncomingText, to: Address) -> Step | None:
        """Other words after a slash are the agents' own commands."""
        text = incoming.text.strip().lower()
        if self._hub.trials.expects(to, text):
            return lambda: self._hub.trials.takes(to, text, "replied")
        if text in ("/start", "/help"):
            return lambda: self._greet(to)
        if text == "/panes":
            return lambda: self._list_panes(to)
        if incoming.flaw or not text:
            return self._saying(to, _FLAWS[incoming.flaw or "attachment"])
        if incoming.written and is_too_old(incoming.written):
            return self._saying(to, f"Not sent: {TOO_OLD}")
        return None

    def _greet(self, to: Address) -> None:
        self._hub.say(to, _HELP.replace("/panes", "/agentwire panes") if to.channel == "slack" else _HELP)
        self._hub.notices.review()  # before /start, Telegram refuses whatever we send

    def _list_panes(self, to: Address) -> None:
        panes = [pane.event for pane in self._context.panes.by_id.values() if pane.event]
        rows = [f"{pane['label']}  {pane['agent']}  {pane['state']}" for pane in panes if pane["agent"]]
        self._hub.say(to, "\n".join(rows) or "No agent is running.")
        self._hub.notices.show_all(to)

    def _saying(self, to: Address, text: str) -> Step:
        return lambda: self._hub.say(to, text)

    def _step(self, incoming: IncomingText, to: Address) -> Step | PaneRef | None:
        """What to do with the text here, else the pane to name to the router."""
        awaited = self._polled_descriptors.get(to)
        if awaited and time.monotonic() > awaited.until:
            awaited = None
        if incoming.reply_to:
            if (sent := self._hub.book.messages.get((to, incoming.reply_to))) is None:
                return self._saying(to, "That message's pane is not known here, so nothing was sent.")
            notice = self._hub.notices.with_message(to, incoming.reply_to)
            if notice is None and sent.about:
                return self._after_closing(sent, incoming.text, to)
            if notice and not (awaited and awaited.notice is notice):
                return self._reply_to_notice(notice, incoming, to)
        if awaited is None or (not incoming.reply_to and TAG.match(incoming.text)):
            return None
        del self._polled_descriptors[to]
        return lambda: self._give_text(awaited.notice, to, incoming.text)

    def _after_closing(self, sent: Sent, text: str, to: Address) -> Step | PaneRef | None:
        """An answer to a prompt that has closed must not be taken for one to the next."""
        pane = sent.about and self._context.delivery.pane_of(sent.about.recording)
        if sent.asks.startswith("prompt:") and (is_numbers(text) or (pane and pane.prompt.dialog)):
            return self._saying(to, _CLOSED)
        return sent.about

    def _reply_to_notice(self, notice: Notice, incoming: IncomingText, to: Address) -> Step | PaneRef:
        prompt, text = notice.subject, incoming.text
        if prompt["type"] == "plan":
            return notice.about
        # Meanwhile an equal approval may have taken its place. Telegram's clock shows whole seconds.
        is_from_before = notice.found_again and (incoming.written or 0) + 1 < notice.found_again
        if is_from_before and prompt["kind"] != "question":
            return self._saying(
                to, "The engine has restarted since you wrote, so nothing was sent. Answer again."
            )
        if choices := choices_in(text, prompt):
            return lambda: self._answer(notice, prompt, to, choices, None)
        if prompt["kind"] == "question" and any(option["free_text"] for option in prompt["options"]):
            return lambda: self._give_text(notice, to, text)
        return self._saying(
            to, "That is none of the options, so nothing was sent. Press a button, or give its number."
        )

    def _press_on_prompt(self, notice: Notice, prompt: Prompt, to: Address, action: str) -> None:
        option = next((option for option in prompt["options"] if str(option["number"]) == action), None)
        if action == "more":
            self._act(notice, to, lambda: self._reveal(notice))
        elif action == "submit":
            self._answer(notice, prompt, to, _ticks(notice), None)
        elif option is None:
            self._hub.say(to, _STALE)
        elif option["free_text"]:
            self._ask_for_text(notice, to, "Send your answer as your next message.")
        elif prompt["multi"]:
            notice.ticked ^= {option["number"]}
            self._hub.notices.review()
        else:
            self._answer(notice, prompt, to, [action], None)

    def _ask_for_text(self, notice: Notice, to: Address, request: str) -> None:
        self._polled_descriptors[to] = _Awaited(notice, time.monotonic() + _AWAIT_TEXT_SECONDS)
        back = ChatButton("Never mind", f"{notice.ticket}:back")
        post = ChatMessage(request, title=notice.about.label, buttons=[[back]], about=notice.about)
        notice.asides.append((to, letter := Letter(post, Rank.QUESTION, notice.asks)))
        self._hub.put(to, letter)

    def _give_text(self, notice: Notice, to: Address, text: str) -> None:
        if notice.subject["type"] == "plan":
            self._decide(notice, to, "modify", text)
        else:
            self._answer(notice, notice.subject, to, _ticks(notice) if notice.subject["multi"] else [], text)

    def _answer(
        self, notice: Notice, prompt: Prompt, to: Address, choices: list[str], text: str | None
    ) -> None:
        async def answer() -> None:
            await _check_still_showing(notice)
            if refusal := why_not_from_chat(prompt, choices):
                raise Refused(refusal)
            self._hub.notices.expect_follow_up(notice, to)
            await answering.answer(notice.pane, prompt["id"], choices, text)
            notice.outcome = f"✓ Answered on {to.channel}: {answer_in_words(prompt, choices, text)}"
            if (line := self._hub.lines.get(to.channel)) and not line.channel.has_edits:
                self._hub.say(to, notice.outcome)

        self._act(notice, to, answer)

    async def _reveal(self, notice: Notice) -> None:
        await _check_still_showing(notice)
        await answering.reveal(notice.pane, notice.subject["id"])

    def _decide(self, notice: Notice, to: Address, decision: Decision, text: str = "") -> None:
        async def decide() -> None:
            decided = await self._context.TEMPORARY_features.plans.decide(
                notice.subject["id"], decision, text, source=to.channel
            )
            self._hub.post(ChatMessage(decided["message"], about=notice.about), *to)

        self._act(notice, to, decide)

    def _act(self, notice: Notice, to: Address, work: Callable[[], Awaitable[None]]) -> None:
        async def act() -> None:
            try:
                await work()
            except Refused as refusal:
                self._hub.say(to, str(refusal))
            finally:
                notice.busy = False
                self._hub.notices.review()

        if notice.busy:
            self._hub.say(to, f"{notice.about.label} is being answered already; nothing more was sent.")
        else:
            notice.busy = True
            self._hub.finish(act())


async def _check_still_showing(notice: Notice) -> None:
    """Two equal approvals have one id, so the pane's count of prompts tells them apart."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(_RECORDING_SECONDS):
            await notice.pane.caught_up()
    if notice.pane.prompt.opened != notice.opened or notice.pane.prompt.dialog is None:
        raise Refused(_CLOSED)


def _ticks(notice: Notice) -> list[str]:
    return [str(number) for number in sorted(notice.ticked)]
