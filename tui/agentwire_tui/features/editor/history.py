"""Writes edits to their files, and takes them back."""

import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from agentwire_tui.base.errors import Refused
from agentwire_tui.config.fields import as_read_back, fields_of, plain_data
from agentwire_tui.config.load import Config, config_from
from agentwire_tui.configfile.editing.disk import Write, write_all
from agentwire_tui.configfile.files import LoadedFile, Parse, parse_text, parse_yaml, parser_for
from agentwire_tui.configfile.json_tree import parse_json
from agentwire_tui.configfile.problem import BadValue
from agentwire_tui.features.editor.edits import TriggerEdit
from agentwire_tui.features.editor.rewrite import Change, entry_in, rewrite

MOST_STEPS = 50
_COMMENT = re.compile(r"(?<!\S)#[^\r\n]*")


class _WrittenEdit(NamedTuple):
    edit: TriggerEdit
    writes: list[Write]


class UndoConflict(Refused):
    """An edit can no longer be undone."""


class EditHistory:
    """Writes the edits, and remembers them so that they can be undone."""

    def __init__(self) -> None:
        self._steps: deque[_WrittenEdit] = deque(maxlen=MOST_STEPS)

    @property
    def next_undo(self) -> str | None:
        return self._steps[-1].edit.title if self._steps else None

    def apply(self, config: Config, edit: TriggerEdit) -> TriggerEdit:
        writes = []
        for source, changes in _by_file(config, edit.changes):
            writes.append(Write(source.path, source.data, source.encoded(_rewritten(source, changes))))
        _commit(config, writes)
        if writes:
            self._steps.append(_WrittenEdit(edit, writes))
        return edit

    def undo(self, config: Config) -> TriggerEdit:
        """Returns the edit that has taken back the last one."""
        if not self._steps:
            raise Refused("there is nothing to undo")
        edit, written = self._steps[-1]
        changes = [change.reversed() for change in reversed(edit.changes)]
        back = TriggerEdit(edit.title, f"Undid {edit.title}", edit.room, edit.new_name, edit.name, changes)
        try:
            files = zip(_by_file(config, changes), written, strict=True)
            _commit(config, [_undoing(source, write, own) for (source, own), write in files])
        except UndoConflict as conflict:
            self._steps.pop()  # or it would bar the way to the earlier ones
            raise Refused(f"{edit.title} cannot be undone: {conflict}") from None
        self._steps.pop()
        return back


def _by_file(config: Config, changes: list[Change]) -> Iterator[tuple[LoadedFile, list[Change]]]:
    for source in (config.sources.config, config.sources.rooms):
        if own := [change for change in changes if config.sources.source(change.room) is source]:
            if source.error:
                raise Refused(f"nothing can be saved until this is mended: {source.error}")
            yield source, own


def _rewritten(source: LoadedFile, changes: list[Change]) -> str:
    text = source.text
    for change in changes:
        text = rewrite(text, str(source.path), change)
    return text


def _commit(config: Config, writes: list[Write]) -> None:
    """Loads the new files before they are written: no room's trigger may break with them."""
    staged = {write.path: write.after for write in writes}
    after = config_from(
        _staged(config.sources.config, staged, parse_yaml),
        _staged(config.sources.rooms, staged, parse_json),
        None,
    )
    for room, definitions in after.sources.scopes.items():
        for name, definition in definitions.items():
            before = config.sources.scopes.get(room, {}).get(name)
            if room is not None and before and before.is_sound and not definition.is_sound:
                raise UndoConflict(f"it would break {name} in {room}, at {definition.problems[0]}")
    write_all(writes)


def _staged(source: LoadedFile, staged: dict[Path, bytes | None], parse: Parse) -> LoadedFile:
    if source.path not in staged:
        return source
    source = replace(source, data=staged[source.path])
    return replace(source, root=parse_text(source.text, str(source.path), parse))


def _undoing(source: LoadedFile, write: Write, changes: list[Change]) -> Write:
    if source.path != write.path:
        raise UndoConflict(f"{write.path} is no longer in use")
    if source.data == write.after:
        return Write(write.path, write.after, write.before)
    for change in changes:
        found = entry_in(source.root, change.room, change.name)
        taken = change.new_name != change.name and entry_in(source.root, change.room, change.new_name)
        if taken or (change.name and not (found and fields_of(found.node) == as_read_back(change.fields))):
            raise UndoConflict(f"{change.name or change.new_name} has been changed elsewhere since")
    before, after = (replace(source, data=data).text for data in (write.before, write.after))
    text = _rewritten(source, changes)
    # The very lines that were there, with their comments and in their place, if they give the same result.
    parse = parser_for(changes[0].room)
    for patched in _patches(source.text, after, before):
        with suppress(BadValue):
            if plain_data(parse_text(patched, "", parse)) == plain_data(parse_text(text, "", parse)):
                return Write(write.path, source.data, source.encoded(patched))
    if set(_COMMENT.findall(source.text)) - set(_COMMENT.findall(after)) - set(_COMMENT.findall(text)):
        raise UndoConflict("a comment has been added to it since")
    return Write(write.path, source.data, source.encoded(text))


def _patches(text: str, old: str, new: str) -> Iterator[str]:
    """Yields `text` changed as `old` was to `new`. The place is found by the lines around it."""
    was, becomes = old.splitlines(keepends=True), new.splitlines(keepends=True)
    head = _common(was, becomes)
    tail = _common(was[head:][::-1], becomes[head:][::-1])
    for above, below in ((3, 3), (1, 1), (3, 0), (0, 3), (1, 0), (0, 1)):
        start, rest = max(0, head - above), max(0, tail - below)
        hunk = "".join(was[start : len(was) - rest])
        if hunk and text.count(hunk) == 1:
            yield text.replace(hunk, "".join(becomes[start : len(becomes) - rest]))


def _common(one: list[str], other: list[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(one), len(other)))
