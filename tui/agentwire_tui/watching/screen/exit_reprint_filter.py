"""Recognises a conversation that an agent prints again as it leaves, or returns from the background."""

from agentwire_tui.watching.screen.transcript import Transcript

_FAREWELL_SECONDS = 1.5


class ExitReprintFilter:
    """Keeps the conversation's text for a moment after its agent has gone."""

    def __init__(self) -> None:
        self.text = ""  # the keys of the conversation's lines, while they may be printed again
        self.suspended = False  # the pane has a stopped job
        self._until = self._leaving_until = 0.0

    def leave_alternate_screen(self, transcript: Transcript, now: float) -> None:
        """Notes that an agent is still there, and may draw itself once more on the main screen."""
        self.text, self._leaving_until = transcript.all_text(), now + _FAREWELL_SECONDS

    def is_leaving(self, now: float) -> bool:
        return now < self._leaving_until

    def observe(
        self, agent_before: str | None, agent: str | None, transcript: Transcript, now: float
    ) -> None:
        if agent_before and not agent:
            kept = self.text if self._leaving_until else ""
            self.text, self._until = kept + transcript.all_text(), now + _FAREWELL_SECONDS
        elif self.suspended:
            self._until = now + _FAREWELL_SECONDS
        elif now > self._until and not agent:
            self.text = ""
