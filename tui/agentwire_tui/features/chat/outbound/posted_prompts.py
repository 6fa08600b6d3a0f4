"""Keeps one message for each open prompt or plan in every chat, and edits it as that changes or closes."""

import asyncio
import secrets
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from agentwire_tui.engine.context import EngineContext
from agentwire_tui.features.chat.channel_set import ChannelSet
from agentwire_tui.features.chat.message import ChatAddress, ChatMessage, PaneRef, digest
from agentwire_tui.features.chat.outbound.streaming import OutputStreamer
from agentwire_tui.features.chat.outbox import OutboxItem, SendPriority
from agentwire_tui.features.chat.prompt_text import plan_message, prompt_message
from agentwire_tui.features.chat.sent_messages import SentMessage, SentMessages
from agentwire_tui.features.pane_directory import KnownPane, PaneDirectory
from agentwire_tui.features.turns.presence import UserPresence
from agentwire_tui.protocol.events import Event, Prompt
from agentwire_tui.protocol.rules import Plan
from agentwire_tui.text.screen import squeeze

PROMPT_KEY_PREFIX = "prompt:"

# After a start, a prompt that the previous engine had posted may take this long to be found again.
_RECOVERY_SECONDS = 5.0
# Whoever has just answered from a chat also gets the next tab or approval there.
_FOLLOW_UP_SECONDS = 10.0
_RELEVANT_EVENTS = frozenset(
    {"prompt", "prompt_changed", "prompt_closed", "plan", "plan_closed", "presence", "host"}
)
_PLAN_OUTCOMES = {
    "execute": "✓ Accepted.",
    "modify": "✓ Changes were asked for.",
    "cancel": "✓ Cancelled.",
    "dismiss": "Dismissed.",
    None: "The agent has moved on.",
}


class _PromptKey(NamedTuple):
    """Tells one opening of a prompt or plan from every other."""

    pane: KnownPane
    opening: int | str  # a prompt's place among its pane's, or a plan's id


def _new_ticket() -> str:
    return secrets.token_hex(6)


@dataclass(eq=False)
class PostedPrompt:
    """One opening of a prompt or plan, with its messages. An equal one that follows gets its own."""

    pane: KnownPane
    subject: Prompt | Plan
    ticket: str = field(default_factory=_new_ticket)  # in its buttons, and never stored
    items: dict[ChatAddress, OutboxItem] = field(default_factory=dict)
    text_requests: list[tuple[ChatAddress, OutboxItem]] = field(default_factory=list)  # "Send your answer…"
    ticked: set[int] = field(default_factory=set)  # options, of a prompt that takes several
    requested_by: set[ChatAddress] = field(default_factory=set)  # these get it whatever the user's presence
    recovered_at: float | None = None  # set if its messages are from before a restart
    has_reached_user: bool = False
    is_being_answered: bool = False
    outcome: str = ""  # what its messages say once it has closed

    @property
    def subject_key(self) -> str:
        """Names the subject in a way that outlasts a restart, which gives a plan another id."""
        if self.subject["type"] == "prompt":
            return PROMPT_KEY_PREFIX + self.subject["id"]
        return "plan:" + digest(squeeze("".join(self.subject["steps"])))

    @property
    def pane_ref(self) -> PaneRef:
        return PaneRef(self.pane.recording, self.pane.mention)

    def follow(self, subject: Prompt | Plan) -> None:
        """Takes the subject as it is now. Another serial means that its host's engine has restarted."""
        if subject.get("serial") != self.subject.get("serial"):
            self.ticket, self.recovered_at = _new_ticket(), time.time()
        self.subject = subject

    def message(self, with_buttons: bool) -> ChatMessage:
        """Returns the message that shows the subject as it is now."""
        ticket = self.ticket if with_buttons else None
        who, task = self.pane.mention, self.pane.event["title"]
        if self.subject["type"] == "prompt":
            message = prompt_message(self.subject, ticket, self.ticked, who)
        else:
            message = plan_message(self.subject, ticket, who)
        return replace(message, title=message.title + (f" · {task}" if task else ""), pane=self.pane_ref)


