"""Findings on stream rules, for the current folder and the home."""

from argparse import Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path

from agentwire_tui.cli.diagnosis import Finding
from agentwire_tui.config.load import Config
from agentwire_tui.config.rulebook import Rulebook, load_rulebook
from agentwire_tui.paths import Places

_SUBJECT = "stream rules"
_CONTEXT = {
    "discard": "contextMode is discard, but Claude Code keeps the partial answer in its context; "
    "the correction tells it to disregard that answer",
    "keep": "contextMode is keep, but Codex and Gemini CLI drop the partial answer from their context",
}
_THINKING = (
    "thinking is matched only where the screen shows it: in Claude Code under --verbose, in Gemini CLI with "
    "ui.inlineThinkingMode, and otherwise only as the status line of Codex and Gemini CLI"
)
_TOOLS = (
    "a tool call is matched once it is drawn, and only as far as it is drawn: one that asks for permission "
    "is refused, and any other has started by the time the agent is stopped"
)


def check(places: Places, config: Config) -> Iterable[Finding]:
    try:
        folder: str | None = str(Path.cwd())
    except OSError:  # it has been removed
        folder = None
    book = load_rulebook(folder, config.settings.steering.ttsr, even_if_off=True)
    problems = [*map(str, book.problems), *(rule.problem for rule in book.rules if rule.problem)]
    yield from (Finding("FAIL", _SUBJECT, problem) for problem in problems)
    yield from (Finding("note", _SUBJECT, str(note)) for note in book.notes)
    yield from (Finding("note", _SUBJECT, f"Stream rules: {text}") for text in _summary(book))


def doctor(places: Places, config: Config, arguments: Namespace) -> Iterable[Finding]:
    return (
        finding._replace(text=finding.text.removeprefix("Stream rules: "))
        for finding in check(places, config)
    )


def _summary(book: Rulebook) -> Iterator[str]:
    if not book.settings.enabled:
        if book.switched_off_by:
            yield f"switched off by {book.switched_off_by}"
        elif book.configured or len(book.rules) > 1:
            yield "off in this folder, as no settings file sets `enabled` to true"
        return
    yield f"on in this folder: {', '.join(rule.name for rule in book.active) or 'no rule is active'}"
    if book.opt_in_notice:
        yield book.opt_in_notice
    yield _CONTEXT[book.settings.context_mode]
    for source, limit in (("thinking", _THINKING), ("tool", _TOOLS)):
        if names := [rule.name for rule in book.active if any(s.source == source for s in rule.scopes)]:
            yield f"{', '.join(names)}: {limit}"
