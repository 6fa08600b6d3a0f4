"""Takes every text and button press from every channel, once, and decides where it goes.

A command or a channel test is handled here, and an answer to a posted prompt or plan by `PromptAnswers`.
Any other text is stored in the `ReplyQueue`, which routes it to a pane and sends a receipt.
"""

import asyncio
import contextlib
from collections.abc import Coroutine, Mapping
from functools import partial

from agentwire_tui.base.chat_services import CHAT_SERVICES
from agentwire_tui.base.tasks import TaskSet
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.features.chat.channel_set import ChannelSet
from agentwire_tui.features.chat.channel_tester import ChannelTester
from agentwire_tui.features.chat.channels.client import ChannelUnavailable
from agentwire_tui.features.chat.inbound.answers import PromptAnswers, Reaction
from agentwire_tui.features.chat.inbound.replies import ReplyQueue
from agentwire_tui.features.chat.inbound.routing import TOO_OLD, is_too_old
from agentwire_tui.features.chat.message import ButtonPress, ChatAddress, IncomingText
from agentwire_tui.features.chat.outbound.posted_prompts import PostedPrompts
from agentwire_tui.features.chat.sent_messages import SentMessage, SentMessages
from agentwire_tui.features.pane_directory import PaneDirectory
from agentwire_tui.protocol.panes import ListPanes
from agentwire_tui.store.store import Store
from agentwire_tui.store.stored_log import StoredLog

_IN_FLIGHT_SECONDS = 1.0
_MOST_HANDLED_KEYS = 200
_UNKNOWN_MESSAGE = "That message's pane is not known here, so nothing was sent."
_FLAWS = {
    "early": "That came before this engine listened, so nothing was sent.",
    "edited": "An edit does not reach the agent. Send it as a new message.",
    "attachment": "Only text can be sent to an agent, so nothing was sent.",
}
_HELP = """\
Your agents' questions come here, with a button for each option.

Reply to a message to write to its agent, or start with the pane's name: [api] run the tests

{prefix}panes lists the agents and what they ask."""


class _HandledKeys:
    """The keys of each channel's newest texts and presses, so that one that comes again is ignored."""

    def __init__(self, store: Store) -> None:
        self._stored = StoredLog(store)
        self._keys: dict[str, list[str]] = {}  # by channel

    async def has(self, channel: str, key: str) -> bool:
        if channel not in self._keys:
            self._keys[channel] = await self._stored.kept(f"chat.taken.{channel}") or []
        return key in self._keys[channel]

    def stored_with(self, channel: str, key: str) -> dict[str, object]:
        """Returns what the store must keep once this key is added."""
        return {f"chat.taken.{channel}": self._with(channel, key)}

    def add(self, channel: str, key: str) -> None:
        self._keys[channel] = self._with(channel, key)

    async def store_and_add(self, channel: str, key: str, cursor: Mapping[str, object]) -> None:
        await self._stored.keep({**cursor, **self.stored_with(channel, key)})
        self.add(channel, key)

    def _with(self, channel: str, key: str) -> list[str]:
        return [*self._keys[channel], key][-_MOST_HANDLED_KEYS:]


