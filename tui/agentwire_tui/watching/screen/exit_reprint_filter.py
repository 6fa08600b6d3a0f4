"""Recognises a conversation that an agent prints again as it leaves, or returns from the background."""

from agentwire_tui.watching.screen.transcript import Transcript

_FAREWELL_SECONDS = 1.5


class ExitReprintFilter:
    """Keeps the conversation's text for a moment after its agent has gone."""

    def __init__(self) -> None:
        self.text = ""  # the keys of the conversation's lines, while they may be printed again
        self.suspended = False  # the pane has a stopped job
        self._until = 0.0

    def observe(
        self, agent_before: str | None, agent: str | None, transcript: Transcript, now: float
    ) -> None:
        if agent_before and not agent:
            self.text, self._until = transcript.all_text(), now + _FAREWELL_SECONDS
        elif self.suspended:
            self._until = now + _FAREWELL_SECONDS
        elif now > self._until and not agent:
            self.text = ""
