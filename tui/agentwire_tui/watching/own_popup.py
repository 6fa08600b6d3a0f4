"""Makes a prompt of what one of the user's own `popup` triggers has found."""

from dataclasses import replace

from agentwire_tui.agents.dialog import Dialog
from agentwire_tui.agents.screen_state import ScreenState
from agentwire_tui.text.line_key import line_key
from agentwire_tui.text.redact.lines import redact
from agentwire_tui.text.screen import Screen
from agentwire_tui.triggers.model import Trigger

# Room for a line of key hints and an input prompt.
_MOST_LETTERS_AFTER = 80


class OwnPopup:
    """A dialog that is open while its text is the last thing on the screen, and nothing more is printed."""

    def __init__(self, trigger: Trigger, dialog: Dialog, matched_lines: str) -> None:
        self.trigger, self.dialog, self._key = trigger, dialog, line_key(matched_lines)
        self._after: str | None = None

    def added_to(self, screen_state: ScreenState, screen: Screen) -> ScreenState:
        if (screen_state.dialog or screen_state.agent) and not screen_state.is_unfamiliar:
            return screen_state
        _, found, after = line_key(redact("\n".join(screen.rows[screen.top :]))).rpartition(self._key)
        if not found or len(after) > _MOST_LETTERS_AFTER or self._after not in (None, after):
            return screen_state
        self._after = after
        return replace(screen_state, profile=None, state="blocked", dialog=self.dialog)
