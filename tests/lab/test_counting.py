"""Counts, pages and sparklines are made without listing every match, and must equal the list."""

import random
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentwire_tui.features.lab.document import SearchDocument, Section, chunks_of
from agentwire_tui.features.lab.match_cursor import LocatedMatch
from agentwire_tui.features.lab.matching import all_matches, matcher_for
from agentwire_tui.features.lab.re2_counter import Re2Counter
from agentwire_tui.features.lab.search import Search
from agentwire_tui.features.lab.worker_protocol import SearchSpec
from agentwire_tui.store.blocks import Arrival
from agentwire_tui.triggers.model import Trigger
from agentwire_tui.triggers.syntax import parse
from agentwire_tui.watching.lines.notes import ECHO, GONE, REPEAT, RecordingNote

SETS = [*"ab1 é✓.", r"\n", *(f"\\{letter}" for letter in "dDwWsS"), "[^a]", r"[^\W1]", r"[\s\S]", r"[\x00-b]"]
ATOMS = st.sampled_from([*SETS, "^", "$", r"\b", r"\B", r"\A", r"\Z", "k", "(?=a)"])
PATTERNS = st.recursive(
    ATOMS | st.builds(str.__add__, st.sampled_from(SETS), st.sampled_from(["+", "*", "?", "+?", "{2}"])),
    lambda inner: (
        st.lists(inner, min_size=2, max_size=3).map("".join)
        | st.builds("({}|{})".format, inner, inner)
        | st.builds("(?:{}){}".format, inner, st.sampled_from(["+", "?", "*?", "{1,2}"]))
    ),
    max_leaves=6,
)
ALPHABETS = st.sampled_from(["aab1 \n", "abk1_ \t✓\xa0\n\n", "aAb1 éÉ٣²\u212a✓\u2003\n"])


@settings(max_examples=500)
@given(st.sampled_from(["", "(?i)", "(?s)", "(?a)"]), PATTERNS, ALPHABETS, st.integers(0, 99), st.booleans())
def test_the_tally_has_the_matchers_count_and_lines(flags, pattern, alphabet, seed, long):
    text = "".join(random.Random(seed).choices(alphabet, k=2500 if long else 40))
    (chunk,) = chunks_of(0, f"{text}\n".encode())
    tally = Re2Counter(parse(flags + pattern).nodes)
    if (count := tally.count(chunk)) is not None:
        matches = matcher_for(Trigger("t", flags + pattern)).find(text)
        assert count == len(matches)
        lines = {match.line_index: match.line for match in matches}
        assert [(part.first, part.data.decode()) for part in tally.matching_parts(chunk)] == [*lines.items()]


@pytest.mark.parametrize("pattern", [r"(\d+) ?ms", r"(?i)^\S+", r"\bx\w*|é", r"took (.*)$"])
@pytest.mark.parametrize("extra", ["", "✓"])
def test_usual_patterns_are_tallied(pattern, extra):
    (chunk,) = chunks_of(0, f"x{extra} took 12 ms\n".encode() * 1001)
    assert Re2Counter(parse(pattern).nodes).count(chunk) == 1001


class Shelved:
    """A library that holds these documents."""

    def __init__(self, documents):
        self.documents = documents

    def load(self, selection):
        yield "loading"
        return self.documents


def random_document(rng, name):
    document, first, time = SearchDocument(name, name), 0, 1000.0
    for _ in range(rng.randint(1, 4)):
        lines = [
            " ".join(rng.choices(["a1", "b", "cc", "ab"], [1, 30, 30, 1], k=6))
            for _ in range(rng.randint(1, 400))
        ]
        numbers = range(first, first + len(lines))
        starts = sorted({first, *rng.choices(numbers, k=10)})
        arrivals = [Arrival(start, time := time + rng.choice([1, 2, 50])) for start in starts]
        noted = sorted(set(rng.choices(numbers, k=20)))
        notes = [
            RecordingNote(n, rng.choice([ECHO, REPEAT, GONE]), tuple(range(max(0, n - 30), n))) for n in noted
        ]
        document.sections.append(Section.of(first, "\n".join(lines), arrivals).with_notes(notes))
        first = numbers.stop + rng.choice([0, 7])
    return document


@pytest.mark.parametrize("seed", range(30))
def test_pages_and_sparkline_equal_the_whole_list(seed):
    rng = random.Random(seed)
    documents = [random_document(rng, f"pane{number}") for number in range(rng.randint(1, 3))]
    persistent = seed % 3 == 0
    trigger = Trigger(
        "t",
        "a1 ab" if persistent else rng.choice([r"a\w", "b", r"(?<=a)1"]),
        "persistent" if persistent else "transient",
    )
    listed = [
        (
            (section.time_of(line_match.line_number), -index, spec),
            LocatedMatch(document, section, line_match).id,
        )
        for index, document in enumerate(documents)
        for spec, (section, line_match) in enumerate(all_matches(trigger, document, document.sections))
    ]
    ids = [id for _, id in sorted(listed, reverse=True)]
    search = Search(SearchSpec(1, {"kind": "file"}, trigger, 20), Shelved(documents))
    while search.busy:
        search.step()
    results = search.results()
    assert (results["count"], [match["id"] for match in results["matches"]]) == (len(ids), ids[:20])
    for offset in rng.sample(range(len(ids)), min(len(ids), 8)):
        for page in (search.page(offset, None, 7), search.page(0, ids[offset], 7)):
            assert (page["offset"], [match["id"] for match in page["matches"]]) == (offset, ids[offset:][:7])
    line = results["sparkline"]
    width = (line["end"] - line["start"]) / len(line["counts"])
    buckets = Counter(int((time - line["start"]) // width) for (time, _, _), _ in listed)
    assert line["counts"] == [buckets[bucket] for bucket in range(len(line["counts"]))]
    assert sum(line["counts"]) == len(ids)
