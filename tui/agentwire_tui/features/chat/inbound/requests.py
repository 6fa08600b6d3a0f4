"""Builds the request that answers a prompt, and words a request's unknown outcome."""

from collections.abc import Sequence

from agentwire_tui.base.errors import OutcomeUnknown
from agentwire_tui.protocol.events import Prompt
from agentwire_tui.protocol.panes import AnswerPrompt


def answer_request(prompt: Prompt, choices: Sequence[str], text: str | None) -> AnswerPrompt:
    """Returns an answer that the pane's own engine refuses unless this very opening still shows."""
    return AnswerPrompt(
        target=prompt["pane"], id=prompt["id"], serial=prompt.get("serial"), choices=list(choices), text=text
    )


def unknown_outcome(doubt: OutcomeUnknown) -> str:
    return f"Unknown: {doubt}. It is not sent again."
