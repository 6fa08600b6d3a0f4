"""What a search reports, and the life of the process that does it."""

import psutil
import pytest

from agentwire_tui.base.errors import Refused
from tests.lab.asking import file
from tests.support.waiting import wait_for


@pytest.fixture
def written(sandbox):
    def write(text, name="out.log"):
        (sandbox / name).write_text(text)
        return file(sandbox / name)

    return write


def kinds(results):
    return [warning["kind"] for warning in results["warnings"]]


def workers(product):
    children = psutil.Process(product.engine_pid()).children()
    return [child for child in children if is_worker(child)]


def is_worker(process):
    try:
        return "agentwire_tui.features.lab.worker" in process.cmdline()
    except psutil.Error:
        return False


def test_a_match_has_its_context_groups_and_actions(lab, written):
    source = written("a\nb\nc\né: 1 of 1 failed\nd\n")
    pattern = r"(?P<bad>\d+) of (\d+)( tests)? failed"
    actions = [{"action": "tts", "template": "{bad} bad"}, {"action": "send_keys", "keys": "retry {1}"}]
    assert lab.start(source, pattern, action=actions)["group_names"] == ["bad", None, None]
    (match,) = lab.results()["matches"]
    assert (match["before"], match["line"], match["after"]) == (["b", "c"], "é: 1 of 1 failed", ["d"])
    assert (match["start"], match["end"], match["spans"]) == (3, 16, [[3, 4], [8, 9], None])
    (spoken, typed) = match["actions"]
    assert spoken == ["tts", "1 bad"]
    assert typed[0] == "send_keys" and "retry 1 ⏎" in typed[1]


def test_pages_and_lines(lab, written):
    results = lab.search(written("".join(f"n{number} n{number}b\n" for number in range(20_000))), r"n\d+b?")
    assert (results["count"], results["lines"], results["total_lines"]) == (40_000, 20_000, 20_000)
    assert [match["text"] for match in results["matches"][:3]] == ["n19999b", "n19999", "n19998b"]
    page = lab.page(offset=39_997)
    assert [match["text"] for match in page["matches"]] == ["n1", "n0b", "n0"]
    assert lab.page(match=page["matches"][0]["id"])["offset"] == 39_997
    assert lab.page(offset=10**30)["matches"] == []
    lines = lab.lines(line_number=1, before=5, after=1)
    assert (lines["first"], lines["lines"], len(lines["matches"])) == (0, ["n0 n0b", "n1 n1b", "n2 n2b"], 6)


def test_without_a_pattern_the_source_is_shown(lab, written):
    lab.start(written("one\ntwo\n"), "")
    assert lab.lines()["lines"] == ["one", "two"]
    assert (lab.results()["count"], lab.results()["total_lines"]) == (0, 2)


def test_persistent_edges(lab, written):
    source = written("x\nWaiting\nfor input\n" + "y\n" * 150)
    matches = lab.all_matches(source, r"Waiting\nfor (\w+)", mode="persistent")
    assert [(m["edge"], m["line_number"], m["fires"], m["spans"]) for m in matches] == [
        ("appear", 1, True, [[12, 17]]),
        ("disappear", 101, False, [[12, 17]]),
    ]


def test_an_invalid_pattern_gives_its_column_and_keeps_the_last_search(lab, written):
    source = written("abc\n")
    lab.search(source, "b")
    error = lab.start(source, "ab(c")["error"]
    assert error == {"field": "pattern", "message": "missing ), unterminated subpattern", "column": 2}
    assert lab.start(source, "a" * 20_000)["error"]["column"] is None
    assert lab.start(source, ["a"])["error"]["field"] == "pattern"
    assert lab.page()["count"] == 1


