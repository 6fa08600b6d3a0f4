"""Tells `check` and `doctor` about the channels, and runs `doctor --channel`."""

import contextlib
import shutil
import sqlite3
from argparse import Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path

from agentwire_tui.base.chat_services import CHAT_SERVICES
from agentwire_tui.base.errors import Refused
from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.config.atlasbridge import usual_path
from agentwire_tui.config.away import IMessageSettings
from agentwire_tui.config.load import Config
from agentwire_tui.features.chat.channels.channel import missing_extra
from agentwire_tui.features.chat.channels.imessage import NO_ACCESS
from agentwire_tui.features.chat.channels.imessage_db import IMessageDatabase
from agentwire_tui.features.finding import Finding, ask_running_engine
from agentwire_tui.protocol.chat import (
    AwaitChannelTest,
    ChannelHealth,
    ChannelTest,
    ListChannels,
    StartChannelTest,
)
from agentwire_tui.protocol.client import Client
from agentwire_tui.protocol.launch import connect_if_running, connect_or_start
from agentwire_tui.protocol.wire import BadConfig, EngineUnavailable

_ANSWER_SECONDS = 120


def check(paths: EnginePaths, config: Config) -> Iterable[Finding]:
    settings = config.settings
    for bot in settings.bots:
        if lack := missing_extra(bot):
            yield Finding("FAIL", bot.name, lack)
    if settings.imessage and not shutil.which("osascript"):
        yield Finding("FAIL", "imessage", "osascript was not found; iMessage needs macOS")
    tokens = [token for bot in settings.bots for token in (bot.bot_token, bot.app_token) if token]
    for path in filter(None, (config.path, settings.atlasbridge)):
        if _shows_a_token(path, tokens):
            yield Finding("note", "chat", f"{path} holds a token that others can read. Run: chmod 600 {path}")
    if not settings.streaming.redact_secrets:
        yield Finding(
            "note", "chat", "streaming.redact_secrets is off, so prompts are sent with their secrets"
        )


def doctor(paths: EnginePaths, config: Config, arguments: Namespace) -> Iterable[Finding]:
    yield from check(paths, config)
    if config.settings.imessage:
        yield _imessage_database(config.settings.imessage)
    if arguments.channel:
        yield from _test(paths, config, arguments.channel.lower())
        return
    reply = ask_running_engine(paths, ListChannels())
    health = {event["channel"]: event for event in reply["channels"]} if reply else {}
    yield from (_state(name, event) for name, event in health.items())
    for bot in config.settings.bots:
        if bot.name not in health and not missing_extra(bot):
            yield Finding("ok", bot.name, f"set up, not connected; `doctor --channel {bot.name}` tests it")
    if config.settings.atlasbridge is None and not config.settings.bots:
        with contextlib.suppress(OSError):
            if usual_path().is_file():
                yield Finding(
                    "note", "chat", f"{usual_path()} is not used; `tui: {{atlasbridge: true}}` reads it"
                )


def _shows_a_token(path: Path, tokens: list[str]) -> bool:
    secrets = [token.encode() for token in tokens if not token.startswith("keyring:")]
    with contextlib.suppress(OSError):
        is_open = secrets and path.is_file() and path.stat().st_mode & 0o044
        return bool(is_open) and any(map(path.read_bytes().__contains__, secrets))
    return False


def _state(name: str, health: ChannelHealth | ChannelTest) -> Finding:
    state, detail = health["state"], health["detail"]
    if state == "up":
        return Finding("ok", name, f"connected as {detail}" if name != "imessage" else "connected")
    text = ": ".join(filter(None, (state.replace("_", " "), detail)))
    return Finding("note" if state in ("connecting", "standby") else "FAIL", name, text)


def _test(paths: EnginePaths, config: Config, name: str) -> Iterator[Finding]:
    """Sends a test message and waits for its answer. The engine does it, as a second listener would steal
    replies.
    """
    if name not in CHAT_SERVICES:
        yield Finding(
            "FAIL",
            "chat",
            f"there is no channel called {name!r}; expected one of: {', '.join(CHAT_SERVICES)}",
        )
        return
    if name != "imessage" and name not in (bot.name for bot in config.settings.bots):
        yield Finding("FAIL", name, f"not set up; add `{name}:` under `tui:` in {config.path}")
        return
    try:
        if (connection := connect_if_running(paths)) is None:
            connection = connect_or_start(paths)
            yield Finding("note", "engine", "started, and stays while a channel is on; `stop` ends it")
        with Client(connection) as client:
            test = client.call(StartChannelTest(channel=name))
            if not (test["holder"] and (other := connect_if_running(EnginePaths(Path(test["holder"]))))):
                yield from _follow(client, name, test)
                return
        yield _state(name, test)
        with Client(other) as client:
            yield from _follow(client, name, client.call(StartChannelTest(channel=name)))
    except (BadConfig, EngineUnavailable, Refused) as error:
        yield Finding("FAIL", name, str(error))


def _follow(client: Client, name: str, test: ChannelTest) -> Iterator[Finding]:
    state = _state(name, test)
    yield state if state.verdict == "ok" else state._replace(verdict="FAIL")
    for recipient, error in test["sent"].items():
        sent = f"not sent to {recipient}: {error}" if error else f"a test message was sent to {recipient}"
        yield Finding("FAIL" if error else "ok", name, sent)
    if state.verdict != "ok" or (test["sent"] and all(test["sent"].values())):
        return
    todo = "answer it in the chat" if test["sent"] else f"nobody is allowed yet, so write to {test['detail']}"
    yield Finding("note", name, f"{todo} now; waiting for up to {_ANSWER_SECONDS} s")
    answer = client.call(AwaitChannelTest(channel=name, seconds=_ANSWER_SECONDS))["answer"]
    if answer is None:
        yield Finding("FAIL", name, "no answer came")
    elif test["sent"]:
        yield Finding("ok", name, f"{answer}, so it works both ways")
    else:
        yield Finding("note", name, f"heard from {answer}. If that is you, put the id in allowed_users.")


def _imessage_database(settings: IMessageSettings) -> Finding:
    messages = IMessageDatabase(settings)
    try:
        chats, newest = messages.chats(), messages.newest()
    except sqlite3.Error as error:
        return Finding("FAIL", "imessage", f"{settings.chat_db} cannot be read ({error}); {NO_ACCESS}")
    if newest is None:
        advice = "write to it once, or set handle_ids"
        return Finding("note", "imessage", f"no iMessage with {settings.recipient} was found; {advice}")
    return Finding("ok", "imessage", f"replies are read from chat {', '.join(map(str, chats))}")
