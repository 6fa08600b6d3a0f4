"""A reported match is checked against its pattern without the text around it."""

import re

import pytest

from agentwire_tui.triggers.possible_match import could_match


@pytest.mark.parametrize(
    "pattern, text",
    [
        (r"(?i)^Error (\d+)(?: in (?P<file>\S+))?$", "ERROR 12"),
        (r"(?<=id=)(\w+)(?=, (next))\b", "id=a1, next"),
        (r"(['\"])(.*?)\1", "say 'hi' now"),
        (r"(<)?(a(?(1)>|!))", "<a> a!"),
        (r"((?>a(?=x)|ab))c*+(?:\b)+", "abcc"),
        (r"(?s)(?:(a)|(b)|\n)+(^|$)", "ab\nb"),
        (r"(?:(\d)(?!x)){2}()", "123"),
    ],
)
def test_every_real_match_is_possible(pattern, text):
    matches = list(re.finditer(pattern, text))
    assert matches and all(could_match(pattern, found[0], found.groups()) for found in matches)


@pytest.mark.parametrize(
    "pattern, text, groups",
    [
        (r"job (\d+)", "job 1", ["1; reboot"]),
        (r"job (\d+)", "job 1\n", ["1"]),
        (r"job(?= (yes|no))", "job", ["maybe"]),
        (r"done|(a(\d))+", "a1", ["a1", "x"]),
    ],
)
def test_a_match_or_a_group_of_another_shape_is_not(pattern, text, groups):
    assert not could_match(pattern, text, groups)
