"""Warnings about a pattern."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from agentwire_tui.config.examples import failures
from agentwire_tui.features.lab.document import Section, lines_of
from agentwire_tui.features.lab.pattern_analysis import can_be_empty, has_nested_repeat, starts_with_anything
from agentwire_tui.protocol.lab import LabWarning, Verdict
from agentwire_tui.triggers.model import Examples, Trigger
from agentwire_tui.triggers.syntax import parse
from agentwire_tui.triggers.timed import TimedPattern

_SAMPLE_SECTIONS = 4
_SAMPLE_LINES = 40  # of each
_FEWEST_LINES = 10
_LONGEST_SAMPLE_LINE = 500
_NEARLY_ALL = 0.9
# A search is slow if it takes this much longer than its lines and matches explain.
_SLOW_SECONDS = 0.05
_SECONDS_PER_LINE = 25e-6
_SECONDS_PER_MATCH = 10e-6


def verdicts(trigger: Trigger) -> list[Verdict]:
    """Each example is run as `check` runs it."""

    def verdict(line: str, alone: Examples) -> Verdict:
        passed = not any(failures(replace(trigger, examples=alone)))
        return Verdict(line=line, must_match=bool(alone.match), passed=passed)

    return [
        *(verdict(line, Examples(match=(line,))) for line in trigger.examples.match),
        *(verdict(line, Examples(no_match=(line,))) for line in trigger.examples.no_match),
    ]


def about_form(trigger: Trigger) -> Iterator[LabWarning]:
    nodes = parse(trigger.pattern).nodes
    if can_be_empty(nodes):
        outcome = "so it may appear at once and stay" if trigger.persistent else "which is never a hit"
        yield LabWarning(kind="empty", message=f"It can match the empty string, {outcome}.")
    if has_nested_repeat(nodes):
        yield LabWarning(kind="slow", message="A repeat inside a repeat, as in (a+)+, can be very slow.")
    elif starts_with_anything(nodes):
        yield LabWarning(
            kind="slow", message="A leading .* is slow on long lines. Put ^ before it, or drop it."
        )


def about_cost(seconds: float, lines: int, matches: int) -> Iterator[LabWarning]:
    if seconds > _SLOW_SECONDS + lines * _SECONDS_PER_LINE + matches * _SECONDS_PER_MATCH:
        rate = lines / seconds
        yield LabWarning(kind="slow", message=f"It is slow: it searches only {rate:,.0f} lines a second.")


def about_breadth(pattern: TimedPattern, sections: Sequence[Section]) -> Iterator[LabWarning]:
    spaced = sections[:: max(1, len(sections) // _SAMPLE_SECTIONS)]
    sample = [line for section in spaced for line in _sample(section)]
    matching = sum(any(found[0] for found in pattern.run(line)[0]) for line in sample)
    if len(sample) >= _FEWEST_LINES and matching >= _NEARLY_ALL * len(sample):
        yield LabWarning(kind="broad", message="It matches nearly every line.")


def _sample(section: Section) -> list[str]:
    lines = lines_of(section.text.chunks[-1])
    spaced = lines[:: max(1, len(lines) // _SAMPLE_LINES)]
    return [line for line in spaced if line.strip() and len(line) <= _LONGEST_SAMPLE_LINE]
