"""A channel that needs tokens and an SDK. Both are fetched beside the event loop, and no token gets out."""

import asyncio
import contextlib
import importlib
import importlib.util
import logging
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from agentwire_tui.base.programs import CommandFailed, CommandTimedOut, output_of
from agentwire_tui.config.chat import BOT_ACCOUNTS, KEYRING, BotSettings
from agentwire_tui.features.chat.channels.client import (
    ChannelBroken,
    ChannelClient,
    ChannelError,
    ChannelInbox,
    ChannelUnavailable,
    ChatMessage,
)
from agentwire_tui.protocol.away import NO_EXTRA
from agentwire_tui.text.redact import REDACTED

_KEYRING_SECONDS = 60.0
_LONGEST_ERROR = 300


class _Service(NamedTuple):
    sdk: str
    loggers: tuple[str, ...]  # they print URLs, which hold the token
    pause: float


_SERVICES = {
    "telegram": _Service("telegram", ("telegram", "httpx", "httpcore"), 1.0),
    "slack": _Service("slack_sdk", ("slack_sdk",), 1.2),
}


class Bot:
    has_buttons = has_edits = True

    def __init__(self, settings: BotSettings) -> None:
        self.name, self.pause, self._settings = settings.name, _SERVICES[settings.name].pause, settings
        self.recipients: Sequence[str] = settings.allowed_users
        self.identity = f"{settings.name}:{settings.app_token or settings.bot_token}"
        self._tokens: list[str] = []
        self._client: ChannelClient | None = None
        self._opening = asyncio.Lock()

    async def listen(self, inbox: ChannelInbox) -> None:
        with self._without_tokens(ChannelUnavailable):
            await (await self._open()).listen(inbox)

    async def send(self, recipient: str, post: ChatMessage) -> str | None:
        with self._without_tokens(ChannelError):
            return await (await self._open()).send(recipient, post)

    async def edit(self, recipient: str, message: str, post: ChatMessage) -> None:
        with self._without_tokens(ChannelError):
            await (await self._open()).edit(recipient, message, post)

    async def mark(self, post: ChatMessage) -> Any:
        with self._without_tokens(ChannelError):
            return await (await self._open()).mark(post)

    async def find(self, recipient: str, mark: Any) -> str | None:
        with self._without_tokens(ChannelError):
            return await (await self._open()).find(recipient, mark)

    async def close(self) -> None:
        client, self._client = self._client, None
        if client:
            await client.close()

    async def _open(self) -> ChannelClient:
        async with self._opening:
            if self._client is None:
                if lack := missing_extra(self._settings):
                    raise ChannelBroken(lack)
                bot_token, app_token = self._tokens = [
                    await self._token(f"{k}_token") for k in ("bot", "app")
                ]
                settings = replace(self._settings, bot_token=bot_token, app_token=app_token)
                self._client = await asyncio.to_thread(_make_client, settings)
            return self._client

    async def _token(self, key: str) -> str:
        given: str = getattr(self._settings, key)
        if not (reference := re.fullmatch(KEYRING, given)):
            return given
        token = await _from_keyring(reference[1], reference[2])
        shape, in_words = BOT_ACCOUNTS[self.name].tokens[key]
        if not re.fullmatch(shape, token):
            raise ChannelBroken(f"{given} does not hold a {key} ({in_words})")
        return token

    @contextlib.contextmanager
    def _without_tokens(self, unexpected: type[ChannelError]) -> Iterator[None]:
        try:
            yield
        except ChannelError as error:
            error.args = (self._cleaned(str(error)),)
            raise error from None
        except Exception as error:
            raise unexpected(self._cleaned(f"{type(error).__name__}: {error}")) from None

    def _cleaned(self, text: str) -> str:
        for token in filter(None, self._tokens):
            # A URL may spell the colon in another way.
            text = text.replace(token, REDACTED).replace(token.rpartition(":")[2], REDACTED)
        return " ".join(text.split())[:_LONGEST_ERROR]


def missing_extra(settings: BotSettings) -> str | None:
    needed = [_SERVICES[settings.name].sdk]
    if any(token.startswith("keyring:") for token in (settings.bot_token, settings.app_token)):
        needed.append("keyring")
    if all(map(importlib.util.find_spec, needed)):
        return None
    return NO_EXTRA.format(settings.name)


def _make_client(settings: BotSettings) -> ChannelClient:
    for name in _SERVICES[settings.name].loggers:
        logging.getLogger(name).propagate = False
        logging.getLogger(name).handlers = [logging.NullHandler()]
    module = importlib.import_module(f"{__package__}.{settings.name}")
    client: ChannelClient = getattr(module, settings.name.title())(settings)
    return client


async def _from_keyring(service: str, key: str) -> str:
    """In a process of its own, as a locked keyring may wait for the user for ever."""
    command = (sys.executable, "-P", "-m", "keyring", "get", "--", service, key)
    try:
        token = (await output_of(command, _KEYRING_SECONDS)).strip()
    except CommandTimedOut:
        raise ChannelBroken("the keyring does not answer; unlock it") from None
    except CommandFailed:
        token = ""
    if not token:
        raise ChannelBroken(f"the keyring is locked, missing or has no entry {key} for {service}")
    return token
