"""Reads config.yaml and rooms.json into trees."""

from collections.abc import Callable
from pathlib import Path

from agentwire_tui.config.json_tree import parse_json
from agentwire_tui.config.problem import BadValue, Place, Problem
from agentwire_tui.config.tree import Node

MAX_FILE_BYTES = 1024 * 1024


def read_yaml(path: Path, must_exist: bool, problems: list[Problem]) -> Node:
    def parse(text: str, file: str) -> Node:
        from agentwire_tui.config.yaml_tree import parse_yaml  # slow to import, and many users have no file

        return parse_yaml(text, file)

    return _read(path, parse, must_exist, problems)


def read_json(path: Path, problems: list[Problem]) -> Node:
    return _read(path, parse_json, False, problems)


def _read(path: Path, parse: Callable[[str, str], Node], must_exist: bool, problems: list[Problem]) -> Node:
    """An empty tree if the file is missing or broken."""
    place = Place(str(path))
    try:
        text = _text_of(path)
        if not text.strip():
            return Node(place)
        root = parse(text, place.file)
        if root.entries is None and not root.empty:
            raise BadValue(root.place, "the file must hold a map of keys and values")
        return root
    except FileNotFoundError:
        if must_exist:
            problems.append(Problem(place, "no such file", fatal=True))
    except OSError as error:
        problems.append(Problem(place, f"cannot be read: {error.strerror}", fatal=True))
    except RecursionError:
        problems.append(Problem(place, "is nested too deeply", fatal=True))
    except (ValueError, OverflowError) as error:
        problems.append(Problem(place, f"cannot be read: {error}", fatal=True))
    except BadValue as error:
        problems.append(Problem(error.place, error.cause, fatal=True))
    return Node(place)


def _text_of(path: Path) -> str:
    if path.is_fifo():  # opening it could wait for ever
        raise BadValue(Place(str(path)), "is a pipe, not a file")
    with path.open("rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise BadValue(Place(str(path)), "is larger than the limit of 1 MB")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadValue(Place(str(path), line), "is not UTF-8 text; save the file as UTF-8") from None
