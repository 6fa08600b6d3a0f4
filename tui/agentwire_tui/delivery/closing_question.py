"""Finds the question with which an agent or a chat program has ended its reply."""

import re
from itertools import dropwhile, takewhile

from agentwire_tui.agents.output import output_lines
from agentwire_tui.delivery.prompts import at_own_prompt
from agentwire_tui.delivery.view import View
from agentwire_tui.text.redact import redact

_ASKS = re.compile(r"""[?？]["'”’*)]*( *[\[(][^][()]*[\])])?:? *$""")
_OPTION = re.compile(r"\d{1,2}[.)] [^?？]*$")
_SENTENCE_END = re.compile(r"""[.!?;]["'”’*)]*\s+(?=[^\s\[(])|[。！？](?=.)""")
_BARE_PROMPT = re.compile(r" *>{0,3} *")


def closing_question(view: View) -> str | None:
    """The last line of the output, with secrets masked, if it asks something. Options may follow it."""
    last_first = dropwhile(_OPTION.match, _last_lines(view))
    line = next(last_first, "")
    return redact(line) if _ASKS.search(line) else None


def last_sentence_start(line: str) -> int:
    return max((end.end() for end in _SENTENCE_END.finditer(line)), default=0)


def _last_lines(view: View) -> list[str]:
    """What has been printed since the last input, from the last line upwards."""
    reading = view.reading
    if reading.dialog or reading.scrolled:
        return []
    if reading.profile:
        lines = reversed(output_lines(view.screen, reading) or [])
        return [line.text for line in takewhile(lambda line: line.role == "output", lines)]
    # A shell would run the answer, whatever a command has printed above its prompt.
    if at_own_prompt(view) or not _BARE_PROMPT.fullmatch(view.cursor_line):
        return []
    above = [text.strip() for first, text in view.screen.lines() if first < view.cursor_row]
    return [text for text in reversed(above) if text]
