"""What an agent's session file adds to what its pane shows."""

import time
from dataclasses import dataclass

from agentwire_tui.agents.pending_call import PendingCall


@dataclass(frozen=True)
class SessionFacts:
    """The facts of one pane. Each default stands for "not known"."""

    has_files: bool = False  # the agent's files can be read, though its own may not be found yet
    title: str | None = None
    model: str | None = None
    context: int | None = None  # tokens in use
    is_working: bool = False
    limited: bool | None = None
    limited_until: float | None = None
    calls: tuple[PendingCall, ...] = ()

    @property
    def limit_in_words(self) -> str:
        """Continues a sentence that begins with the pane's name."""
        if self.limited_until is None:
            return "has hit its usage limit"
        return (
            f"has hit its usage limit, until {time.strftime('%a %H:%M', time.localtime(self.limited_until))}"
        )
