from agentwire_tui.config.builtins import ASK_QUESTION
from agentwire_tui.triggers.matcher import Matcher
from agentwire_tui.triggers.model import Trigger
from agentwire_tui.triggers.persistent import PersistentWatch

QUESTION = " ☐ Cache\n\nWhich store?\n\n❯ 1. Redis\n     Shared by workers\n  2. Type something.\n"


def watching(pattern):
    return Matcher([Trigger("only", pattern, "persistent")], lambda trigger, message: None)


def brief(changes):
    return [(edge, match.line_index, match.text) for edge, match in changes]


def test_a_match_fires_when_it_comes_and_when_it_goes():
    matcher, watch = watching(r"BEGIN\n(\w+)"), PersistentWatch()
    [(edge, match)] = watch.update(matcher, "x\n> BEGIN\nwork now\ny")
    assert (edge, match.line_index, match.line) == ("appear", 1, "> BEGIN\nwork now")
    assert match.line[match.start : match.end] == "BEGIN\nwork"
    assert watch.update(matcher, "BEGIN\nother") == []
    assert watch.update(matcher, "cleared") == [("disappear", match)]
    assert watch.present == {}


def test_the_built_in_question_and_a_new_one_in_its_place():
    matcher, watch = Matcher([ASK_QUESTION], print), PersistentWatch()
    [(_, first)] = watch.update(matcher, QUESTION)
    assert first.groups == ("Cache", "Which store?", QUESTION[QUESTION.index("❯") :])
    assert watch.update(matcher, QUESTION.replace("❯ 1", "  1").replace("  2", "❯ 2")) == []
    changes = watch.update(matcher, QUESTION.replace("store", "port"))
    assert [(edge, match.named["question"]) for edge, match in changes] == [
        ("disappear", "Which store?"),
        ("appear", "Which port?"),
    ]


def test_another_matcher_keeps_the_triggers_that_it_shares():
    watch = PersistentWatch()
    watch.update(watching("menu"), "menu")
    assert watch.update(watching("menu"), "menu") == []
    assert brief(watch.update(watching("me"), "menu")) == [("disappear", 0, "menu"), ("appear", 0, "me")]
    assert brief(watch.update(Matcher([], print), "menu")) == [("disappear", 0, "me")]


def test_a_match_in_the_middle_of_a_large_block_comes_and_goes():
    lines = ["plain"] * 10_000
    lines[5000], lines[5099], lines[9950] = "FAIL a", "FAIL b", "FAIL c"
    changes = PersistentWatch().advance(watching(r"FAIL \w"), "old", "\n".join(lines))
    assert brief(changes) == [
        ("appear", 5000, "FAIL a"),
        ("disappear", 5000, "FAIL a"),
        ("appear", 9950, "FAIL c"),
    ]


def test_a_match_may_start_before_the_block_and_lasts_for_100_lines():
    matcher, watch = watching(r"one\ntwo"), PersistentWatch()
    assert brief(watch.advance(matcher, "x\none", "two")) == [("appear", -1, "one\ntwo")]
    assert watch.advance(matcher, "x\none\ntwo", "\n".join("y" * 98)) == []
    assert [edge for edge, _ in watch.advance(matcher, "one\ntwo" + "\ny" * 98, "")] == ["disappear"]


def test_a_timeout_is_not_a_disappearance():
    matcher, watch = watching("(a+)+$"), PersistentWatch()
    watch.update(matcher, "aa")
    assert watch.update(matcher, "a" * 20_000 + "!") == []
    assert list(watch.present) == ["only"]
