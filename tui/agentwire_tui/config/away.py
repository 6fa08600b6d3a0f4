"""Settings of finished turns, presence, replies and iMessage."""

import os
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from agentwire_tui.config.problem import BadValue, Problem
from agentwire_tui.config.tree import Entry, Node, Reader

KEYS: tuple[str, ...] = ("harold", "away", "imessage")  # under `tui:`

Command = tuple[str, ...]
Values = dict[str, Any]
# For each key, the field that it sets and how to read it.
Keys = dict[str, tuple[str, Callable[[Node], object]]]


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


def read(given: dict[str, Entry], problems: list[Problem]) -> AwaySettings:
    top = Reader(problems, "tui")
    values = _values(top, {"harold": given["harold"]} if "harold" in given else {}, _TOP)
    imessage: Values = {}
    if values.get("harold"):
        from agentwire_tui.config.harold import read_harold

        root = read_harold(os.environ, problems)
        values |= {"announce": True} | _from_harold(root, Reader(problems))
        imessage = {key: values.pop(key) for key in ("recipient", "handle_ids", "chat_db") if key in values}
    values |= _section(given.get("away"), _AWAY, "announce", problems)
    imessage |= _section(given.get("imessage"), _IMESSAGE, "enabled", problems)
    if imessage.pop("enabled", True):
        if imessage.get("recipient"):
            values["imessage"] = IMessageSettings(**imessage)
        elif "imessage" in given and not given["imessage"].node.empty:
            top.note(given["imessage"].place, "imessage needs a recipient: a phone number or an address")
    return AwaySettings(**values)


def _section(entry: Entry | None, keys: Keys, switch: str, problems: list[Problem]) -> Values:
    """A plain true or false in place of the map sets its `switch`."""
    if entry and entry.node.scalar is not None:
        return _values(Reader(problems, "tui"), {switch: entry}, keys)
    reader = Reader(problems, f"tui.{entry.key}" if entry else "")
    return _values(reader, reader.keys(entry, tuple(keys)), keys)


def _from_harold(root: Node, reader: Reader) -> Values:
    values: Values = {}
    for name, table in reader.keys(Entry("the file", root.place, root), tuple(_HAROLD), shared=True).items():
        found = reader.keys(table, tuple(_HAROLD[name]), shared=True)
        given = {key: entry._replace(key=f"{name}.{key}") for key, entry in found.items()}
        values |= _values(reader, given, _HAROLD[name])
    older_handle = values.pop("handle_id", ())
    values["handle_ids"] = values.get("handle_ids") or older_handle
    program, arguments, voice = values.pop("tts", ""), values.pop("args", ()), values.pop("voice", "")
    if program or arguments or voice:
        command = (os.path.expanduser(program or "say"), *arguments)  # noqa: PTH111 (Path drops a `./`)
        values["tts_command"] = (*command, "-v", voice) if voice else command
    return values


def _values(reader: Reader, given: dict[str, Entry], keys: Keys) -> Values:
    values = {}
    for key, entry in given.items():
        name, read_value = keys[key]
        try:
            if not entry.node.empty and (value := read_value(entry.node)) is not None:
                values[name] = value
        except BadValue as error:
            reader.note(error.place, f"{entry.key} {error.cause}")
    return values


def _text(node: Node) -> str:
    if "\0" in node.text():
        raise BadValue(node.place, "holds a NUL character")
    return node.text()


def _word(node: Node) -> str | None:
    return _text(node).strip() or None


def _path(node: Node) -> Path | None:
    try:
        return Path(text).expanduser() if (text := _word(node)) else None
    except RuntimeError:
        raise BadValue(node.place, "names the home folder of an unknown user") from None


def _words(node: Node) -> Command:
    try:
        return tuple(map(_text, node.as_list()) if node.scalar is None else shlex.split(_text(node)))
    except ValueError as error:
        raise BadValue(node.place, f"is not a valid command line: {str(error).lower()}") from None


def _command(node: Node) -> Command | None:
    words = _words(node)
    return (os.path.expanduser(words[0]), *words[1:]) if words else None  # noqa: PTH111


def _whole(node: Node, least: int, most: int) -> int:
    if not (number := node.number(least, most)).is_integer():
        raise BadValue(node.place, "must be a whole number")
    return int(number)


def _handles(node: Node) -> tuple[int, ...]:
    """A variable holds them as `36,37`. Harold's stock file has 0 for none."""
    words = [word for text in node.texts() for word in text.strip("[]").replace(",", " ").split()]
    return tuple(filter(None, (_whole(Node(node.place, word), 0, 2**53) for word in words)))


_SKIPS: Keys = {key: (key, Node.flag) for key in ("skip_if_session_active", "skip_if_pane_active")}
_TOP: Keys = {"harold": ("harold", Node.flag)}
_AWAY: Keys = {
    **_SKIPS,
    "announce": ("announce", Node.flag),
    "idle_minutes": ("idle_minutes", lambda node: node.number(0, 10_000)),
    "summary_command": ("summary_command", _command),
    "reply_prefix": ("reply_prefix", _text),
    "sticky_replies": ("sticky_replies", Node.flag),
}
_ADDRESS: Keys = {"recipient": ("recipient", _word), "handle_ids": ("handle_ids", _handles)}
_IMESSAGE: Keys = {**_ADDRESS, "enabled": ("enabled", Node.flag), "chat_db": ("chat_db", _path)}
_HAROLD: dict[str, Keys] = {
    "grpc": {"host": ("host", _word), "port": ("port", lambda node: _whole(node, 1, 65535))},
    "imessage": {**_ADDRESS, "handle_id": ("handle_id", _handles)},
    "chat_db": {"path": ("chat_db", _path)},
    "ai": {
        "cli_path": ("ai_cli", _path),
        "local_model": ("local_model", _word),
        "local_model_dir": ("local_model_dir", _path),
    },
    "tts": {"command": ("tts", _word), "args": ("args", _words), "voice": ("voice", _word)},
    "notify": _SKIPS,
}