class ChatInbox:
    """Receives every text and button press from the chats, and passes it on as an answer or a message.

    It stores the key of each before it acts, so a crash cannot repeat one.
    """

    def __init__(
        self,
        context: EngineContext,
        panes: PaneDirectory,
        channels: ChannelSet,
        sent: SentMessages,
        prompts: PostedPrompts,
        answers: PromptAnswers,
        replies: ReplyQueue,
        tester: ChannelTester,
        tasks: TaskSet,
    ) -> None:
        self._context = context
        self._panes = panes
        self._channels = channels
        self._sent = sent
        self._prompts = prompts
        self._answers = answers
        self._replies = replies
        self._tester = tester
        self._tasks = tasks
        self._handled = _HandledKeys(context.store)
        self._opened = asyncio.Event()

    def open(self) -> None:
        """Lets texts and presses in. Until then, the channels wait with them."""
        self._opened.set()

    async def handle_text(self, incoming: IncomingText) -> None:
        await self._opened.wait()
        await self._run_to_the_end(self._dispatch_text(incoming))

    async def handle_press(self, press: ButtonPress) -> None:
        await self._opened.wait()
        await self._run_to_the_end(self._dispatch_press(press))

    async def _run_to_the_end(self, work: Coroutine[None, None, None]) -> None:
        """Runs the work in a task of its own, which goes on if the channel's listener is cancelled."""
        try:
            await asyncio.shield(self._tasks.spawn(work))
        except ChannelUnavailable:
            raise
        except Exception as error:
            # Skip it, or the service would hand it over for ever, and nothing behind it would be read.
            self._context.faults.report("handling a message from a chat", error)

    async def _dispatch_press(self, press: ButtonPress) -> None:
        if await self._handled.has(press.channel, press.key):
            return
        await self._handled.store_and_add(press.channel, press.key, cursor={})
        sender = ChatAddress(press.channel, press.sender)
        ticket, _, action = press.data.partition(":")
        if self._tester.expects(sender, ticket):
            self._tester.record_answer(sender, "pressed the button")
        else:
            self._answers.handle_press(sender, ticket, action)

    async def _dispatch_text(self, incoming: IncomingText) -> None:
        channel, key = incoming.channel, incoming.key
        if await self._handled.has(channel, key):
            return
        if any(host["state"] == "connecting" for host in self._panes.hosts.values()):
            await self._context.clients.call(ListPanes())  # it gives their first attempts a few seconds
        sender = ChatAddress(channel, incoming.sender)
        replied_to = await self._find_sent(sender, incoming.reply_to) if incoming.reply_to else None
        reaction = (
            self._command(incoming, sender)
            or self._refusal(incoming, sender, replied_to)
            or self._answers.reaction_to_text(incoming, sender, replied_to)
        )
        if reaction:
            await self._handled.store_and_add(channel, key, incoming.cursor)
            reaction()
            return
        keep = {**incoming.cursor, **self._handled.stored_with(channel, key)}
        if not await self._replies.accept(incoming, replied_to.pane if replied_to else None, keep):
            raise ChannelUnavailable("a reply cannot be stored, so it is left with the service")
        self._handled.add(channel, key)

    async def _find_sent(self, to: ChatAddress, id: str) -> SentMessage | None:
        """Returns our message with this id. A reply can overtake the id, so it waits for a send under way."""
        connection = self._channels.connections.get(to.channel)
        outbox = connection.outboxes.get(to.recipient) if connection else None
        if outbox and (to, id) not in self._sent.by_id:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_IN_FLIGHT_SECONDS), outbox.in_flight:
                    pass
        return self._sent.by_id.get((to, id))

    def _command(self, incoming: IncomingText, sender: ChatAddress) -> Reaction | None:
        """Recognises our own commands. Any other word after a slash is a command of the agent's."""
        text = incoming.text.strip().lower()
        if self._tester.expects(sender, text):
            return partial(self._tester.record_answer, sender, "replied")
        if text in ("/start", "/help"):
            return partial(self._send_help, sender)
        if text == "/panes":
            return partial(self._list_panes, sender)
        return None

    def _refusal(
        self, incoming: IncomingText, sender: ChatAddress, replied_to: SentMessage | None
    ) -> Reaction | None:
        """Recognises a text that must reach no agent."""
        if incoming.flaw or not incoming.text.strip():
            reason = _FLAWS[incoming.flaw or "attachment"]
        elif incoming.written_at and is_too_old(incoming.written_at):
            reason = f"Not sent: {TOO_OLD}"
        elif incoming.reply_to and replied_to is None:
            reason = _UNKNOWN_MESSAGE
        else:
            return None
        return partial(self._channels.respond, sender, reason)

    def _send_help(self, to: ChatAddress) -> None:
        self._channels.respond(to, _HELP.format(prefix=CHAT_SERVICES[to.channel].command_prefix))
        self._prompts.sync()  # before /start, Telegram refuses whatever we send

    def _list_panes(self, to: ChatAddress) -> None:
        rows = []
        for pane in self._panes:
            if pane.agent:
                state: str = "done" if pane.event["unseen"] else pane.event["state"]
                state = f"was {state}" if self._panes.why_unreachable(pane.host) else state
                rows.append(f"{pane.mention}  {pane.agent}  {state}  {pane.event['title'] or ''}".rstrip())
        outages = filter(None, map(self._panes.why_unreachable, self._panes.hosts))
        self._channels.respond(to, "\n".join([*(rows or ["No agent is running."]), *outages]))
        self._prompts.send_all(to)
