import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentwire_tui.features.lab.matching import matcher_for
from agentwire_tui.features.lab.propose import NothingToMatch, propose, shown_line
from agentwire_tui.features.lab.widen import widened
from agentwire_tui.triggers.model import Trigger
from agentwire_tui.triggers.templates import FIELDS

PARTS = [
    *("error", "at", "line", "port", "v", "E0308", "é", "日本", "٣", "s", "ms", "T", "Z", "x"),
    *("7", "42", "3.5", "1,234", "1.2.3", "10.0.0.1:80", "0xdead", "a1b2c3d", "12:30:45", "2025-03-14"),
    *(
        "/usr/lib",
        "src/a.py",
        "~/x",
        "https://a.io/b?c=1",
        "me@a.org",
        "1m 5s",
        "fe80::1:2:3:4",
        "token=abcdefgh1",
    ),
    *("123e4567-e89b-12d3-a456-426614174000", "\x1b[1m", "\t", "\xa0", "\r", "\n"),
    *" ●⎿│>-:.,/()[]{}*+?^$|\\#'\"",
]


@settings(max_examples=600)
@given(st.one_of(st.lists(st.sampled_from(PARTS), max_size=25).map("".join), st.text(max_size=400)))
def test_a_proposal_matches_its_own_line(line):
    try:
        proposal = propose(line)
    except NothingToMatch:
        assert propose(f"{line}\nnext")["line"] == "next"
        return
    assert matcher_for(Trigger("t", proposal["pattern"])).find(proposal["line"])
    assert re.fullmatch(r"[a-z_]+", proposal["name"])
    assert not set(re.compile(proposal["pattern"]).groupindex) & set(FIELDS)


@pytest.mark.parametrize(
    ("line", "name", "pattern"),
    [
        ("● Build failed (exit code 2)", "build_failed_exit", r"Build failed \(exit code (?P<code>\d+)\)"),
        ("  ⎿\xa0 error[E0308]: bad - type │", "error_bad_type", r"error\[E0308]: bad - type"),
        ("   12 + a.b = c*d", "line", r"a\.b = c\*d"),
        ("passed    3/10 and/or", "passed_or", r"passed\s+(?P<number>\d+)/(?P<number2>\d+) and/or"),
    ],
)
def test_a_proposal_is_readable(line, name, pattern):
    assert (propose(line)["name"], propose(line)["pattern"]) == (name, pattern)


@pytest.mark.parametrize(
    ("line", "another", "groups"),
    [
        (
            "src/app.py:12:5: bad",
            "lib/x/y.rs:7:80: bad",
            {"path": "lib/x/y.rs", "line_number": "7", "column": "80"},
        ),
        ('File "/a/b.py", line 3', 'File "c.py", line 44', {"path": "c.py", "line_number": "44"}),
        ("➜ Local: http://localhost:5173/", "Local: https://a.io/x?y", {"url": "https://a.io/x?y"}),
        ("HEAD is now at 3f2a9c1", "HEAD is now at 0123456789ab", {"hash": "0123456789ab"}),
        ("12 passed in 0.53s", "7 passed in 1m 12s", {"number": "7", "duration": "1m 12s"}),
        ("took 250 ms.", "took 3.1s.", {"duration": "3.1s"}),
        ("2025-03-14T09:15:02.5Z up", "2026-01-01 10:00:00 up", {"time": "2026-01-01 10:00:00"}),
        ("[09:15:02] up", "[23:59:59.120] up", {"time": "23:59:59.120"}),
        ("from 10.0.0.1:22 denied", "from 192.168.1.20 denied", {"address": "192.168.1.20"}),
        ("fault at 0x7ffe01", "fault at 0xDEAD", {"address": "0xDEAD"}),
        ("Compiling serde v1.0.197", "Compiling serde v2.1.0", {"version": "2.1.0"}),
        ("used 1,234 tokens", "used 9 tokens", {"number": "9"}),
        (
            "job 123e4567-e89b-12d3-a456-426614174000 done",
            "job 00000000-0000-0000-0000-000000000000 done",
            {"uuid": "00000000-0000-0000-0000-000000000000"},
        ),
    ],
)
def test_a_proposal_matches_the_next_such_line(line, another, groups):
    assert re.search(propose(line)["pattern"], another).groupdict() == groups


def test_a_secret_never_enters_a_proposal():
    assert "hunter2" not in str(propose("login with password=hunter2hunter2"))


def test_a_huge_line_gives_a_short_pattern():
    proposal = propose("word 12 " * 100_000)
    assert len(proposal["pattern"]) < 400
    assert re.search(proposal["pattern"], proposal["line"])


@pytest.mark.parametrize(
    ("lines", "never", "pattern"),
    [
        (
            ["Build failed in 3 steps", "Build failed in 12 steps"],
            [],
            r"Build failed in (?P<number>\d+) steps",
        ),
        (["job alpha failed: 3", "job beta failed: 4"], [], r"job (?P<word>\w+) failed: (?P<number>\d+)"),
        (["error: disk is full", "error: no route"], [], r"error: (?P<text>.+)"),
        (["● deploy of a-b  done", "deploy of c done"], [], r"deploy of (?P<word>\S+)\s+done"),
        (["the big job crashed", "it crashed"], [], "crashed"),
        (["build ok", "build ok again"], [], "build ok"),
        (["out of memory", "disk 3 full"], [], r"out of memory|disk (?:\d+) full"),
        (["job failed", "job crashed"], ["job passed"], "job failed|job crashed"),
    ],
)
def test_further_lines_widen_a_proposal(lines, never, pattern):
    assert widened(lines, never) == pattern


@settings(max_examples=150)
@given(st.lists(st.lists(st.sampled_from(PARTS), max_size=8).map("".join), min_size=2, max_size=4))
def test_a_widened_proposal_matches_each_line(parts):
    lines = [shown_line(f"failed {each}") for each in parts]
    matcher = matcher_for(Trigger("t", widened(lines)))
    assert all(map(matcher.find, lines))
