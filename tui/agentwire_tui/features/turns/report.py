"""Holds what is known of a finished turn, and words it for speech and for chat."""

import re
from dataclasses import dataclass, replace

from agentwire_tui.protocol.turns import TurnSource
from agentwire_tui.text.controls import one_line, without_controls
from agentwire_tui.text.line_key import line_key
from agentwire_tui.text.redact.lines import redact

LONGEST_PROMPT = 500
LONGEST_ANSWER = 2000
LONGEST_SUMMARY = 280
LONGEST_REPLY = 200_000
_LONGEST_NAME = 100
_LONGEST_QUESTION = 500
_SAMPLE_LETTERS = 24
_SGR = re.compile(r"\x1b\[[0-9;]*m")
_MARKS = re.compile(r"\*\*([^*\n]+)\*\*|`([^`\n]+)`|^#+ |^```.*\n?", re.MULTILINE)
# Not the dot in `app.py` or `3.11`.
_SENTENCE_END = re.compile(r"(?<=[.!])\s+|(?<=[。！])|\n\s*")
_ENDS_ASKING = re.compile(r"[?？][\s*_\"'”’)]*\Z")


@dataclass(frozen=True)
class TurnReport:
    """A finished turn. The field names are stored."""

    source: TurnSource
    pane: str = ""
    label: str = ""
    prompt: str = ""
    answer: str = ""
    context: str = ""
    agent: str | None = None
    question: str = ""
    recording: str | None = None  # only if the pane is surely ours
    spoken_elsewhere: bool = False  # the engine of its own tmux server has it too
    reply: str = ""  # the whole answer, which only the event carries

    def cleaned(self) -> "TurnReport":
        """Returns the report masked and then shortened, in that order, because half a secret is not
        recognised.
        """
        answer = _safe(self.answer)
        return replace(
            self,
            pane=one_line(self.pane, _LONGEST_NAME),
            label=one_line(_safe(self.label), _LONGEST_NAME) or self.agent or "unknown",
            prompt=_safe(self.prompt)[:LONGEST_PROMPT],
            answer=answer[:LONGEST_ANSWER],
            reply=answer[:LONGEST_REPLY],
            context=one_line(_safe(self.context), _LONGEST_NAME),
            question=split_question(answer)[1],
        )

    def with_markdown(self, prompt: str, reply: str) -> "TurnReport":
        """Returns the cleaned report with this reply. Its `answer` is for speech, and has no marks."""
        plain = replace(self, prompt=prompt or self.prompt, answer=_MARKS.sub(r"\1\2", reply)).cleaned()
        return replace(plain, reply=_safe(reply)[:LONGEST_REPLY])

    @property
    def summary(self) -> str:
        return shortened(self.answer)

    def shows_in(self, screen_text: str) -> bool:
        """Whether a screen has the answer's end, which Markdown's rendering may have changed in part."""
        lines = [
            key
            for line in (self.reply or self.answer or self.prompt).splitlines()[-5:]
            if (key := line_key(line))
        ]
        shown = line_key(screen_text)
        return any(
            sample in shown
            for key in lines[-2:]
            for sample in (key[:_SAMPLE_LETTERS], key[-_SAMPLE_LETTERS:])
        )


def shortened(text: str, longest: int = LONGEST_SUMMARY) -> str:
    return " ".join(text.split())[:longest].rstrip()


def split_question(text: str) -> tuple[str, str]:
    """Returns the text before the question that ends it, and that question."""
    text = text.strip()
    if not _ENDS_ASKING.search(text[-20:]):
        return text, ""
    earliest = max(0, len(text) - _LONGEST_QUESTION)
    start = max((end.end() for end in _SENTENCE_END.finditer(text, earliest)), default=earliest)
    return text[:start].rstrip(), " ".join(text[start:].split())


def spoken_sentence(report: TurnReport, summary: str) -> str:
    place = report.context or report.label
    return f"{summary.rstrip('.!? ')} on {place}, and waiting for you."


def message_texts(report: TurnReport, summary: str | None) -> list[str]:
    """Returns the chat message for a turn, and a second one for a question that follows other text."""
    body, question = split_question(summary or report.answer)
    question = question or report.question
    body = body if summary else shortened(body)
    texts = [text for text in (body, question) if text] or ["Finished its turn."]
    return [f"[{report.label}] {texts[0]}" + (f" ({report.context})" if report.context else ""), *texts[1:]]


def _safe(text: str) -> str:
    return redact(without_controls(_SGR.sub("", text))).strip()
