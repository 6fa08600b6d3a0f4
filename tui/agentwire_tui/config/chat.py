"""Declares `tui.chat`, `tui.streaming` and each bot's section, and reads them over AtlasBridge's config."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, get_args

from agentwire_tui.base.chat_services import CHAT_SERVICES, TextFormat
from agentwire_tui.config import atlasbridge
from agentwire_tui.configfile.problem import BadValue, Location, Problem, quoted
from agentwire_tui.configfile.schema import Entries, SchemaReader, keys_of, setting
from agentwire_tui.configfile.tree import ConfigEntry, ConfigNode
from agentwire_tui.text.redact.lines import redact

# Each of these services has a section `tui.NAME`, with the keys of `BotSettings`.
BOT_ACCOUNTS = {name: service.bot for name, service in CHAT_SERVICES.items() if service.bot}
KEYRING = r"keyring:([^:\0]+):([^\0]+)"  # in place of a token

SendWhen = Literal["away", "always", "never"]


def _read_when(node: ConfigNode) -> str:
    """Reads a `SendWhen`, for which true and false may stand."""
    if node.word() in get_args(SendWhen):
        return node.word()
    try:
        return "always" if node.flag() else "never"
    except BadValue:
        raise BadValue(node.location, f"must be away, always or never, not {quoted(node.text())}") from None


def _read_names(node: ConfigNode) -> tuple[str, ...]:
    """Reads a list, or text with commas, and drops repeats."""
    names = (name.strip() for text in node.texts() for name in text.split(","))
    return tuple(dict.fromkeys(name for name in names if name))


def _read_url(node: ConfigNode) -> str:
    url = node.text().strip().rstrip("/")
    if not re.fullmatch(r"https?://[^\s/?#]+(/[^\s?#]*)?", url, re.IGNORECASE):
        raise BadValue(node.location, "must be a URL that starts with https:// or http://")
    return url


def _read_token(node: ConfigNode) -> str:
    return node.text().strip()


@dataclass(frozen=True)
class BotSettings:
    """The section of one service. `CHAT_SERVICES` says which tokens it has, and what they look like."""

    name: str
    api_url: str = setting("", "The address of the API, instead of the service's own.", read=_read_url)
    allowed_users: tuple[str, ...] = setting(
        (), "The ids of the users who get messages and may answer.", read=_read_names
    )
    bot_token: str = setting("", "The bot's token. It is required.", secret=True, read=_read_token)
    app_token: str = setting(
        "", "The app's token, only for a service that requires one (Slack).", secret=True, read=_read_token
    )
    enabled: bool = setting(True, "`false` switches the channel off and keeps its keys.", is_switch=True)


@dataclass(frozen=True)
class StreamingSettings:
    panes: tuple[str, ...] = setting(
        (),
        "Globs of session names, labels, pane ids or `wrap` names. Muting a pane pauses its stream.",
        read=_read_names,
    )
    when: SendWhen = setting("always", "When output is sent.", read=_read_when)
    batch_interval_s: float = setting(
        2.0,
        "The seconds of output in one batch. A last line that still grows waits one more batch, or up to 10 "
        "while an agent writes it. The last batch is sent on shutdown.",
        limits=(0.5, 30),
    )
    max_output_chars: int = setting(
        2000, "A longer batch keeps its start and ends in `...(truncated)`.", limits=(1, 100_000)
    )
    max_messages_per_minute: int = setting(
        15,
        "For all panes together, edits included. A batch over the limit is dropped with a warning, and the "
        "next message counts it.",
        limits=(1, 60),
    )
    min_meaningful_chars: int = setting(
        10, "A shorter batch is skipped, as is one with no letter or digit.", limits=(0, 100_000)
    )
    edit_last_message: bool = setting(
        True, "Command output replaces the pane's last such message, until prose, a prompt or a plan comes."
    )
    redact_secrets: bool = setting(
        True,
        "`false` sends prompts with their secrets, and gives a warning. Output stays redacted, as that "
        "happens where a pane is read.",
    )


@dataclass(frozen=True)
class ChatSettings:
    prompts: SendWhen = setting("away", "When the prompts of agents are sent.", read=_read_when)
    plans: SendWhen = setting("away", "When their plans are sent.", read=_read_when)


def read_chat(
    given: Entries, atlasbridge_file: Path | None, problems: list[Problem]
) -> tuple[ChatSettings, StreamingSettings, tuple[BotSettings, ...]]:
    """Reads the entries of `tui:` that are about chat. Of the bots, it returns those that are on."""
    reader = SchemaReader([])
    theirs = _read_atlasbridge(atlasbridge_file, given, reader) if atlasbridge_file else {}
    bots = [
        _read_bot(name, given.get(name), theirs.get(name, {}), reader.within(name)) for name in BOT_ACCOUNTS
    ]

    streaming_reader = reader.within("streaming")
    entries = theirs.get("streaming", {}) | streaming_reader.entries(
        StreamingSettings, given.get("streaming")
    )
    streaming = StreamingSettings(**streaming_reader.values(StreamingSettings, entries))
    chat = reader.within("chat").section(ChatSettings, given["chat"]) if "chat" in given else ChatSettings()

    # A problem would quote a token that was put under the wrong key.
    problems += (replace(problem, cause=redact(problem.cause)) for problem in reader.problems)
    return chat, streaming, tuple(bot for bot in bots if bot)


def _read_atlasbridge(path: Path, given: Entries, reader: SchemaReader) -> dict[str, Entries]:
    tables = atlasbridge.read_tables(path, reader.problems)
    if not reader.problems and not any(tables[name] or name in given for name in atlasbridge.BOT_KEYS):
        reader.note(Location(str(path)), "has neither a [telegram] nor a [slack] section")
    return tables


def _read_bot(
    name: str, ours: ConfigEntry | None, theirs: Entries, reader: SchemaReader
) -> BotSettings | None:
    """Returns None if the bot is off. Any mistake switches it off, so that nothing goes to a wrong place."""
    account = BOT_ACCOUNTS[name]
    problems_before = len(reader.problems)
    if ours and ours.node.scalar is not None:
        given = theirs | reader.entries(BotSettings, ours)
    else:
        known = [key for key in keys_of(BotSettings) if key in account.tokens or not key.endswith("_token")]
        given = theirs | reader.keys(ours, known)
    if not given:
        return None

    values = reader.values(BotSettings, given)
    for key, token_format in account.tokens.items():
        if key in values and not re.fullmatch(f"{token_format.pattern}|{KEYRING}", values[key]):
            cause = f"{given[key].key} must be {token_format.description}, or keyring:SERVICE:KEY"
            reader.note(given[key].node.location, cause, outcome="the channel is off")
    if users := values.get("allowed_users"):
        values["allowed_users"] = _checked_users(users, account.user_id, given["allowed_users"], reader)
    if "enabled" in given and not values.get("enabled"):
        return None

    location = (ours or next(iter(given.values()))).location
    for key in account.tokens:
        if key not in given:
            reader.note(location, f"{key} is missing, so the channel is off")
    if len(reader.problems) > problems_before:
        return None
    if not users:
        advice = f"`agentwire-tui doctor --channel {name}` tells you your id"
        reader.note(location, f"allowed_users is empty, so nobody gets messages; {advice}")
    return replace(BotSettings(name, account.api_url), **values)


def _checked_users(
    users: tuple[str, ...], user_id: TextFormat, entry: ConfigEntry, reader: SchemaReader
) -> tuple[str, ...]:
    """Returns the ids, in capitals where only that fits the service. The first bad one is reported."""
    checked = []
    for user in users:
        fitting = [form for form in (user, user.upper()) if re.fullmatch(user_id.pattern, form)]
        if not fitting:
            cause = f"{entry.key} holds {quoted(user)}; a user is {user_id.description}"
            reader.note(entry.node.location, cause)
            break
        checked.append(fitting[0])
    return tuple(dict.fromkeys(checked))
