"""Follows who a pane is, for the triggers that are limited to some panes and for the lab's preview."""

import time
from collections.abc import Callable
from math import inf
from pathlib import Path

from agentwire_tui.base.rate_limit import RateLimit
from agentwire_tui.delivery.processes import foreground_group
from agentwire_tui.tmux.listing import ListedPane
from agentwire_tui.triggers.pane_identity import PaneIdentity
from agentwire_tui.watching.lines.identity_notes import identity_note
from agentwire_tui.watching.lines.notes import RecordingNote

_SAME_LOOK_SECONDS = 0.1
_LOOKS_PER_SECOND = 50  # for notes alone, so that a chatty pane does not pay for one with each line
# The store drops its oldest notes first, so a pane that goes on printing is noted again.
_NOTE_AGAIN_SECONDS = 600.0


class IdentityTracker:
    """Says who a pane is, and notes in its recording from which line on that has changed.

    A new line's hits and its note come from one look, so the lab finds what has fired live.
    """

    def __init__(self, listed: Callable[[], ListedPane], write: Callable[[RecordingNote], None]) -> None:
        self._listed, self._write = listed, write
        self.agent_and_task: Callable[[], tuple[str | None, str | None]] = lambda: (None, None)
        self._folder = ""
        self._looks = RateLimit(_LOOKS_PER_SECOND, 1.0)
        self._looked: tuple[PaneIdentity, float] | None = None  # for lines that are not recorded yet
        self._noted: PaneIdentity | None = None
        self._noted_at = -inf

    def now(self) -> PaneIdentity:
        listed, (agent, task) = self._listed(), self.agent_and_task()
        # A dead pane has no folder, and a listing may be from before a shell's last `cd`.
        self._folder = (None if agent else _folder_now(listed)) or listed.folder or self._folder
        own = listed.naming.own if listed.naming else ()
        return PaneIdentity(listed.name, own, agent or "", self._folder, task or "")

    def of_new_lines(self) -> PaneIdentity:
        if self._looked is None or time.monotonic() - self._looked[1] > _SAME_LOOK_SECONDS:
            self._looked = self.now(), time.monotonic()
        return self._looked[0]

    def lines_recorded(self, first_line: int) -> None:
        if self._looked is None and not self._looks.allows():
            return
        identity, now = self.of_new_lines(), time.monotonic()
        self._looked = None
        if identity != self._noted or now - self._noted_at > _NOTE_AGAIN_SECONDS:
            self._noted, self._noted_at = identity, now
            self._write(identity_note(first_line, identity))

    def note_again(self) -> None:
        """Makes the next line get a note, since the earlier ones may not be in the store."""
        self._noted = None


def _folder_now(listed: ListedPane) -> str | None:
    """Returns the folder that tmux would list now, or None where the system has no /proc to ask."""
    try:
        group = None if listed.dead else foreground_group(listed.pid)
        return str(Path(f"/proc/{group}/cwd").readlink()) if group else None
    except OSError:
        return None
