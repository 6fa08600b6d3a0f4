"""Tries a trigger's examples, and warns of a pattern that is slow or matches too much."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from agentwire_tui.config.examples import failures
from agentwire_tui.features.lab.document import Section, lines_of
from agentwire_tui.features.lab.pattern_analysis import can_be_empty, has_nested_repeat, starts_with_anything
from agentwire_tui.protocol.lab import ExampleVerdict, LabWarning
from agentwire_tui.triggers.model import Examples, Trigger
from agentwire_tui.triggers.syntax import mentions_newline, needs_newline, parse
from agentwire_tui.triggers.timed import TimedPattern

_SAMPLE_SECTIONS = 4
_SAMPLE_LINES = 40  # of each section
_FEWEST_LINES = 10
_LONGEST_SAMPLE_LINE = 500
_NEARLY_ALL = 0.9
# A search is slow if it takes this much longer than its lines and matches explain.
_SLOW_SECONDS = 0.05
_SECONDS_PER_LINE = 25e-6
_SECONDS_PER_MATCH = 10e-6


def check_examples(trigger: Trigger) -> list[ExampleVerdict]:
    """Returns whether each example passes, tried by itself and as `check` would try it."""

    def verdict(line: str, alone: Examples) -> ExampleVerdict:
        passed = not any(failures(replace(trigger, examples=alone)))
        return ExampleVerdict(line=line, must_match=bool(alone.match), passed=passed)

    return [
        *(verdict(line, Examples(match=(line,))) for line in trigger.examples.match),
        *(verdict(line, Examples(no_match=(line,))) for line in trigger.examples.no_match),
    ]


def syntax_warnings(trigger: Trigger) -> Iterator[LabWarning]:
    """Yields what is doubtful in the pattern itself, before any search."""
    nodes = parse(trigger.pattern).nodes
    if can_be_empty(nodes):
        outcome = "so it may appear at once and stay" if trigger.persistent else "which is never a hit"
        yield LabWarning(kind="empty", message=f"It can match the empty string, {outcome}.")
    if trigger.persistent and mentions_newline(nodes) and not trigger.pops_up:
        message = "It fires once while any match is in view. With mode: block, it fires for each match."
        yield LabWarning(kind="mode", message=message)
    # The config's reader has warned of a pattern that can never match.
    elif trigger.mode == "transient" and mentions_newline(nodes) and not needs_newline(nodes):
        yield LabWarning(kind="mode", message="No single line holds \\n. Use mode: block to match several.")
    if has_nested_repeat(nodes):
        yield LabWarning(kind="slow", message="A repeat inside a repeat, as in (a+)+, can be very slow.")
    elif starts_with_anything(nodes):
        yield LabWarning(
            kind="slow", message="A leading .* is slow on long lines. Put ^ before it, or drop it."
        )


def speed_warnings(seconds: float, lines: int, matches: int) -> Iterator[LabWarning]:
    """Yields a warning if the search took longer than its lines and matches explain."""
    if seconds > _SLOW_SECONDS + lines * _SECONDS_PER_LINE + matches * _SECONDS_PER_MATCH:
        rate = lines / seconds
        yield LabWarning(kind="slow", message=f"It is slow: it searches only {rate:,.0f} lines a second.")


def breadth_warnings(pattern: TimedPattern, sections: Sequence[Section]) -> Iterator[LabWarning]:
    """Yields a warning if the pattern matches nearly all of a sample of the lines."""
    spaced = sections[:: max(1, len(sections) // _SAMPLE_SECTIONS)]
    sample = [line for section in spaced for line in _sample(section)]
    matching = sum(any(found[0] for found in pattern.run(line)[0]) for line in sample)
    if len(sample) >= _FEWEST_LINES and matching >= _NEARLY_ALL * len(sample):
        yield LabWarning(kind="broad", message="It matches nearly every line.")


def _sample(section: Section) -> list[str]:
    lines = lines_of(section.text.chunks[-1])
    spaced = lines[:: max(1, len(lines) // _SAMPLE_LINES)]
    return [line for line in spaced if line.strip() and len(line) <= _LONGEST_SAMPLE_LINE]
