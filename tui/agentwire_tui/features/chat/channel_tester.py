"""Does the engine's half of `doctor --channel`: sends a test message, and waits for its answer."""

import asyncio
import contextlib
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from agentwire_tui.base.errors import Refused
from agentwire_tui.features.chat.channel_set import ChannelSet
from agentwire_tui.features.chat.connection import ChannelConnection
from agentwire_tui.features.chat.message import ChatAddress, ChatButton, ChatMessage
from agentwire_tui.features.chat.outbox import OutboxItem, SendPriority
from agentwire_tui.protocol.chat import ChannelTest

_STEP_SECONDS = 30.0
_LONGEST_WAIT_SECONDS = 600


@dataclass
class _RunningTest:
    """A test of one channel. The user passes it by sending back its word, as a text or with a button."""

    word: str = field(default_factory=lambda: f"ok{secrets.randbelow(9000) + 1000}")
    items: dict[ChatAddress, OutboxItem] = field(default_factory=dict)
    answer: str = ""  # who has answered, and how


class ChannelTester:
    """Runs the newest test of each channel."""

    def __init__(self, channels: ChannelSet) -> None:
        self._channels = channels
        self._tests: dict[str, _RunningTest] = {}  # by channel

    async def send_test(self, name: str) -> ChannelTest:
        """Sends a test message to each recipient once the channel has connected, and reports how it went."""
        connection = self._channels.connections[name]
        await _wait_until(connection, lambda: connection.health["state"] != "connecting", _STEP_SECONDS)
        test = self._tests[name] = _RunningTest()
        message = _test_message(test.word, connection.channel.service.has_buttons)
        if connection.health["state"] != "down":
            for to in self._channels.addresses(name):
                item = OutboxItem(
                    message, SendPriority.INTERACTIVE, on_done=lambda _: connection.changed.set()
                )
                test.items[to] = item
                self._channels.put(to, item)
        items = test.items.values()
        await _wait_until(connection, lambda: all(item.shown or item.error for item in items), _STEP_SECONDS)
        for item in items:
            item.only_edit = True
        return ChannelTest(
            state=connection.health["state"],
            detail=connection.health["detail"],
            holder=connection.lock.other_holder() if connection.health["state"] == "standby" else None,
            sent={
                to.recipient: None if item.shown else item.error or "it was not taken in time"
                for to, item in test.items.items()
            },
        )

    async def wait_for_answer(self, name: str, seconds: int) -> str | None:
        """Returns who has answered the test, or None. With nobody allowed yet, it returns who has written."""
        connection = self._channels.connections[name]
        if (test := self._tests.get(name)) is None:
            raise Refused("`test_channel` comes first")

        def answer() -> str:
            return test.answer if connection.outboxes else ", ".join(connection.unknown_users.values())

        await _wait_until(connection, answer, min(seconds, _LONGEST_WAIT_SECONDS))
        return answer() or None

    def expects(self, sender: ChatAddress, word: str) -> bool:
        """Whether this is the word of the test on the sender's channel."""
        return sender.channel in self._tests and self._tests[sender.channel].word == word

    def record_answer(self, sender: ChatAddress, how: str) -> None:
        """Passes the test on the sender's channel, and says so in its messages."""
        test = self._tests[sender.channel]
        test.answer = f"{sender.recipient} {how}"
        for to, item in test.items.items():
            item.message = replace(item.message, text="✓ It works.", buttons=())
            self._channels.put(to, item)
        if connection := self._channels.connections.get(sender.channel):
            connection.changed.set()


def _test_message(word: str, has_buttons: bool) -> ChatMessage:
    title = "A test from agentwire-tui"
    if has_buttons:
        buttons = [[ChatButton("It works", word, "primary")]]
        return ChatMessage(f"Press the button, or reply: {word}", title=title, buttons=buttons)
    return ChatMessage(f"Reply: {word}", title=title)


async def _wait_until(connection: ChannelConnection, condition: Callable[[], object], seconds: float) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while not condition():
                connection.changed.clear()
                await connection.changed.wait()
