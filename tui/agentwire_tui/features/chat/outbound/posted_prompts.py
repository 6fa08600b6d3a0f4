"""Keeps one message for each open prompt or plan in every chat, and brings it up to date."""

import asyncio
import secrets
import time
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.features.chat.channels.client import ChatMessage, PaneRef, digest
from agentwire_tui.features.chat.outbound.outbox import Letter, Rank
from agentwire_tui.features.chat.prompt_text import plan_message, prompt_message
from agentwire_tui.features.chat.sent_messages import Address, Sent
from agentwire_tui.protocol.events import Event, Prompt
from agentwire_tui.protocol.rules import Plan
from agentwire_tui.text.screen import squeeze

if TYPE_CHECKING:
    from agentwire_tui.features.chat.runtime import Hub

# After a start, a prompt that was posted before may take this long to be found again.
_FINDING_SECONDS = 5.0
# Whoever has just answered from a chat also gets the next tab or approval there.
_FOLLOW_UP_SECONDS = 10.0
_NEWS = frozenset({"prompt", "prompt_changed", "prompt_closed", "plan", "plan_closed", "presence"})
_DECIDED = {
    "execute": "✓ Accepted.",
    "modify": "✓ Changes were asked for.",
    "cancel": "✓ Cancelled.",
    "dismiss": "Dismissed.",
    None: "The agent has moved on.",
}


@dataclass(eq=False)
class Notice:
    """One showing of a prompt or plan. An equal one that follows it is another notice."""

    pane: WatchedPane
    subject: Prompt | Plan
    opened: int  # the pane's count of prompts
    ticket: str = field(default_factory=lambda: secrets.token_hex(6))  # in its buttons, and never stored
    letters: dict[Address, Letter] = field(default_factory=dict)
    asides: list[tuple[Address, Letter]] = field(default_factory=list)  # our requests for its free text
    ticked: set[int] = field(default_factory=set)
    asked_for: set[Address] = field(default_factory=set)  # these get it whatever the user's presence
    found_again: float | None = None  # when, if its messages are from before a restart
    is_told: bool = False
    busy: bool = False
    outcome: str = ""

    @property
    def asks(self) -> str:
        """The same for the next engine, which gives a plan another id."""
        if self.subject["type"] == "prompt":
            return f"prompt:{self.subject['id']}"
        return "plan:" + digest(squeeze("".join(self.subject["steps"])))

    @property
    def about(self) -> PaneRef:
        return PaneRef(self.pane.output.recording, self.pane.listed.label)


