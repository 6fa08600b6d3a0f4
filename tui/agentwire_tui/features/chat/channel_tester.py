"""The engine's half of `doctor --channel`: a message goes out, and its answer comes back."""

import asyncio
import contextlib
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from agentwire_tui.base.errors import Refused
from agentwire_tui.features.chat.channels.client import ChatButton, ChatMessage
from agentwire_tui.features.chat.connection import Line
from agentwire_tui.features.chat.outbound.outbox import Letter, Rank
from agentwire_tui.features.chat.sent_messages import Address
from agentwire_tui.protocol.chat import ChannelTest

if TYPE_CHECKING:
    from agentwire_tui.features.chat.runtime import Hub

_STEP_SECONDS = 30.0
_LONGEST_WAIT_SECONDS = 600


@dataclass
class _Trial:
    word: str = field(default_factory=lambda: f"ok{secrets.randbelow(9000) + 1000}")
    letters: dict[Address, Letter] = field(default_factory=dict)
    answer: str = ""


class Trials:
    def __init__(self, hub: "Hub") -> None:
        self._hub = hub
        self._trials: dict[str, _Trial] = {}

    async def begin(self, name: str) -> ChannelTest:
        self._hub.revive(name)
        line = self._hub.lines[name]
        await _wait(line, lambda: line.health["state"] != "connecting", _STEP_SECONDS)
        trial = self._trials[name] = _Trial()
        how = "Press the button, or reply" if line.channel.has_buttons else "Reply"
        buttons = [[ChatButton("It works", trial.word, "primary")]] if line.channel.has_buttons else []
        post = ChatMessage(f"{how}: {trial.word}", title="A test from agentwire-tui", buttons=buttons)
        for to in self._hub.addressed(name) if line.health["state"] != "down" else ():
            trial.letters[to] = Letter(post, Rank.QUESTION, on_done=lambda _: line.changed.set())
            self._hub.put(to, trial.letters[to])
        await _wait(
            line, lambda: all(one.shown or one.error for one in trial.letters.values()), _STEP_SECONDS
        )
        for letter in trial.letters.values():
            letter.only_edit = True
        return ChannelTest(
            state=line.health["state"],
            detail=line.health["detail"],
            holder=line.claim.holder if line.health["state"] == "standby" else None,
            sent={
                to.recipient: None if letter.shown else letter.error or "it was not taken in time"
                for to, letter in trial.letters.items()
            },
        )

    async def answer(self, name: str, seconds: int) -> str | None:
        """With nobody allowed yet, the answer says who has written."""
        line, trial = self._hub.lines[name], self._trials.get(name)
        if trial is None:
            raise Refused("`test_channel` comes first")

        def answered() -> str:
            return trial.answer if line.outboxes else ", ".join(line.strangers.values())

        await _wait(line, answered, min(seconds, _LONGEST_WAIT_SECONDS))
        return answered() or None

    def expects(self, to: Address, word: str) -> bool:
        return to.channel in self._trials and self._trials[to.channel].word == word

    def takes(self, to: Address, word: str, how: str) -> bool:
        if not self.expects(to, word):
            return False
        trial = self._trials[to.channel]
        trial.answer = f"{to.recipient} {how}"
        for address, letter in trial.letters.items():
            letter.post = replace(letter.post, text="✓ It works.", buttons=())
            self._hub.put(address, letter)
        if line := self._hub.lines.get(to.channel):
            line.changed.set()
        return True


async def _wait(line: Line, condition: Callable[[], object], seconds: float) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while not condition():
                line.changed.clear()
                await line.changed.wait()
