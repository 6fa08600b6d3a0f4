"""The channels that are on, and the ways in and out through them."""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine
from dataclasses import replace
from typing import Any

from agentwire_tui.config.settings import Settings, When
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.features.chat.channel_lock import Claim
from agentwire_tui.features.chat.channel_tester import Trials
from agentwire_tui.features.chat.channels.client import (
    ButtonPress,
    Channel,
    ChannelUnavailable,
    ChatMessage,
    IncomingText,
)
from agentwire_tui.features.chat.connection import Line
from agentwire_tui.features.chat.inbound.answers import Answers
from agentwire_tui.features.chat.outbound.outbox import Letter, Rank
from agentwire_tui.features.chat.outbound.posted_prompts import Notices
from agentwire_tui.features.chat.outbound.streaming import Streams
from agentwire_tui.features.chat.sent_messages import Address, Book
from agentwire_tui.protocol.chat import ChannelHealth
from agentwire_tui.text.redact import redact

_FLUSH_SECONDS = 2.0
_FINISH_SECONDS = 3.0

log = logging.getLogger(__name__)


class Hub:
    def __init__(self, context: EngineContext) -> None:
        self.context = context
        self.lines: dict[str, Line] = {}
        self.book = Book(context.store, self.finish)
        self.notices, self.streams, self.trials = Notices(self), Streams(self), Trials(self)
        self._answers = Answers(self)
        self._ready = asyncio.Event()  # the book is read, and so are the panes
        self._tasks: set[asyncio.Task[Any]] = set()
        self._closing: dict[str, asyncio.Task[None]] = {}
        self._identities: dict[str, str] = {}
        self._is_closed = False
        context.tasks.spawn(self._get_ready())

    @property
    def settings(self) -> Settings:
        return self.context.active_config.config.settings

    def is_time(self, when: When) -> bool:
        return when == "always" or (when == "away" and self.context.TEMPORARY_features.away.is_away)

    def add(self, channel: Channel) -> None:
        if self._is_closed:
            return
        old = self._retire(channel.name)
        if self._identities.get(channel.name, channel.identity) != channel.identity:
            # To another bot, the ids of our messages mean other messages.
            self.notices.forget_messages(channel.name)
            self.streams.forget_messages()
        self._identities[channel.name] = channel.identity
        paths = self.context.paths
        claim = Claim(paths.state.parent, channel.identity, paths.tmux_socket)
        line = self.lines[channel.name] = Line(channel, claim, self, self._closing.get(channel.name))
        if old:
            line.inherit(old)
        self.context.lifetime.start_watching()
        self._lines_changed(line.health)

    def remove(self, name: str) -> None:
        if line := self._retire(name):
            self._lines_changed(
                {**line.health, "time": time.time(), "state": "off", "detail": "", "waiting": 0}
            )

    def revive(self, name: str) -> None:
        """The user may have mended what made it give up."""
        if self.lines[name].has_given_up:
            self.add(self.lines[name].channel)

    def config_changed(self) -> None:
        for name in list(self.lines):
            self.revive(name)
        self.streams.config_changed()
        self.notices.review_soon()

    def addressed(self, channel: str | None = None, to: str | None = None) -> list[Address]:
        return [
            Address(line.name, recipient)
            for line in self.lines.values()
            if line.can_send and channel in (None, line.name)
            for recipient in line.outboxes
            if to in (None, recipient)
        ]

    def put(self, to: Address, letter: Letter) -> None:
        if (line := self.lines.get(to.channel)) and to.recipient in line.outboxes:
            line.put(to.recipient, letter)

    def post(
        self, post: ChatMessage, channel: str | None = None, to: str | None = None
    ) -> asyncio.Future[bool]:
        result: asyncio.Future[bool] = asyncio.get_running_loop().create_future()

        def on_done(letter: Letter) -> None:
            unsettled.discard(letter)
            if (letter.shown or not unsettled) and not result.done():
                result.set_result(letter.shown is not None)

        def withdraw(_: object) -> None:
            for letter in unsettled:
                letter.only_edit = result.cancelled()

        post = self.redacted(post)
        letters = {address: Letter(post, on_done=on_done) for address in self.addressed(channel, to)}
        unsettled = set(letters.values())
        result.add_done_callback(withdraw)
        for address, letter in letters.items():
            self.put(address, letter)
        if not letters:
            result.set_result(False)
        return result

    def post_output(self, post: ChatMessage, channel: str | None) -> None:
        post = self.redacted(post)
        for address in self.addressed(channel):
            self.put(address, Letter(post, Rank.OUTPUT))

    def say(self, to: Address, text: str) -> None:
        self.put(to, Letter(self.redacted(ChatMessage(text)), Rank.QUESTION))

    def redacted(self, post: ChatMessage) -> ChatMessage:
        if not self.settings.streaming.redact_secrets:
            return post
        return replace(
            post,
            title=redact(post.title),
            text=redact(post.text),
            detail=redact(post.detail),
            footer=redact(post.footer),
            buttons=[[button._replace(label=redact(button.label)) for button in row] for row in post.buttons],
        )

    def finish(self, work: Coroutine[None, None, Any]) -> "asyncio.Task[Any]":
        """Work that a shutdown waits for."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def text(self, incoming: IncomingText) -> None:
        await self._take(lambda: self._answers.text(incoming))

    async def press(self, press: ButtonPress) -> None:
        await self._take(lambda: self._answers.press(press))

    def warn(self, message: str, *, sticky: bool = False) -> None:
        self.context.events.warn(message, sticky=sticky)

    def withdraw(self, message: str) -> None:
        self.context.events.withdraw(message)

    def health_changed(self, health: ChannelHealth) -> None:
        if not self._is_closed:
            self.context.events.emit(health)
            self.notices.review_soon()

    async def stop_listening(self) -> None:
        self._is_closed = True
        await asyncio.gather(*(line.stop_listening() for line in self.lines.values()))
        await self._wait_for_tasks()

    async def close(self) -> None:
        await self.stop_listening()
        self.notices.close()
        self.streams.close()
        await asyncio.gather(*(line.close(_FLUSH_SECONDS) for line in self.lines.values()))
        await self._wait_for_tasks()

    async def _take(self, work: Callable[[], Coroutine[None, None, None]]) -> None:
        await self._ready.wait()
        try:
            await asyncio.shield(self.finish(work()))
        except ChannelUnavailable:
            raise
        except Exception:
            # The service would hand it over for ever, and nothing behind it would be read.
            log.exception("a message from a chat could not be handled")
            self.warn(f"a message from a chat met a fault and was skipped; see {self.context.paths.log}")

    async def _wait_for_tasks(self) -> None:
        deadline = time.monotonic() + _FINISH_SECONDS
        while (tasks := [task for task in self._tasks if not task.done()]) and time.monotonic() < deadline:
            await asyncio.wait(tasks, timeout=deadline - time.monotonic())

    def _retire(self, name: str) -> Line | None:
        if line := self.lines.pop(name, None):
            self._closing[name] = self.finish(line.close(0))
        return line

    def _lines_changed(self, health: ChannelHealth) -> None:
        self.health_changed(health)
        self.streams.config_changed()
        self.context.TEMPORARY_features.away.follow_presence(bool(self.lines))
        self.context.lifetime.recheck_idle_exit()

    async def _get_ready(self) -> None:
        await self.book.load()
        await self.context.delivery.panes_known.wait()
        await self.context.panes.settle()
        self.notices.begin()
        self._ready.set()
