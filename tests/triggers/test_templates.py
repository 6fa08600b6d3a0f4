import pytest

from agentwire_tui.config.builtins import SAY_COMMAND
from agentwire_tui.triggers.matcher import Matcher
from agentwire_tui.triggers.model import Trigger
from agentwire_tui.triggers.templates import render, template_problem


def match_of(pattern, line):
    return Matcher([Trigger("only", pattern)], print).find(line)[0]


@pytest.mark.parametrize(
    ("template", "text"),
    [
        (None, "12"),
        ("{0} of {1}", "12 of {0}"),
        ("{n} done, {} {}", "12 done, 12 {0}"),
        ("{{{n:>4}}} {n!r} {n:.1}", "{  12} '12' 1"),
        ("{2}|{9}|{nope}", "ran 12 {0}|ran 12 {0}|ran 12 {0}"),
        ("", ""),
    ],
)
def test_rendering(template, text):
    assert render(template, match_of(r"ran (?P<n>\d+) (\S+)( ok)?", "we ran 12 {0}")) == text


@pytest.mark.parametrize(
    "template", ["{0.__class__}", "{n[0]}", "{n:>999999999}", "{n:{n}}", "{n:d}", "{n!x}", "a {"]
)
def test_a_broken_template_is_reported_and_gives_the_default_text(template):
    assert render(template, match_of(r"ran (?P<n>\d+)", "ran 12")) == "12"
    assert "not a valid template" in template_problem(template, 1, ["n"])


def test_without_groups_the_whole_match_is_used():
    assert render("{0}!", match_of("done", "all done")) == "done!"
    assert template_problem("{0}!", 0, []) is None


def test_say_command_fills_the_first_group_from_either_kind_of_quote():
    matches = Matcher([SAY_COMMAND], print).find("""say "one" say 'two'""")
    assert [render("Agent: {0}", match) for match in matches] == ["Agent: one", "Agent: two"]
