"""Wraps the client of any service: loads it on first use, and keeps its tokens out of every error."""

import asyncio
import contextlib
import importlib
import importlib.util
import logging
import re
import sys
import traceback
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from agentwire_tui.base.chat_services import CHAT_SERVICES
from agentwire_tui.base.programs import CommandFailed, CommandTimedOut, output_of
from agentwire_tui.config.chat import KEYRING, BotSettings
from agentwire_tui.features.chat.channels import ChannelSettings
from agentwire_tui.features.chat.channels.client import (
    ChannelBroken,
    ChannelClient,
    ChannelError,
    ChannelInbox,
    ChannelUnavailable,
)
from agentwire_tui.features.chat.message import ChatMessage
from agentwire_tui.protocol.turns import NO_EXTRA
from agentwire_tui.text.redact.lines import REDACTED

_KEYRING_SECONDS = 60.0
_LONGEST_ERROR = 300

log = logging.getLogger(__name__)


class Channel(ChannelClient):
    """A service with the user's settings for it. Its calls raise only `ChannelError` and its subclasses."""

    def __init__(self, name: str, settings: ChannelSettings) -> None:
        self.name = name
        self.service = CHAT_SERVICES[name]
        self.recipients: Sequence[str]
        # Of the channels that share an identity, only one is used at a time, across all engines.
        self.identity: str
        if isinstance(settings, BotSettings):
            self.recipients = settings.allowed_users
            self.identity = f"{name}:{settings.app_token or settings.bot_token}"
        else:
            self.recipients = [settings.recipient]
            self.identity = f"{name}:{settings.recipient}"
        self._settings = settings
        self._tokens: list[str] = []
        self._client: ChannelClient | None = None
        self._opening = asyncio.Lock()

    async def listen(self, inbox: ChannelInbox) -> None:
        with self._safe_errors(unexpected=ChannelUnavailable):
            client = await self._open()
            await client.listen(inbox)

    async def send(self, recipient: str, message: ChatMessage) -> str | None:
        with self._safe_errors():
            client = await self._open()
            return await client.send(recipient, message)

    async def edit(self, recipient: str, id: str, message: ChatMessage) -> None:
        with self._safe_errors():
            client = await self._open()
            await client.edit(recipient, id, message)

    async def fingerprint(self, message: ChatMessage) -> Any:
        with self._safe_errors():
            client = await self._open()
            return await client.fingerprint(message)

    async def find_sent(self, recipient: str, fingerprint: Any) -> str | None:
        with self._safe_errors():
            client = await self._open()
            return await client.find_sent(recipient, fingerprint)

    async def close(self) -> None:
        client, self._client = self._client, None
        if client:
            await client.close()

    async def _open(self) -> ChannelClient:
        """Returns the client. The first call imports it in a thread, as a service's library loads slowly."""
        async with self._opening:
            if self._client is None:
                settings = self._settings
                if isinstance(settings, BotSettings):
                    if problem := missing_extra(settings):
                        raise ChannelBroken(problem)
                    settings = await self._with_tokens_from_keyring(settings)
                    self._tokens = [token for token in (settings.bot_token, settings.app_token) if token]
                self._client = await asyncio.to_thread(_create_client, self.name, settings)
            return self._client

    async def _with_tokens_from_keyring(self, settings: BotSettings) -> BotSettings:
        assert self.service.bot is not None
        for key, token_format in self.service.bot.tokens.items():
            if reference := re.fullmatch(KEYRING, getattr(settings, key)):
                token: Any = await _read_keyring(reference[1], reference[2])
                if not re.fullmatch(token_format.pattern, token):
                    raise ChannelBroken(f"{reference[0]} does not hold a {key} ({token_format.description})")
                settings = replace(settings, **{key: token})
        return settings

    @contextlib.contextmanager
    def _safe_errors(self, unexpected: type[ChannelError] = ChannelError) -> Iterator[None]:
        """Takes the tokens out of an error. Any error but ours is logged, and raised again as `unexpected`.

        `FaultGuard` cannot do that, because it would log a library's exception with the token in it.
        """
        try:
            yield
        except ChannelError as error:
            error.args = (self._for_user(str(error)),)
            raise error from None
        except Exception as error:
            log.error("the %s client failed\n%s", self.name, self._without_tokens(traceback.format_exc()))
            raise unexpected(self._for_user(f"{type(error).__name__}: {error}")) from None

    def _for_user(self, text: str) -> str:
        """Masks and shortens an error of a bot's service, which may quote a whole response."""
        if not self._tokens:
            return text
        return " ".join(self._without_tokens(text).split())[:_LONGEST_ERROR]

    def _without_tokens(self, text: str) -> str:
        for token in self._tokens:
            # A URL may spell the colon in another way, so the part after it is masked too.
            text = text.replace(token, REDACTED).replace(token.rpartition(":")[2], REDACTED)
        return text


def missing_extra(settings: BotSettings) -> str | None:
    """Returns what to install if the bot's library, or the keyring that it needs, is missing."""
    library = CHAT_SERVICES[settings.name].library
    needed = [library] if library else []
    if any(re.fullmatch(KEYRING, token) for token in (settings.bot_token, settings.app_token)):
        needed.append("keyring")
    if all(map(importlib.util.find_spec, needed)):
        return None
    return NO_EXTRA.format(settings.name)


def _create_client(name: str, settings: ChannelSettings) -> ChannelClient:
    """Calls `create_client` in the module that has the service's name.

    The table of services cannot hold that function: the config reads the table, and imports no feature.
    """
    client: ChannelClient = importlib.import_module(f"{__package__}.{name}").create_client(settings)
    return client


async def _read_keyring(service: str, key: str) -> str:
    """Reads a token in a process of its own, because a locked keyring may wait for the user for ever."""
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
