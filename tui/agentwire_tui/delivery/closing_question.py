"""Finds the question with which an agent or a chat program has ended its reply."""

import re
from itertools import dropwhile, takewhile

from agentwire_tui.agents.output import output_lines
from agentwire_tui.delivery.program_input import at_local_shell_prompt
from agentwire_tui.delivery.snapshot import TerminalSnapshot
from agentwire_tui.text.redact.lines import redact

_ENDS_IN_QUESTION = re.compile(r"""[?？]["'”’*)]*( *[\[(][^][()]*[\])])?:? *$""")
_OPTION = re.compile(r"\d{1,2}[.)] [^?？]*$")
_SENTENCE_END = re.compile(r"""[.!?;]["'”’*)]*\s+(?=[^\s\[(])|[。！？](?=.)""")
_BARE_PROMPT = re.compile(r" *>{0,3} *")


def closing_question(snapshot: TerminalSnapshot) -> str | None:
    """Returns the last line of the output, with secrets masked, if it asks something.

    Options may follow it.
    """
    last_first = dropwhile(_OPTION.match, _last_lines(snapshot))
    line = next(last_first, "")
    return redact(line) if _ENDS_IN_QUESTION.search(line) else None


def last_sentence_start(line: str) -> int:
    return max((end.end() for end in _SENTENCE_END.finditer(line)), default=0)


def _last_lines(snapshot: TerminalSnapshot) -> list[str]:
    """Returns what has been printed since the last input, from the last line upwards."""
    screen_state = snapshot.screen_state
    if screen_state.dialog or screen_state.scrolled:
        return []
    if screen_state.profile:
        lines = reversed(output_lines(snapshot.screen, screen_state) or [])
        return [line.text for line in takewhile(lambda line: line.role == "output", lines)]
    # A shell would run the answer, whatever a command has printed above its prompt.
    if at_local_shell_prompt(snapshot) or not _BARE_PROMPT.fullmatch(snapshot.cursor_line):
        return []
    above = [text.strip() for first, text in snapshot.screen.lines() if first < snapshot.cursor_row]
    return [text for text in reversed(above) if text]
