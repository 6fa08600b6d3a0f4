import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentwire_tui.text.aliases import AliasExpander, CannotExpand

SHORTHAND = AliasExpander(
    {
        "review": "Review {1} for {*:bugs}, then run {@tests}.",
        "swap": "{2} {1}",
        "say": "Say {*}",
        "api": "/review api.py",
        "compact": "/compact keep the plan",
        "ping": "/pong 1",
        "pong": "/ping 2",
        "regex": r"match a\{2} in {braces}",
        "broken": "{@nothing}",
    },
    {"tests": "pytest -q", "loop": "{@loop} /say"},
)


@pytest.mark.parametrize(
    ("typed", "sent"),
    [
        ("/review a.py", "Review a.py for bugs, then run pytest -q."),
        ('/review "my file" races\nand leaks', "Review my file for races\nand leaks, then run pytest -q."),
        ("/swap it's {1} and more", "{1} it's and more"),
        ("/api style", "Review api.py for style, then run pytest -q."),
        ("/compact", "/compact keep the plan"),
        ("/ping", "/ping 2 1"),
        ("/regex", "match a{2} in {braces}"),
        ("run {@tests}", "run pytest -q"),
        ("{@loop}", "{@loop} /say"),
        (r"\/compact", "/compact"),
        (r"\{@tests}", "{@tests}"),
    ],
)
def test_expansion(typed, sent):
    assert SHORTHAND.expand(typed) == sent


@pytest.mark.parametrize(
    "text",
    ["/clear", "/say/hi", "a /say b", "$tests ${tests} {tests} {} {1} {{x}} {@link a}", r"\/x \{1}", ""],
)
def test_ordinary_text_is_unchanged(text):
    assert SHORTHAND.expand(text) == text


@given(st.text('ab1*$\\/{}:" \n'))
def test_text_without_an_alias_or_variable_is_unchanged(text):
    assert SHORTHAND.expand(text) == text


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("/swap a", "/swap needs argument 2"),
        ("/say ", "/say needs more text"),
        ("/broken", "{@nothing} is not in tui.variables"),
        ("run {@test}", "{@test} is not in tui.variables"),
    ],
)
def test_what_is_missing_is_said(typed, said):
    with pytest.raises(CannotExpand, match=re.escape(said)):
        SHORTHAND.expand(typed)


@given(st.lists(st.sampled_from(["/say", "/compact", " ", "\\", "{@tests}", "{@x}", "a"])).map("".join))
def test_escaped_text_expands_to_itself(text):
    assert SHORTHAND.expand(SHORTHAND.escape(text)) == text


def test_aliases_that_multiply_are_stopped():
    with pytest.raises(CannotExpand, match="more than"):
        AliasExpander({f"a{n}": f"/a{n + 1} {{*}}{{*}}" for n in range(99)}).expand("/a0 x")


@pytest.mark.parametrize(
    ("typed", "words"),
    [("/s", ["/say ", "/swap "]), ("a {@t", ["{@tests}"]), ("a /s", []), ("/say ", []), (r"\{@", [])],
)
def test_completion(typed, words):
    assert [completion.word for completion in SHORTHAND.completions(typed)] == words
