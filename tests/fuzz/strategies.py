"""What the fuzzers share. FUZZ=50 runs fifty times the examples; FUZZ_SEED gives others."""

import os

import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

SCALE = int(os.environ.get("FUZZ", "1"))
SEED = int(os.environ.get("FUZZ_SEED", "0"))

ODD_VALUES = [
    *(None, True, False, 0, 1, -1, 2**31, -(2**63) - 1, 10**400, 0.5, 1e308, float("nan"), float("inf")),
    *(
        "",
        " ",
        "x",
        "%",
        "%999",
        "%-1",
        "=",
        ":",
        "-t",
        ";",
        "\0",
        "\ud800",
        "\x1b[2J",
        "a\nb",
        "²",
        "(",
        "{",
    ),
    *("x" * 70_000, "9" * 5000, [], [None], [[]], [{}], ["\ud800"], [1, "2"], {}, {"": None}, {"kind": []}),
]


def fuzz(examples, *strategies):
    def decorate(test):
        quiet = settings(max_examples=examples * SCALE, suppress_health_check=list(HealthCheck))
        return pytest.mark.timeout(180 * SCALE)(seed(SEED)(quiet(given(*strategies)(test))))

    return decorate


def mutations(pieces):
    """For `mutated`: where, how much to cut, and what to put there."""
    edit = st.tuples(st.integers(0, 9999), st.sampled_from([0, 0, 1, 2, 5, 40]), st.sampled_from(pieces))
    return st.lists(edit, min_size=1, max_size=4)


def mutated(text, edits):
    for position, cut, piece in edits:
        at = position * 7919 % (len(text) + 1)
        text = text[:at] + piece + text[at + cut :]
    return text
