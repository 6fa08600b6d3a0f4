"""Puts off a prompt that the screen cuts, so that it opens with the session file's whole command or diff."""

from agentwire_tui.agents.dialog import Dialog

_CALL_SECONDS = 1.0  # for the call to be in the session file


class CallWait:
    """The wait of one pane's latest such dialog."""

    def __init__(self) -> None:
        self._dialog_id, self._end = "", 0.0

    def end_for(self, dialog: Dialog, now: float) -> float:
        """Returns when the wait ends. Another dialog begins a new one, as does the same one much later."""
        if self._dialog_id != dialog.id or now > self._end + _CALL_SECONDS:
            self._dialog_id, self._end = dialog.id, now + _CALL_SECONDS
        return self._end