def test_warnings(lab, written):
    source = written("".join(f"line {number} of text\n" for number in range(100)))
    assert kinds(lab.search(source, "line 5 ")) == []
    assert kinds(lab.search(source, "(?:zebra)?")) == ["empty"]
    assert kinds(lab.search(source, r"\d+")) == ["broad"]
    assert kinds(lab.search(source, r".*zebra")) == ["slow"]
    assert kinds(lab.search(source, r"(\w+\s?)+zebra")) == ["slow"]
    assert kinds(lab.search(source, r"\d+(?:\.\d+)+")) == []
    assert kinds(lab.search(source, "line (5) ", action="tts", template="{nope}")) == ["template"]
    unfinished = lab.search(source, "line 5 ", action="webhook")
    assert (set(kinds(unfinished)), unfinished["count"]) == ({"field"}, 1)


def test_examples(lab, written):
    examples = {"match": ["3 failed", "all failed"], "no_match": ["0 failed", "ok"]}
    verdicts = lab.search(written(""), r"\d+ failed", examples=examples)["examples"]
    assert [tuple(verdict.values()) for verdict in verdicts] == [
        ("3 failed", True, True),
        ("all failed", True, False),
        ("0 failed", False, False),
        ("ok", False, True),
    ]


@pytest.mark.parametrize(
    ("pattern", "line"),
    [
        (r"(z+)+$", "z" * 100_000 + "!z"),
        (r"(a|aa)+$", "a" * 60 + "!a"),
        (r".*: (.*) error", "a: b error" + "x y: " * 200_000),
    ],
    ids=["nested", "overlapping", "long-line"],
)
def test_a_catastrophic_pattern_times_out_and_the_next_one_works(lab, written, pattern, line):
    source = written(f"{line}\nfine\n")
    results = lab.search(source, pattern)
    assert (results["state"], "timed out" in results["message"]) == ("timed_out", True)
    assert lab.search(source, "fine")["count"] == 1


def test_a_stale_search_is_dropped(lab, written):
    source = written("some words to look behind\n" * 400_000 + "last\n")
    lab.start(source, r"(?<=\w)\w")
    stale = lab.results(lambda results: results["count"] > 0)
    assert stale["state"] == "searching" and stale["matches"]
    assert lab.search(source, "last")["count"] == 1
    assert not [e for e in lab.events if e["search"] == stale["search"] and e["state"] == "done"]
    with pytest.raises(Refused, match="not the current one"):
        lab.request("lab_page", search=stale["search"])


def test_two_clients_keep_their_own_searches(lab, open_lab, written):
    other, source = open_lab(), written("a b b\n")
    assert (lab.search(source, "a")["count"], other.search(source, "b")["count"]) == (1, 2)
    other.request("lab_close")
    assert lab.page()["count"] == 1
    assert {event["count"] for event in lab.events} <= {0, 1}


def test_the_worker_starts_on_first_use_and_dies_with_the_engine(product, lab, written):
    lab.request("lab_sources")
    assert workers(product) == []
    lab.search(written("a\n"), "a")
    (worker,) = workers(product)
    product.kill_engine()
    wait_for(lambda: not is_worker(worker))


def test_the_worker_leaves_once_its_last_client_has(product, open_lab, written):
    impatient = "from agentwire_tui import cli; from agentwire_tui.features.lab import feature as lab; "
    product.command[1:3] = ["-c", impatient + "lab.UNUSED_SECONDS = 0.2; exit(cli.main())"]
    product.start("serve")
    wait_for(product.engine_pid, 60)
    lab = open_lab()
    lab.search(written("a\n"), "a")
    assert len(workers(product)) == 1
    lab.close()
    wait_for(lambda: not workers(product))


def test_a_worker_that_dies_is_reported_and_replaced(product, lab, written):
    source = written("a\n")
    lab.search(source, "a")
    workers(product)[0].kill()
    assert "ended unexpectedly" in lab.results(lambda results: results["state"] == "failed")["message"]
    assert lab.search(source, "a")["count"] == 1


def test_a_proposal_avoids_names_in_use(lab):
    assert lab.request("lab_propose", line="● Fence 12")["name"] == "fence_2"
    with pytest.raises(Refused, match="empty"):
        lab.request("lab_propose", line=" ")
