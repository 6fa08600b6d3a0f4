"""Turns a change of one trigger into the fewest edits of a file's text, and proves the result."""

import re
from collections.abc import Callable
from contextlib import suppress
from difflib import SequenceMatcher
from typing import Any, NamedTuple

import yaml

from agentwire_tui.base.errors import Refused
from agentwire_tui.config.fields import as_read_back, fields_of, plain_data, with_types
from agentwire_tui.configfile.editing.document import EditableText, KeyPath, NotEditable
from agentwire_tui.configfile.files import MAX_FILE_BYTES, parse_text, parser_for
from agentwire_tui.configfile.problem import BadValue
from agentwire_tui.configfile.tree import ConfigEntry, ConfigNode, spelling
from agentwire_tui.protocol.editing import Fields

# Each small edit parses the file again, so a list that changes more than this is written whole.
_MOST_LIST_EDITS = 8
_SHARING = re.compile(r"(?:^|[\s\[{,])(?:&[\w-]+\s|\*[\w-]+|<<\s*:)")


class Change(NamedTuple):
    """One trigger's entry, before and after.

    Keys are as the file spells them. A name of None means that there is no such entry.
    """

    room: str | None  # None is config.yaml
    name: str | None
    fields: Fields
    new_name: str | None
    new_fields: Fields

    def reversed(self) -> "Change":
        return Change(self.room, self.new_name, as_read_back(self.new_fields), self.name, self.fields)


def rewrite(text: str, file: str, change: Change) -> str:
    parse, name = parser_for(change.room), change.name or change.new_name
    before = parse_text(text, file, parse)
    for finely in (True, False):
        document = EditableText(text, is_json=change.room is not None)
        with suppress(NotEditable, BadValue, yaml.YAMLError, ValueError):
            _apply(document, _section_steps(before, change.room), change, finely)
            if len(document.text.encode()) > MAX_FILE_BYTES:
                raise Refused(f"{file} would grow past its limit of 1 MB")
            if is_only_change(before, parse_text(document.text, file, parse), change):
                return document.text
    raise Refused(f"{name} was not saved: {_obstacle(text, before, change)}; edit {file} by hand")


def is_only_change(before: ConfigNode, after: ConfigNode, change: Change) -> bool:
    """Whether the trigger reads as wanted, and all else as it did."""
    found = entry_in(after, change.room, change.new_name)
    if change.new_name is not None and not (
        found and (fields_of(found.node) == as_read_back(change.new_fields))
    ):
        return False
    steps = _section_steps(after, change.room)
    return bool(_without(before, steps, change.name) == _without(after, steps, change.new_name))


def entry_in(root: ConfigNode, room: str | None, name: str | None) -> ConfigEntry | None:
    if name is None:
        return None
    found: ConfigEntry | None = ConfigEntry("", root.location, root)
    for step in (*_section_steps(root, room), name):
        found = found and _last(found.node, step.__eq__)
    return found


def _section_steps(root: ConfigNode, room: str | None) -> tuple[str, ...]:
    holder = root if room is None else found.node if (found := _last(root, room.__eq__)) else None
    section = holder and _last(holder, lambda key: spelling(key) == "triggers")
    return (*(() if room is None else (room,)), section.key if section else "triggers")


def _last(node: ConfigNode, wanted: Callable[[str], bool]) -> ConfigEntry | None:
    return next((entry for entry in reversed(node.entries or ()) if wanted(entry.key)), None)


def _without(node: ConfigNode, steps: tuple[str, ...], name: str | None) -> Any:
    """Returns the tree less one trigger, and less the maps that only lead to it."""
    if node.entries is None:
        return plain_data(node) or []
    if not steps:
        return [(key, plain_data(child)) for key, _, child in node.entries if key != name]
    rest = [
        (key, _without(n, steps[1:], name) if key == steps[0] else plain_data(n))
        for key, _, n in node.entries
    ]
    return [(key, value) for key, value in rest if key != steps[0] or value]


def _apply(document: EditableText, section: tuple[str, ...], change: Change, finely: bool) -> None:
    typed = with_types(change.new_fields)
    if change.name is None:
        assert change.new_name is not None
        if change.room is not None and not document.has(section[:1]):
            document.add((), change.room, {section[1]: {change.new_name: typed}})
        else:
            document.add(section, change.new_name, typed)
    elif change.new_name is None:
        document.remove((*section, change.name))
    else:
        wanted = as_read_back(change.new_fields)
        _edit_map(document, (*section, change.name), change.fields, wanted, typed, finely)
        if change.new_name != change.name:
            document.rename((*section, change.name), change.new_name)


def _edit_map(
    document: EditableText, steps: KeyPath, old: Fields, new: Fields, typed: Fields, finely: bool
) -> None:
    """Edits a map key by key. `new` is `typed` with its scalars as text, like `old`."""
    for key, value in zip(new, typed.values(), strict=True):
        if key not in old:
            document.add(steps, key, value)
        elif old[key] != new[key]:
            _edit(document, (*steps, key), old[key], new[key], value, finely)
    for key in old.keys() - new.keys():
        document.remove((*steps, key))


def _edit(document: EditableText, steps: KeyPath, old: Any, new: Any, typed: Any, finely: bool) -> None:
    if finely and isinstance(old, dict) and isinstance(new, dict):
        _edit_map(document, steps, old, new, typed, finely)
        return
    both_lists = isinstance(old, list) and isinstance(new, list)
    if not (finely and both_lists and _edit_list(document, steps, old, new, typed)):
        document.put(steps, typed)


def _edit_list(
    document: EditableText, steps: KeyPath, old: list[Any], new: list[Any], typed: list[Any]
) -> bool:
    opcodes = SequenceMatcher(None, list(map(repr, old)), list(map(repr, new))).get_opcodes()
    runs = [(range(a, b), range(c, d)) for tag, a, b, c, d in opcodes if tag != "equal"]
    if sum(max(len(gone), len(come)) for gone, come in runs) > _MOST_LIST_EDITS:
        return False
    for gone, come in reversed(runs):
        for at, source in zip(gone, come, strict=False):
            _edit(document, (*steps, at), old[at], new[source], typed[source], finely=True)
        for at in reversed(gone[len(come) :]):
            document.remove((*steps, at))
        for at, source in enumerate(come[len(gone) :], gone.stop):
            document.insert(steps, at, typed[source])
    return True


def _obstacle(text: str, root: ConfigNode, change: Change) -> str:
    node: ConfigNode | None = root
    for step in _section_steps(root, change.room):
        node = found.node if node and (found := _last(node, step.__eq__)) else None
        if node and node.entries is None and not node.empty:
            return f"{step} on line {node.location.line} is not a map"
    lines = [str(entry.location.line) for entry in (node and node.entries) or () if entry.key == change.name]
    if len(lines) > 1:
        return f"it is given on lines {' and '.join(lines)}"
    if change.room is None and _SHARING.search(text):
        return "it shares values through a YAML anchor (&), alias (*) or merge key (<<), so more would change"
    return "the way it is written would make more than this trigger change"
