"""Toasts, few enough to read."""

import time
from typing import Any

from textual.app import App
from textual.notifications import SeverityLevel

from agentwire_tui.base.plurals import counted
from agentwire_tui.ui.formatting import visible_line, visible_lines
from agentwire_tui.ui.key_tables import key_name

SECONDS = 5.0
MOST_AT_ONCE = 2
LONGEST = 240


class Toasts:
    """The app's notifications, whose text is never markup."""

    def __init__(self, app: App[Any]) -> None:
        self._app = app
        self._showing: dict[tuple[str, str], float] = {}  # when each expires
        self._left_out: dict[SeverityLevel, int] = {}

    def reply(self, message: str, severity: SeverityLevel = "information") -> None:
        """Shows the outcome of something that the user did, which replaces whatever shows."""
        self._app.clear_notifications()
        self._show("", message, severity)

    def announce(self, title: str, message: str, severity: SeverityLevel = "information") -> None:
        now = time.monotonic()
        self._showing = {toast: expiry for toast, expiry in self._showing.items() if expiry > now}
        if (title, message) in self._showing:
            return
        if len(self._showing) < MOST_AT_ONCE:
            self._showing[title, message] = now + SECONDS
            self._show(title, message, severity)
            return
        if not self._left_out:
            self._app.set_timer(SECONDS, self._sum_up)
        self._left_out[severity] = self._left_out.get(severity, 0) + 1

    def _sum_up(self) -> None:
        left_out, self._left_out = self._left_out, {}
        if warnings := left_out.get("warning"):
            self._show(
                "", f"{counted(warnings, 'more warning')}: press {key_name('warnings')} to read.", "warning"
            )
        if errors := left_out.get("error"):
            self._show(
                "",
                f"{counted(errors, 'more message')} went wrong: press {key_name('queue')} to see.",
                "error",
            )
        if others := left_out.get("information"):
            self._show("", f"{counted(others, 'more notification')}: see the hits.", "information")

    def _show(self, title: str, message: str, severity: SeverityLevel) -> None:
        text = " ".join(visible_lines(message[:LONGEST])) + ("…" if len(message) > LONGEST else "")
        self._app.notify(
            text, title=visible_line(title[:60]), severity=severity, timeout=SECONDS, markup=False
        )
