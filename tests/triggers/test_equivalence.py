"""The matcher gives what plain `re` gives."""

import re
import sys
import unicodedata
from unittest.mock import patch

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from agentwire_tui.triggers import persistent, prefilter, timed
from agentwire_tui.triggers.matcher import Matcher
from agentwire_tui.triggers.model import Trigger
from agentwire_tui.triggers.persistent import PersistentWatch
from tests.triggers.strategies import CHARACTERS, patterns, texts

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")


def matcher_of(sources, **keys):
    triggers = [Trigger(str(index), source, **keys) for index, source in enumerate(sources)]
    return Matcher(triggers, lambda trigger, message: pytest.fail(message))


def assert_same_as_re(sources, lines):
    expected = [
        (str(index), number, line, *found.span(), found[0], found.groups(), found.groupdict())
        for number, line in enumerate(lines)
        for index, source in enumerate(sources)
        for found in re.finditer(source, line)
        if found[0]
    ]
    actual = matcher_of(sources).find("\n".join(lines))
    assert [(match.trigger.name, *match[1:-1]) for match in actual] == expected


@settings(max_examples=400)
@given(st.lists(patterns, min_size=1, max_size=4), st.lists(texts, min_size=1, max_size=8))
@example(["a{e}", "[[:alpha:]]", "a{,2}b", "[^a]|[^b]"], ["a{e} b :] aab"])
@example([r"\w+", r"e\b", r"a\sb", r"\d"], ["e\u0301 x²", "a\xa0b a\x1cb ٣"])
@example(["(?i)kiss", "(?i)straße", "(?i)σ", "İ"], ["\u212aİſS kıss", "STRASSE STRAẞE ς"])
@example([r"(?=.*b)(?=.*a).+", r"(?<=\[)\d+(?=\])", r"(a|b)\1", r"(?x) a \  b # c"], ["a b [12] bb", ""])
def test_transient_matches(sources, lines):
    with patch.object(prefilter, "CHUNK_BYTES", 24), patch.object(timed, "LONG_TEXT", 8):
        assert_same_as_re(sources, [*lines, CHARACTERS] if len(lines) > 1 else lines)


@pytest.mark.parametrize("source", [r"\w+", r"\d+", r"\s+", r"(?i)[a-z]+", r"(?i)[^α-ωа-я]+"])
def test_classes_agree_on_every_assigned_character(source):
    assigned = [c for c in map(chr, range(11, sys.maxunicode // 8)) if unicodedata.category(c) != "Cn"]
    assert_same_as_re([source], ["".join(assigned[i : i + 500]) for i in range(0, len(assigned), 500)])


@settings(max_examples=300)
@given(patterns, texts, st.lists(texts, min_size=1, max_size=4))
def test_a_match_that_cannot_grow_survives_more_text(source, line, endings):
    matcher = matcher_of([source])
    for match in matcher.find(line):
        if not matcher.can_grow(match):
            for ending in [*endings, *set(CHARACTERS)]:
                later = [(found.span(), found.groups()) for found in re.finditer(source, line + ending)]
                assert ((match.start, match.end), match.groups) in later


@settings(max_examples=300)
@given(
    st.lists(patterns, min_size=1, max_size=2), st.lists(texts, min_size=1, max_size=12), st.integers(0, 5)
)
def test_advancing_equals_a_search_of_every_window(sources, lines, split):
    lines = ["start", *lines]
    split = min(split, len(lines) - 1)
    expected, showing = [], {}
    for last in range(len(lines)):
        for index, source in enumerate(sources):
            found = re.search(source, "\n".join(lines[max(0, last - 2) : last + 1]))
            if found and index not in showing:
                showing[index] = found[0]
                expected.append(("appear", str(index), found[0]))
            elif not found and index in showing:
                expected.append(("disappear", str(index), showing.pop(index)))

    matcher, watch = matcher_of(sources, mode="persistent"), PersistentWatch()
    with patch.object(persistent, "WINDOW_LINES", 3):
        changes = []
        for last in range(split):
            changes += watch.update(matcher, "\n".join(lines[max(0, last - 2) : last + 1]))
        changes += watch.advance(matcher, "\n".join(lines[:split][-3:]), "\n".join(lines[split:]))
    assert [(edge, match.trigger.name, match.text) for edge, match in changes] == expected
