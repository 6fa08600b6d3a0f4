"""Turns what a pane's session files say into the facts that the engine and the dashboard use."""

import time

from agentwire_tui.engine.panes.session_facts import SessionFacts
from agentwire_tui.features.session_files.binding import Binding
from agentwire_tui.features.session_files.conversation import Conversation, as_title
from agentwire_tui.features.session_files.formats.files import AgentFiles, SideFacts

# Where the end of a turn may be missing from the file, it is assumed after this much silence in the pane.
_SILENT_SECONDS = 10.0
# Where it should be there, it may still be lost, as on a full disk. An agent at work shows at least a timer.
_LONGEST_SILENT_SECONDS = 300.0
# An agent says that it is idle before it has written down how its turn ended.
_WRITING_SECONDS = 1.0
_LONGEST_LIMIT_SECONDS = 86_400  # of one that names no time


class FactsReader:
    """Gives the facts of one pane. Set `side` whenever the files beside the session have been read."""

    def __init__(self, binding: Binding) -> None:
        self._binding, self.side = binding, SideFacts()
        self._busy_at = 0.0

    def read(self, silent_seconds: float) -> SessionFacts:
        files, session, now = self._binding.files, self._binding.session, time.time()
        if files is None:
            return SessionFacts()
        if self.side.is_busy:
            self._busy_at = now
        if session is None:
            return SessionFacts(has_files=True, is_working=bool(self.side.is_busy))
        main = session.main
        is_limited = now < _limit_ends(main, files)
        return SessionFacts(
            has_files=True,
            title=as_title(self.side.title) or main.title,
            model=main.model,
            context=main.context,
            is_working=self._is_working(main, files, silent_seconds, now),
            limited=is_limited,
            limited_until=main.limit.until if main.limit and is_limited else None,
            calls=tuple(session.calls),
        )

    def _is_working(self, main: Conversation, files: AgentFiles, silent_seconds: float, now: float) -> bool:
        is_open = main.is_open and main.changed_at >= files.process.started
        if self.side.is_busy is not None:
            return self.side.is_busy or (is_open and now < self._busy_at + _WRITING_SECONDS)
        expects_end = files.marks_turns or bool(main.calls)
        return is_open and silent_seconds < (_LONGEST_SILENT_SECONDS if expects_end else _SILENT_SECONDS)


def _limit_ends(main: Conversation, files: AgentFiles) -> float:
    """Returns 0 if there is none. One that names no time ends with the process that met it."""
    if main.limit is None:
        return 0
    is_own = main.changed_at >= files.process.started
    return main.limit.until or (main.changed_at + _LONGEST_LIMIT_SECONDS if is_own else 0)
