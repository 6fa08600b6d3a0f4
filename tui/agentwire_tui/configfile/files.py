"""Reads config.yaml and rooms.json into trees."""

import codecs
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from agentwire_tui.base.regular_files import NotRegular, read_regular
from agentwire_tui.configfile.json_tree import parse_json
from agentwire_tui.configfile.problem import BadValue, Location, Problem
from agentwire_tui.configfile.tree import ConfigNode

MAX_FILE_BYTES = 1024 * 1024

Parse = Callable[[str, str], ConfigNode]


@dataclass(frozen=True)
class LoadedFile:
    """A file as it was read."""

    path: Path
    data: bytes | None  # None if it is missing or cannot be read
    root: ConfigNode  # after an `error`, the last good tree, or an empty one
    error: Problem | None = None

    @property
    def text(self) -> str:
        return _decoded(self.path, self.data or b"")

    def encoded(self, text: str) -> bytes:
        """Encodes new text for this file, with a BOM if it had one."""
        return text.encode("utf-8-sig" if (self.data or b"").startswith(codecs.BOM_UTF8) else "utf-8")


def read_yaml(path: Path, must_exist: bool, problems: list[Problem]) -> ConfigNode:
    return read_tree(path, parse_yaml, must_exist, problems)


def read_tree(path: Path, parse: Parse, must_exist: bool, problems: list[Problem]) -> ConfigNode:
    """Returns the file's tree, or an empty one if the file is missing or broken."""
    source = read_source(path, parse, must_exist)
    if source.error:
        problems.append(source.error)
    return source.root


def read_source(
    path: Path, parse: Parse, must_exist: bool = False, last: LoadedFile | None = None
) -> LoadedFile:
    location, data = Location(str(path)), None
    empty = LoadedFile(path, None, ConfigNode(location))
    try:
        data = _bytes_of(path)
        if last and (last.path, last.data) == (path, data):
            return last
        return LoadedFile(path, data, parse_text(_decoded(path, data), location.file, parse))
    except FileNotFoundError:
        if not must_exist:
            return empty
        cause = "no such file"
    except OSError as error:
        cause = f"cannot be read: {error.strerror}"
    except RecursionError:
        cause = "is nested too deeply"
    except (ValueError, OverflowError) as error:
        cause = f"cannot be read: {error}"
    except BadValue as error:
        location, cause = error.location, error.cause
    return replace(last or empty, path=path, data=data, error=Problem(location, cause, fatal=True))


def parse_text(text: str, file: str, parse: Parse) -> ConfigNode:
    root = parse(text, file) if text.strip() else ConfigNode(Location(file))
    if root.entries is None and not root.empty:
        raise BadValue(root.location, "the file must hold a map of keys and values")
    return root


def parse_yaml(text: str, file: str) -> ConfigNode:
    from agentwire_tui.configfile import yaml_tree

    return yaml_tree.parse_yaml(text, file)


def parser_for(room: str | None) -> Parse:
    return parse_yaml if room is None else parse_json


def text_of(path: Path) -> str:
    return _decoded(path, _bytes_of(path))


def _bytes_of(path: Path) -> bytes:
    try:
        data = read_regular(path, MAX_FILE_BYTES + 1)
    except NotRegular as error:
        raise BadValue(Location(str(path)), str(error.strerror)) from None
    if len(data) > MAX_FILE_BYTES:
        raise BadValue(Location(str(path)), "is larger than the limit of 1 MB")
    return data


def _decoded(path: Path, data: bytes) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadValue(Location(str(path), line), "is not UTF-8 text; save the file as UTF-8") from None
