"""Settings of the chat channels."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from agentwire_tui.config.atlasbridge import BOT_KEYS, Sections, chosen_path, read_sections
from agentwire_tui.configfile.problem import BadValue, Location, Problem, quoted
from agentwire_tui.configfile.tree import ConfigEntry, ConfigNode, Readers, SchemaReader
from agentwire_tui.text.redact import redact

KEYS: tuple[str, ...] = ("atlasbridge", "telegram", "slack", "chat", "streaming")  # under `tui:`

When = Literal["away", "always", "never"]

KEYRING = r"keyring:([^:\0]+):([^\0]+)"
# For each token, its shape and that shape in words.
TOKEN_SHAPES = {
    ("telegram", "bot_token"): (r"[0-9]+:[A-Za-z0-9_-]{20,}", "digits, a colon and 35 more characters"),
    ("slack", "bot_token"): (r"xoxb-[A-Za-z0-9-]+", "xoxb-…"),
    ("slack", "app_token"): (r"xapp-[A-Za-z0-9-]+", "xapp-…"),
}
_USER_SHAPES = {
    "telegram": (r"[1-9][0-9]{0,18}", "a number, not a name"),
    "slack": (r"[UW][A-Z0-9]{2,20}", "a member ID such as U012AB3CD"),
}
_API_URLS = {"telegram": "https://api.telegram.org", "slack": "https://slack.com/api"}


@dataclass(frozen=True)
class BotSettings:
    name: str
    api_url: str
    allowed_users: tuple[str, ...] = ()
    bot_token: str = field(default="", repr=False)  # or a keyring reference
    app_token: str = field(default="", repr=False)


@dataclass(frozen=True)
class StreamingSettings:
    panes: tuple[str, ...] = ()  # globs of session names, pane labels, pane ids or `wrap` names
    when: When = "always"
    batch_interval_s: float = 2.0
    max_output_chars: int = 2000
    max_messages_per_minute: int = 15
    min_meaningful_chars: int = 10
    edit_last_message: bool = True
    redact_secrets: bool = True


@dataclass(frozen=True)
class ChatSettings:
    bots: tuple[BotSettings, ...] = ()
    prompts: When = "away"
    plans: When = "away"
    streaming: StreamingSettings = StreamingSettings()
    atlasbridge: Path | None = None


def _when(node: ConfigNode) -> str:
    if node.word() in ("away", "always", "never"):
        return node.word()
    try:
        return "always" if node.flag() else "never"
    except BadValue:
        raise BadValue(node.location, f"must be away, always or never, not {quoted(node.text())}") from None


def _words(node: ConfigNode) -> tuple[str, ...]:
    """A list, or text with commas."""
    words = (word.strip() for text in node.texts() for word in text.split(","))
    return tuple(dict.fromkeys(word for word in words if word))


def _url(node: ConfigNode) -> str:
    url = node.text().strip().rstrip("/")
    if not re.fullmatch(r"https?://[^\s/?#]+(/[^\s?#]*)?", url, re.IGNORECASE):
        raise BadValue(node.location, "must be a URL that starts with https:// or http://")
    return url


_CHAT: Readers = {"prompts": _when, "plans": _when}
_STREAMING: Readers = {
    "panes": _words,
    "when": _when,
    "batch_interval_s": lambda node: node.number(0.5, 30),
    "max_output_chars": lambda node: node.whole(1, 100_000),
    "max_messages_per_minute": lambda node: node.whole(1, 60),
    "min_meaningful_chars": lambda node: node.whole(0, 100_000),
    "edit_last_message": ConfigNode.flag,
    "redact_secrets": ConfigNode.flag,
}


def read(given: dict[str, ConfigEntry], problems: list[Problem]) -> ChatSettings:
    found: list[Problem] = []
    settings = _read(given, found)
    # A token under the wrong key would be quoted.
    problems += (replace(problem, cause=redact(problem.cause)) for problem in found)
    return settings


def _read(given: dict[str, ConfigEntry], problems: list[Problem]) -> ChatSettings:
    path = None
    if (switch := given.get("atlasbridge")) and not switch.node.empty:
        path = SchemaReader(problems, "tui").values({"path": switch}, {"path": chosen_path}).get("path")
    known = len(problems)
    theirs: Sections = read_sections(path, problems) if path else {}
    if path and len(problems) == known and not any(theirs[name] or name in given for name in BOT_KEYS):
        problems.append(Problem(Location(str(path)), "has neither a [telegram] nor a [slack] section"))
    bots = [_bot(name, given.get(name), theirs.get(name, {}), problems) for name in BOT_KEYS]
    chat, streaming = SchemaReader(problems, "chat"), SchemaReader(problems, "streaming")
    streaming_keys = theirs.get("streaming", {}) | streaming.keys(given.get("streaming"), tuple(_STREAMING))
    return ChatSettings(
        bots=tuple(bot for bot in bots if bot),
        streaming=StreamingSettings(**streaming.values(streaming_keys, _STREAMING)),
        atlasbridge=path,
        **chat.values(chat.keys(given.get("chat"), tuple(_CHAT)), _CHAT),
    )


def _bot(
    name: str, ours: ConfigEntry | None, keys: dict[str, ConfigEntry], problems: list[Problem]
) -> BotSettings | None:
    reader = SchemaReader(problems, name)
    tokens = [key for key in BOT_KEYS[name] if key.endswith("_token")]
    readers: Readers = {
        "enabled": ConfigNode.flag,
        "api_url": _url,
        "allowed_users": lambda node: _users(name, node),
        **{key: _token_reader(name, key) for key in tokens},
    }
    known = len(problems)
    is_switch = ours is not None and ours.node.scalar is not None
    keys = keys | ({"enabled": ours} if ours and is_switch else reader.keys(ours, tuple(readers)))
    if not keys:
        return None
    values = reader.values(keys, readers)
    if "enabled" in keys and not values.pop("enabled", False):
        return None
    location = (ours or next(iter(keys.values()))).location
    for key in tokens:
        if key not in keys:
            reader.note(location, f"{key} is missing, so the channel is off")
    # With a mistyped `api_url` or `enabled`, nothing may go to the service.
    if len(problems) > known:
        return None
    if not values.get("allowed_users"):
        advice = f"`agentwire-tui doctor --channel {name}` tells you your id"
        reader.note(location, f"allowed_users is empty, so nobody gets messages; {advice}")
    return BotSettings(name, **{"api_url": _API_URLS[name], **values})


def _token_reader(name: str, key: str) -> Callable[[ConfigNode], str]:
    shape, in_words = TOKEN_SHAPES[name, key]

    def read_token(node: ConfigNode) -> str:
        if not re.fullmatch(f"{shape}|{KEYRING}", token := node.text().strip()):
            raise BadValue(node.location, f"must be {in_words}, or keyring:SERVICE:KEY; the channel is off")
        return token

    return read_token


def _users(name: str, node: ConfigNode) -> tuple[str, ...]:
    shape, in_words = _USER_SHAPES[name]
    for user in _words(node):
        if not re.fullmatch(shape, user.upper()):
            raise BadValue(node.location, f"holds {quoted(user)}; a user is {in_words}")
    return tuple(dict.fromkeys(user.upper() for user in _words(node)))
