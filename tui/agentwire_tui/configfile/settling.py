"""Decides how long a file must stay as it is before it is believed.

A program may be half way through writing it.
"""

from collections.abc import Iterator

from agentwire_tui.configfile.files import LoadedFile
from agentwire_tui.configfile.tree import ConfigNode

EMPTIED_SECONDS = 5.0
SHRUNK_SECONDS = 1.5
BROKEN_SECONDS = 0.5


def settle_seconds(before: LoadedFile, after: LoadedFile) -> float:
    old, new = before.data or b"", after.data or b""
    if (old, before.error) == (new, after.error) or before.path != after.path:
        return 0
    if after.error:
        return BROKEN_SECONDS
    if not before.root.entries:
        return 0
    if not after.root.entries:
        return EMPTIED_SECONDS
    # A cut loses keys, or a part of the last value.
    is_cut = old.startswith(new) or not set(_keys(before.root)) <= set(_keys(after.root))
    return SHRUNK_SECONDS if is_cut else 0


def _keys(node: ConfigNode, path: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    for key, _, child in node.entries or ():
        yield (*path, key)
        yield from _keys(child, (*path, key))
