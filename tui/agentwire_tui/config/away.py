"""Settings of finished turns, presence, replies and iMessage."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from agentwire_tui.config.harold import read_harold
from agentwire_tui.configfile.problem import BadValue, Problem
from agentwire_tui.configfile.tree import ConfigEntry, ConfigNode, Readers, SchemaReader

KEYS: tuple[str, ...] = ("harold", "away", "imessage")  # under `tui:`

Command = tuple[str, ...]
Values = dict[str, Any]


@dataclass(frozen=True)
class IMessageSettings:
    recipient: str
    handle_ids: tuple[int, ...] = ()  # with none, the recipient's own
    chat_db: Path = field(default_factory=lambda: Path.home() / "Library/Messages/chat.db")


@dataclass(frozen=True)
class AwaySettings:
    harold: bool = False
    host: str = "127.0.0.1"
    port: int = 50060
    announce: bool = False
    idle_minutes: float = 10.0
    skip_if_session_active: bool = True
    skip_if_pane_active: bool = False
    summary_command: Command | None = None
    ai_cli: Path | None = None
    local_model: str = ""
    local_model_dir: Path | None = None
    tts_command: Command | None = None  # Harold's, in place of `tui.tts_command`
    reply_prefix: str = "📱 "
    sticky_replies: bool = True
    imessage: IMessageSettings | None = None


def read(given: dict[str, ConfigEntry], problems: list[Problem]) -> AwaySettings:
    top = SchemaReader(problems, "tui")
    values = _values(top, given, {"harold": ConfigNode.flag})
    imessage: Values = {}
    if values.get("harold"):
        root = read_harold(os.environ, problems)
        values |= {"announce": True} | _from_harold(root, SchemaReader(problems))
        imessage = {key: values.pop(key) for key in ("recipient", "handle_ids", "chat_db") if key in values}
    values |= _section(given.get("away"), _AWAY, "announce", problems)
    imessage |= _section(given.get("imessage"), _IMESSAGE, "enabled", problems)
    if imessage.pop("enabled", True):
        if imessage.get("recipient"):
            values["imessage"] = IMessageSettings(**imessage)
        elif "imessage" in given and not given["imessage"].node.empty:
            top.note(given["imessage"].location, "imessage needs a recipient: a phone number or an address")
    return AwaySettings(**values)


def _section(entry: ConfigEntry | None, keys: Readers, switch: str, problems: list[Problem]) -> Values:
    """A plain true or false in place of the map sets its `switch`."""
    if entry and entry.node.scalar is not None:
        return _values(SchemaReader(problems, "tui"), {switch: entry}, keys)
    reader = SchemaReader(problems, f"tui.{entry.key}" if entry else "")
    return _values(reader, reader.keys(entry, tuple(keys)), keys)


def _from_harold(root: ConfigNode, reader: SchemaReader) -> Values:
    values: Values = {}
    for name, table in reader.keys(
        ConfigEntry("the file", root.location, root), tuple(_HAROLD), shared=True
    ).items():
        found = reader.keys(table, tuple(_HAROLD[name]), shared=True)
        given = {key: entry._replace(key=f"{name}.{key}") for key, entry in found.items()}
        values |= _values(reader, given, _HAROLD[name])
    values = {_HAROLDS_NAMES.get(key, key): value for key, value in values.items()}
    older_handle = values.pop("handle_id", ())
    values["handle_ids"] = values.get("handle_ids") or older_handle
    program, arguments, voice = values.pop("command", ""), values.pop("args", ()), values.pop("voice", "")
    if program or arguments or voice:
        command = (os.path.expanduser(program or "say"), *arguments)  # noqa: PTH111 (Path drops a `./`)
        values["tts_command"] = (*command, "-v", voice) if voice else command
    return values


def _values(reader: SchemaReader, given: dict[str, ConfigEntry], readers: Readers) -> Values:
    """Harold's stock file leaves keys blank."""
    values = reader.values({key: entry for key, entry in given.items() if not entry.node.empty}, readers)
    return {key: value for key, value in values.items() if value is not None}


def _text(node: ConfigNode) -> str:
    if "\0" in node.text():
        raise BadValue(node.location, "holds a NUL character")
    return node.text()


def _word(node: ConfigNode) -> str | None:
    return _text(node).strip() or None


def _path(node: ConfigNode) -> Path | None:
    try:
        return Path(text).expanduser() if (text := _word(node)) else None
    except RuntimeError:
        raise BadValue(node.location, "names the home folder of an unknown user") from None


def _handles(node: ConfigNode) -> tuple[int, ...]:
    """A variable holds them as `36,37`. Harold's stock file has 0 for none."""
    words = [word for text in node.texts() for word in text.strip("[]").replace(",", " ").split()]
    return tuple(filter(None, (ConfigNode(node.location, word).whole(0, 2**53) for word in words)))


_SKIPS: Readers = {"skip_if_session_active": ConfigNode.flag, "skip_if_pane_active": ConfigNode.flag}
_AWAY: Readers = {
    **_SKIPS,
    "announce": ConfigNode.flag,
    "idle_minutes": lambda node: node.number(0, 10_000),
    "summary_command": ConfigNode.command,
    "reply_prefix": _text,
    "sticky_replies": ConfigNode.flag,
}
_ADDRESS: Readers = {"recipient": _word, "handle_ids": _handles}
_IMESSAGE: Readers = {**_ADDRESS, "enabled": ConfigNode.flag, "chat_db": _path}
_HAROLD: dict[str, Readers] = {
    "grpc": {"host": _word, "port": lambda node: node.whole(1, 65535)},
    "imessage": {**_ADDRESS, "handle_id": _handles},
    "chat_db": {"path": _path},
    "ai": {"cli_path": _path, "local_model": _word, "local_model_dir": _path},
    "tts": {"command": _word, "args": ConfigNode.words, "voice": _word},
    "notify": _SKIPS,
}
_HAROLDS_NAMES = {"path": "chat_db", "cli_path": "ai_cli"}
