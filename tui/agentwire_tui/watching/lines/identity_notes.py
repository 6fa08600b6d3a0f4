"""Writes and reads the notes that say who a recording's pane was from a line on."""

import json
from collections.abc import Sequence
from functools import lru_cache
from urllib.parse import quote, unquote

from agentwire_tui.triggers.pane_identity import PaneIdentity
from agentwire_tui.watching.lines.notes import RecordingNote

_PREFIX = "pane:"


def identity_note(first_line: int, identity: PaneIdentity) -> RecordingNote:
    """Returns the note. It leaves out the task, which may be a message that `forget` has erased."""
    fields = [identity.name, identity.windows, identity.agent, identity.folder]
    return RecordingNote(first_line, _PREFIX + quote(json.dumps(fields, separators=(",", ":")), '/[]",'))


def split_identities(
    notes: Sequence[RecordingNote],
) -> tuple[list[tuple[int, PaneIdentity]], list[RecordingNote]]:
    """Returns the identities among the notes, each with its first line, and the other notes."""
    identities = [(note.line_number, _read(note.kind)) for note in notes if note.kind.startswith(_PREFIX)]
    return identities, [note for note in notes if not note.kind.startswith(_PREFIX)]


@lru_cache(maxsize=1024)
def _read(kind: str) -> PaneIdentity:
    name, windows, agent, folder, *_ = json.loads(unquote(kind.removeprefix(_PREFIX)))
    return PaneIdentity(name, tuple(windows), agent, folder)
