"""The prompt that one of the user's own `popup` triggers has found."""

from dataclasses import replace

from agentwire_tui.agents.dialog import Dialog
from agentwire_tui.agents.screen_state import ScreenState
from agentwire_tui.text.redact.lines import redact
from agentwire_tui.text.screen import Screen
from agentwire_tui.triggers.model import Trigger
from agentwire_tui.watching.line import line_key

# Room for a line of key hints and an input prompt.
_MOST_LETTERS_AFTER = 80


class OwnPopup:
    """It is live while its text is the last thing on the screen, and nothing more has been printed."""

    def __init__(self, trigger: Trigger, dialog: Dialog, matched_lines: str) -> None:
        self.trigger, self.dialog, self._key = trigger, dialog, line_key(matched_lines)
        self._after: str | None = None

    def added_to(self, screen_state: ScreenState, screen: Screen) -> ScreenState:
        if screen_state.dialog or (screen_state.agent and screen_state.state != "unknown"):
            return screen_state
        _, found, after = line_key(redact("\n".join(screen.rows[screen.top :]))).rpartition(self._key)
        if not found or len(after) > _MOST_LETTERS_AFTER or self._after not in (None, after):
            return screen_state
        self._after = after
        return replace(screen_state, profile=None, state="blocked", dialog=self.dialog)