class Notices:
    def __init__(self, hub: "Hub") -> None:
        self._hub, self._context = hub, hub.context
        self.open: dict[tuple[str, str, int], Notice] = {}
        self._left_over: dict[tuple[Address, str], Sent] = {}  # by the engine before us, with live buttons
        self._answered: dict[str, tuple[float, Address]] = {}
        self._is_running = self._is_due = False
        self._is_finding = True

    def begin(self) -> None:
        self._left_over = {key: sent for key, sent in self._hub.book.messages.items() if sent.offers}
        self._is_running = True
        self._context.events.emitted.subscribe(self._hear)
        asyncio.get_running_loop().call_later(_FINDING_SECONDS, self._stop_finding)
        self.review()

    def close(self) -> None:
        self.review()
        self._is_running = False

    def with_ticket(self, ticket: str) -> Notice | None:
        self.review()
        return next((notice for notice in self.open.values() if notice.ticket == ticket), None)

    def with_message(self, to: Address, id: str) -> Notice | None:
        self.review()
        for notice in self.open.values():
            if any((at, letter.id) == (to, id) for at, letter in (*notice.letters.items(), *notice.asides)):
                return notice
        return None

    def expect_follow_up(self, notice: Notice, to: Address) -> None:
        self._answered[notice.pane.id] = (time.monotonic(), to)

    def show_all(self, to: Address) -> None:
        for notice in self.open.values():
            notice.asked_for.add(to)
        self.review()

    def forget_messages(self, channel: str) -> None:
        for notice in self.open.values():
            notice.letters = {to: letter for to, letter in notice.letters.items() if to.channel != channel}
            notice.asides = [(to, letter) for to, letter in notice.asides if to.channel != channel]

    def review_soon(self) -> None:
        if not self._is_due:
            self._is_due = True
            asyncio.get_running_loop().call_soon(self.review)

    def review(self) -> None:
        self._is_due = False
        if not self._is_running:
            return
        showing = self._showing()
        for key, notice in list(self.open.items()):
            if key not in showing and not notice.busy:
                self._retire(self.open.pop(key))
        for key, (pane, subject) in showing.items():
            if key not in self.open:
                self.open[key] = self._notice(pane, subject)
            self.open[key].subject = subject
            self._show(self.open[key])
        if not self._is_finding:
            self._retire_left_overs()

    def _hear(self, event: Event) -> None:
        if event["type"] == "plan_closed":
            for notice in self.open.values():
                if notice.subject["id"] == event["id"]:
                    notice.outcome = _DECIDED[event["decision"]]
        if event["type"] in _NEWS and (self._hub.lines or self.open):
            self.review_soon()

    def _stop_finding(self) -> None:
        self._is_finding = False
        self.review()

    def _showing(self) -> dict[tuple[str, str, int], tuple[WatchedPane, Prompt | Plan]]:
        panes = self._context.panes.by_id
        showing: dict[tuple[str, str, int], tuple[WatchedPane, Prompt | Plan]] = {
            (pane.output.recording, prompt["id"], pane.prompt.opened): (pane, prompt)
            for pane in panes.values()
            if (prompt := pane.prompt.event)
        }
        for plan in self._context.TEMPORARY_features.plans.offers.values():
            if pane := panes.get(plan["pane"]):
                showing[pane.output.recording, plan["id"], -1] = (pane, plan)
        return showing

    def _notice(self, pane: WatchedPane, subject: Prompt | Plan) -> Notice:
        notice = Notice(pane, subject, pane.prompt.opened)
        if subject["type"] == "prompt":
            notice.ticked = {o["number"] for o in subject["options"] if o["checked"] and not o["free_text"]}
        answered = self._answered.pop(pane.id, None)
        if answered and time.monotonic() - answered[0] < _FOLLOW_UP_SECONDS:
            notice.asked_for.add(answered[1])
        for (to, id), sent in list(self._left_over.items()) if self._is_finding else ():
            if sent.about and (sent.about.recording, sent.asks) == (notice.about.recording, notice.asks):
                del self._left_over[to, id]
                notice.letters[to] = self._letter(notice, id)
                notice.found_again = time.time()
        return notice

    def _letter(self, notice: Notice, id: str | None = None) -> Letter:
        def on_done(letter: Letter) -> None:
            # Only once the user can have seen it may a text with no address be meant for it.
            if letter.offers and not (letter.error or notice.is_told) and self._is_showing(notice):
                notice.is_told = True
                self._context.TEMPORARY_features.away.note_asked(notice.pane.output.recording)

        return Letter(ChatMessage(""), Rank.QUESTION, notice.asks, offers=True, id=id, on_done=on_done)

    def _is_showing(self, notice: Notice) -> bool:
        return notice.subject["type"] == "plan" or notice.pane.prompt.opened == notice.opened

    def _is_wanted(self, notice: Notice) -> bool:
        settings, pane = self._hub.settings, notice.pane
        if notice.subject["type"] == "prompt":
            return self._hub.is_time(settings.chat.prompts) and not pane.output.muted
        is_streamed = settings.chat.plans != "never" and self._hub.streams.follows(pane.output)
        return is_streamed or (self._hub.is_time(settings.chat.plans) and not pane.output.muted)

    def _show(self, notice: Notice) -> None:
        is_wanted = self._is_wanted(notice)
        for to in self._hub.addressed():
            if to not in notice.letters:
                if not (is_wanted or to in notice.asked_for):
                    continue
                notice.letters[to] = self._letter(notice)
                self._hub.streams.interrupt(notice.pane.output, drop=notice.subject["type"] == "plan")
            letter, card = notice.letters[to], self._card_for(notice, to)
            if card != letter.post or letter.error:
                letter.post = card
                self._hub.put(to, letter)

    def _card_for(self, notice: Notice, to: Address) -> ChatMessage:
        line = self._hub.lines[to.channel]
        is_deaf = line.health["state"] == "send_only"
        card = _card(notice, notice.ticket if line.channel.has_buttons and not is_deaf else None)
        if is_deaf:
            card = replace(
                card, footer=f"{card.footer}\n\nReplies are not being read, so answer at the desk."
            )
        elif not card.buttons:
            how = "a number" if notice.subject["type"] == "prompt" else "any changes"
            card = replace(card, footer=f"{card.footer}\n\nReply with [{notice.about.label}] and {how}.")
        return self._hub.redacted(card)

    def _retire(self, notice: Notice) -> None:
        is_gone = self._context.panes.by_id.get(notice.pane.id) is not notice.pane
        outcome = notice.outcome or ("The pane has closed." if is_gone else "✓ Answered or closed elsewhere.")
        card = self._hub.redacted(replace(_card(notice, None), footer=outcome))
        for to, letter in notice.letters.items():
            letter.post, letter.offers, letter.only_edit = card, False, True
            self._hub.put(to, letter)
            if (letter.shown or letter.id) and not self._can_edit(to):
                self._hub.book.note(to, letter.id or letter.asks, Sent(notice.about, notice.asks, False))
        for to, letter in notice.asides:
            letter.post, letter.only_edit = replace(card, text="", detail=""), True
            self._hub.put(to, letter)

    def _retire_left_overs(self) -> None:
        for (to, id), sent in list(self._left_over.items()):
            if (line := self._hub.lines.get(to.channel)) and line.health["state"] in ("up", "send_only"):
                del self._left_over[to, id]
                label = sent.about.label if sent.about else ""
                post = ChatMessage(
                    "This was closed while the engine was not running.", title=label, about=sent.about
                )
                self._hub.book.note(to, id, sent._replace(offers=False))
                self._hub.put(to, Letter(post, asks=sent.asks, id=id, only_edit=True))

    def _can_edit(self, to: Address) -> bool:
        return to.channel in self._hub.lines and self._hub.lines[to.channel].channel.has_edits


def _card(notice: Notice, ticket: str | None) -> ChatMessage:
    subject = notice.subject
    card = (
        prompt_message(subject, ticket, notice.ticked)
        if subject["type"] == "prompt"
        else plan_message(subject, ticket)
    )
    return replace(card, about=notice.about)
