"""Findings on the chat channels."""

import contextlib
from argparse import Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.cli.diagnosis import Finding
from agentwire_tui.config.atlasbridge import usual_path
from agentwire_tui.config.load import Config
from agentwire_tui.features.chat.channels.channel import missing_extra
from agentwire_tui.protocol.client import Client
from agentwire_tui.protocol.launch import connect_if_running, connect_or_start
from agentwire_tui.protocol.wire import BadConfig, EngineUnavailable, Json

_NAMES = ("telegram", "slack", "imessage")
_ANSWER_SECONDS = 120
_ENGINE_SECONDS = 5.0


def check(paths: EnginePaths, config: Config) -> Iterable[Finding]:
    settings = config.settings
    for bot in settings.bots:
        if lack := missing_extra(bot):
            yield Finding("FAIL", bot.name, lack)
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
    if arguments.channel:
        yield from _test(paths, config, arguments.channel.lower())
        return
    health = {event["channel"]: event for event in _health(paths)}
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


def _health(paths: EnginePaths) -> Iterator[Json]:
    """An engine that does not answer has a finding of its own."""
    with contextlib.suppress(EngineUnavailable, Refused, ValueError):
        if connection := connect_if_running(paths):
            connection.settimeout(_ENGINE_SECONDS)
            with Client(connection) as client:
                yield from client.request("channels").get("channels", ())


def _state(name: str, health: Json) -> Finding:
    state, detail = health["state"], health["detail"]
    if state == "up":
        return Finding("ok", name, f"connected as {detail}" if name != "imessage" else "connected")
    text = ": ".join(filter(None, (state.replace("_", " "), detail)))
    return Finding("note" if state in ("connecting", "standby") else "FAIL", name, text)


def _test(paths: EnginePaths, config: Config, name: str) -> Iterator[Finding]:
    """Through the engine, as a second listener would take its messages."""
    if name not in _NAMES:
        yield Finding(
            "FAIL", "chat", f"there is no channel called {name!r}; expected one of: {', '.join(_NAMES)}"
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
            test = client.request("test_channel", channel=name)
            if not (test["holder"] and (other := connect_if_running(EnginePaths(Path(test["holder"]))))):
                yield from _follow(client, name, test)
                return
        yield _state(name, test)
        with Client(other) as client:
            yield from _follow(client, name, client.request("test_channel", channel=name))
    except (BadConfig, EngineUnavailable, Refused) as error:
        yield Finding("FAIL", name, str(error))


def _follow(client: Client, name: str, test: Json) -> Iterator[Finding]:
    state = _state(name, test)
    yield state if state.verdict == "ok" else state._replace(verdict="FAIL")
    for recipient, error in test["sent"].items():
        sent = f"not sent to {recipient}: {error}" if error else f"a test message was sent to {recipient}"
        yield Finding("FAIL" if error else "ok", name, sent)
    if state.verdict != "ok" or (test["sent"] and all(test["sent"].values())):
        return
    todo = "answer it in the chat" if test["sent"] else f"nobody is allowed yet, so write to {test['detail']}"
    yield Finding("note", name, f"{todo} now; waiting for up to {_ANSWER_SECONDS} s")
    answer = client.request("await_channel_test", channel=name, seconds=_ANSWER_SECONDS)["answer"]
    if answer is None:
        yield Finding("FAIL", name, "no answer came")
    elif test["sent"]:
        yield Finding("ok", name, f"{answer}, so it works both ways")
    else:
        yield Finding("note", name, f"heard from {answer}. If that is you, put the id in allowed_users.")