class PostedPrompts:
    """Follows every open prompt and plan. `sync` compares them with the chats, and queues what differs."""

    def __init__(
        self,
        context: EngineContext,
        channels: ChannelSet,
        sent: SentMessages,
        streamer: OutputStreamer,
        presence: UserPresence,
        panes: PaneDirectory,
        on_posted: Callable[[KnownPane], None],
    ) -> None:
        """`on_posted` is called when a pane's prompt or plan first reaches a chat."""
        self._context = context
        self._channels = channels
        self._sent = sent
        self._streamer = streamer
        self._presence = presence
        self._panes = panes
        self._on_posted = on_posted
        self._open: dict[_PromptKey, PostedPrompt] = {}
        # Messages of the previous engine that still show a prompt as open.
        self._left_over: dict[tuple[ChatAddress, str], SentMessage] = {}
        self._last_answers: dict[str, tuple[float, ChatAddress]] = {}  # when and by whom, by pane id
        self._is_running = False
        self._is_sync_due = False
        self._recovering: set[str | None] = set()  # hosts, and None for this tmux server
        self._recovery_timers: dict[str | None, asyncio.TimerHandle] = {}

    def start(self) -> None:
        """Starts to post. Call it once the sent messages and the panes are known."""
        self._is_running = True
        self._context.events.emitted.subscribe(self._on_event)
        self.recover(self._sent.by_id)
        self.sync()

    def recover(self, messages: Mapping[tuple[ChatAddress, str], SentMessage]) -> None:
        """Takes messages of another engine. Each that shows an open prompt is kept for it, or else closed."""
        for key, sent in messages.items():
            if sent.awaits_answer:
                self._left_over[key] = sent
                self._recovering.add(host := self._host_of(sent))
                self._time_recovery(host)
        self.sync_soon()

    def close(self) -> None:
        self.sync()
        self._is_running = False

    def find_by_ticket(self, ticket: str) -> PostedPrompt | None:
        """Returns the prompt or plan that a button belongs to, if that is still open."""
        self.sync()
        return next((posted for posted in self._open.values() if posted.ticket == ticket), None)

    def find_by_message(self, to: ChatAddress, id: str) -> PostedPrompt | None:
        """Returns the prompt or plan that a message of ours belongs to, if that is still open."""
        self.sync()
        for posted in self._open.values():
            for address, item in (*posted.items.items(), *posted.text_requests):
                if (address, item.id) == (to, id):
                    return posted
        return None

    def expect_follow_up(self, posted: PostedPrompt, to: ChatAddress) -> None:
        """Sends the pane's next prompt to the user who answers this one, if it follows soon."""
        self._last_answers[posted.pane.id] = (time.monotonic(), to)

    def send_all(self, to: ChatAddress) -> None:
        """Sends every open prompt and plan that this user does not have yet."""
        for posted in self._open.values():
            posted.requested_by.add(to)
        self.sync()

    def forget_messages(self, channel: str) -> None:
        """Forgets what was sent on a channel, so that the open prompts are sent there anew."""
        for posted in self._open.values():
            posted.items = {to: item for to, item in posted.items.items() if to.channel != channel}
            posted.text_requests = [(to, item) for to, item in posted.text_requests if to.channel != channel]

    def sync_soon(self) -> None:
        if not self._is_sync_due:
            self._is_sync_due = True
            asyncio.get_running_loop().call_soon(self.sync)

    def sync(self) -> None:
        """Queues a message or an edit for each prompt or plan that has opened, changed or closed."""
        self._is_sync_due = False
        if not self._is_running:
            return
        showing = self._showing()
        for key, posted in list(self._open.items()):
            if key not in showing and not posted.is_being_answered:
                self._show_as_closed(self._open.pop(key))
        for key, subject in showing.items():
            if key not in self._open:
                self._open[key] = self._begin(key.pane, subject)
            self._open[key].follow(subject)
            self._adopt_left_overs(self._open[key])
            self._show_as_open(self._open[key])
        self._close_left_overs()

    def _on_event(self, event: Event) -> None:
        if event["type"] == "plan_closed":
            for posted in self._open.values():
                if (posted.pane.id, posted.subject["id"]) == (event["pane"], event["id"]):
                    posted.outcome = _PLAN_OUTCOMES[event["decision"]]
        elif event["type"] == "host" and event["host"] in self._recovering:
            self._time_recovery(event["host"])
        elif event["type"] == "pane" and event["state"] == "gone" and self._open:
            self.sync_soon()
        if event["type"] in _RELEVANT_EVENTS and (self._channels.connections or self._open):
            self.sync_soon()

    def _host_of(self, sent: SentMessage) -> str | None:
        return self._panes.host_in(sent.pane.recording) if sent.pane else None

    def _time_recovery(self, host: str | None) -> None:
        """Gives a host's prompts time to be found again, which counts from when it is up."""
        if timer := self._recovery_timers.pop(host, None):
            timer.cancel()
        if not self._panes.why_unreachable(host):
            loop = asyncio.get_running_loop()
            self._recovery_timers[host] = loop.call_later(_RECOVERY_SECONDS, self._end_recovery, host)

    def _end_recovery(self, host: str | None) -> None:
        self._recovering.discard(host)
        self.sync()

    def _showing(self) -> dict[_PromptKey, Prompt | Plan]:
        """Returns the prompts and plans that are open in the panes now."""
        showing: dict[_PromptKey, Prompt | Plan] = {}
        for pane in self._panes.by_id.values():
            # A message about a password would invite it into the chat.
            if pane.prompt and pane.prompt["kind"] != "secret":
                showing[_PromptKey(pane, pane.prompts_opened)] = pane.prompt
            if pane.plan:
                showing[_PromptKey(pane, pane.plan["id"])] = pane.plan
        return showing

    def _begin(self, pane: KnownPane, subject: Prompt | Plan) -> PostedPrompt:
        posted = PostedPrompt(pane, subject)
        if subject["type"] == "prompt":
            posted.ticked = {
                option["number"]
                for option in subject["options"]
                if option["checked"] and not option["free_text"]
            }
        if pane.id in self._last_answers:
            answered_at, answered_by = self._last_answers.pop(pane.id)
            if time.monotonic() - answered_at < _FOLLOW_UP_SECONDS:
                posted.requested_by.add(answered_by)
        return posted

    def _adopt_left_overs(self, posted: PostedPrompt) -> None:
        """Takes over the messages that the previous engine sent for it, to edit them and not send again."""
        for (to, id), sent in reversed(list(self._left_over.items())):
            is_same_pane = sent.pane and sent.pane.recording == posted.pane.recording
            is_due = to not in posted.items and posted.pane.host in self._recovering
            if is_same_pane and is_due and sent.subject_key == posted.subject_key:
                del self._left_over[to, id]
                posted.items[to] = self._new_item(posted, id)
                posted.recovered_at = time.time()

    def _new_item(self, posted: PostedPrompt, id: str | None = None) -> OutboxItem:
        """Returns an item whose message `_show_as_open` fills in."""

        def on_done(item: OutboxItem) -> None:
            # Only once the user can have seen it may a text with no address be meant for it.
            is_open = posted.subject["type"] == "plan" or posted.pane.still_shows(posted.subject)
            if is_open and item.awaits_answer and not item.error and not posted.has_reached_user:
                posted.has_reached_user = True
                self._on_posted(posted.pane)

        return OutboxItem(
            ChatMessage(""),
            SendPriority.INTERACTIVE,
            posted.subject_key,
            awaits_answer=True,
            id=id,
            on_done=on_done,
        )

    def _is_wanted(self, posted: PostedPrompt) -> bool:
        """Whether the settings ask for it to be sent to everyone now."""
        settings, pane = self._context.active_config.settings.chat, posted.pane
        if self._panes.why_unreachable(pane.host):
            return False  # it may have closed long ago
        if posted.subject["type"] == "prompt":
            return self._presence.satisfies(settings.prompts) and not pane.event["muted"]
        if settings.plans != "never" and self._streamer.is_streaming(pane):
            return True
        return self._presence.satisfies(settings.plans) and not pane.event["muted"]

    def _show_as_open(self, posted: PostedPrompt) -> None:
        is_wanted = self._is_wanted(posted)
        for to in self._channels.addresses():
            if to not in posted.items:
                if not (is_wanted or to in posted.requested_by):
                    continue
                posted.items[to] = self._new_item(posted)
                self._streamer.interrupt(posted.pane.recording, drop_batch=posted.subject["type"] == "plan")
            item, message = posted.items[to], self._message_for(posted, to)
            if message != item.message or item.error:
                item.message = message
                self._channels.put(to, item)

    def _message_for(self, posted: PostedPrompt, to: ChatAddress) -> ChatMessage:
        """Returns its message for one channel, with advice on how to answer where there are no buttons."""
        connection = self._channels.connections[to.channel]
        is_send_only = connection.health["state"] == "send_only"
        message = posted.message(with_buttons=connection.channel.service.has_buttons and not is_send_only)
        if is_send_only:
            advice = "Replies are not being read, so answer at the desk."
        elif not message.buttons:
            what = "a number" if posted.subject["type"] == "prompt" else "any changes"
            what = "your answer" if posted.subject.get("kind") == "text" else what
            tag = posted.pane_ref.label if posted.pane.agent else posted.pane.label
            advice = f"Reply with [{tag}] and {what}."
        else:
            return self._channels.redacted(message)
        return self._channels.redacted(replace(message, footer=f"{message.footer}\n\n{advice}"))

    def _show_as_closed(self, posted: PostedPrompt) -> None:
        """Puts the outcome in place of its messages' buttons, and withdraws those that are not sent yet."""
        outcome = posted.outcome or self._why_closed(posted.pane)
        message = self._channels.redacted(replace(posted.message(with_buttons=False), footer=outcome))
        for to, item in posted.items.items():
            item.message = message
            item.awaits_answer = False
            item.only_edit = True
            self._channels.put(to, item)
            if (item.shown or item.id) and not self._channels.can_edit(to.channel):
                closed = SentMessage(posted.pane_ref, posted.subject_key, awaits_answer=False)
                self._sent.record(to, item.id or item.subject_key, closed)  # an edit would have done that
        for to, item in posted.text_requests:
            item.message = replace(message, text="", detail="")
            item.only_edit = True
            self._channels.put(to, item)

    def _why_closed(self, pane: KnownPane) -> str:
        if pane.host and pane.host not in self._panes.hosts:
            return f"{pane.host} is no longer a host."
        return "The pane has closed." if pane.is_gone else "✓ Answered or closed elsewhere."

    def _close_left_overs(self) -> None:
        """Edits the messages from before a restart whose prompts were not found again."""
        for (to, id), sent in list(self._left_over.items()):
            connection = self._channels.connections.get(to.channel)
            if connection and connection.is_sending and self._host_of(sent) not in self._recovering:
                del self._left_over[to, id]
                message = ChatMessage(
                    "This was closed while the engine was not running.",
                    title=sent.pane.label if sent.pane else "",
                    pane=sent.pane,
                )
                self._sent.record(to, id, sent._replace(awaits_answer=False))
                self._channels.put(
                    to, OutboxItem(message, subject_key=sent.subject_key, id=id, only_edit=True)
                )
