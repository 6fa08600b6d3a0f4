import pytest
import re2

from agentwire_tui.config.builtins import SAY_COMMAND
from agentwire_tui.triggers import prefilter, timed
from agentwire_tui.triggers.matcher import Matcher
from agentwire_tui.triggers.model import Trigger
from agentwire_tui.triggers.prefilter import Prefilter
from agentwire_tui.triggers.syntax import BadPattern, parse
from agentwire_tui.triggers.templates import render

HOPELESS = "a" * 20_000 + "!"


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def build(warnings):
    def build(**patterns):
        triggers = [Trigger(name, pattern) for name, pattern in patterns.items()]
        return Matcher(triggers, lambda trigger, message: warnings.append((trigger.name, message)))

    return build


def test_every_match_fires_in_order_of_line_then_trigger(build):
    matches = build(word="[a-z]+!", number=r"(?P<n>\d+)").find("1 go! 2\n\n✓ stop!")
    assert [(m.line_index, m.trigger.name, m.text, m.start) for m in matches] == [
        (0, "word", "go!", 2),
        (0, "number", "1", 0),
        (0, "number", "2", 6),
        (2, "word", "stop!", 2),
    ]
    assert matches[1].named == {"n": "1"}


def test_a_thousand_triggers_find_their_lines_in_a_large_block(build):
    shapes = [r"(?i)JOB{}\b failed", r"(?<=job{} )failed", r"^\w+ job{} .*d$", r"(?:job|task){}\s\w+"]
    matcher = build(**{f"t{n}": shapes[n % 4].format(n) for n in range(1000)})
    lines = [f"✓ compiled module {n}" for n in range(20_000)]
    for n in range(0, 1000, 7):
        lines[n * 20] = f"the job{n} failed"
    found = [(match.trigger.name, match.line_index) for match in matcher.find("\n".join(lines))]
    assert found == [(f"t{n}", n * 20) for n in range(0, 1000, 7)]


@pytest.mark.parametrize(
    "pattern",
    [
        r"(?i)error: (.*)",
        r"\berror\b",
        r"(?<=error: )\w+",
        r"^(?=.*error)(?!.*ok).+",
        r"error.*x|warn.*y",
        "[✗✘] ",
    ],
)
def test_the_prefilter_passes_only_likely_lines(pattern):
    block = "all is well\n✓ 12 passed\n✗ error: x\nnothing else"
    assert list(Prefilter([pattern], multiline=False).candidate_lines(block)) == [(2, "✗ error: x", 0)]


def test_a_set_that_runs_out_of_memory_loses_no_hit(build, monkeypatch):
    matcher = build(one="alpha", two="beta")
    monkeypatch.setattr(re2.Set, "Match", lambda self, text: None)
    assert [match.text for match in matcher.find("beta\nalpha")] == ["beta", "alpha"]


def test_a_set_too_large_to_compile_loses_no_hit(build, monkeypatch):
    monkeypatch.setattr(prefilter, "SET_MEMORY", 1000)
    matcher = build(**{f"t{n}": f"word{n}!" for n in range(50)})
    assert [match.trigger.name for match in matcher.find("x\nword7!")] == ["t7"]


@pytest.mark.parametrize(
    ("pattern", "line"),
    [("(a+)+$", "a" * 1_000_000 + "!"), (".*: (.*) error", "a: b error" + "x y: " * 200_000)],
    ids=["nested", "leading"],
)
def test_a_catastrophic_pattern_is_flagged_and_the_others_carry_on(build, warnings, pattern, line):
    matches = build(slow=pattern, fine="done").find(f"{line}\ndone")
    assert matches[-1].text == "done"
    assert [(name, "timed out" in message) for name, message in warnings] == [("slow", True)]


def test_a_trigger_that_keeps_timing_out_is_paused_for_a_while(build, warnings, monkeypatch):
    now = 1000.0
    monkeypatch.setattr(timed, "monotonic", lambda: now)
    matcher = build(slow="(a+)+$", fine="!")
    assert len(matcher.find("\n".join([HOPELESS] * 40))) == 40
    assert len(warnings) == 4
    assert "paused for 30 s" in warnings[-1][1]
    assert matcher.find("aa") == []
    now += 31
    assert [match.text for match in matcher.find("aa")] == ["aa"]


def test_a_trigger_that_is_always_nearly_too_slow_is_paused_too(build, warnings, monkeypatch):
    ticks = iter(range(10_000))
    monkeypatch.setattr(timed, "thread_time", lambda: next(ticks) * 0.015)
    assert len(build(slow="x").find("x\n" * 1000)) < 1000
    assert ["paused" in message for _, message in warnings] == [True]


def test_a_timeout_that_the_pattern_did_not_cause_loses_no_hit(build, warnings, monkeypatch):
    real, interruptions = timed._attempt, [([], False)] * 3
    monkeypatch.setattr(
        timed, "_attempt", lambda *given: interruptions.pop() if interruptions else real(*given)
    )
    assert [match.text for match in build(fine="done").find("done")] == ["done"]
    assert warnings == []


@pytest.mark.parametrize(
    ("pattern", "line", "grows"),
    [
        ("error: (.*)", "error: cannot", True),
        (r"step \d+", "step 3", True),
        (r"took \d+(\.\d+)?", "took 3.", True),
        ("(ab)+", "ab", True),
        ("done$", "done", True),
        (r"\bfail\b", "fail", True),
        ("error(?! ignored)", "error ign", True),
        (r"\[.*\]|x", "[ x", True),
        ("BUILD FAILED", "BUILD FAILED", False),
        ("Password: ", "Password: ", False),
        (SAY_COMMAND.pattern, 'say "x"', False),
        (r"step \d+", "step 3 done", False),
        (r"step \d+", "step 3, step 4", False),
        ('"(.*?)"', '"a" b', False),
        (r"\bfail\b", "fail ", False),
        ("error(?! ignored)", "error here", False),
    ],
)
def test_can_grow(build, pattern, line, grows):
    matcher = build(only=pattern)
    assert matcher.can_grow(matcher.find(line)[0]) is grows


@pytest.mark.parametrize(
    ("line", "spoken"),
    [
        ('Bash(say "lint is clean")', ["lint is clean"]),
        ("remote-say ' ready '", ["ready"]),
        ('essay "Owls" SAY\xa0"it\'s two"', ["it's two"]),
        ('say -v Alex "hi"', []),
        ('say hi, say "", say “hi”', []),
    ],
)
def test_say_command(line, spoken):
    assert [render(None, match) for match in Matcher([SAY_COMMAND], print).find(line)] == spoken


@pytest.mark.parametrize(
    "line",
    [
        *("{}", "    {}", "● Bash({})", "⎿  $ {}", "• Ran {}", "▸ 2 tool calls · Running {}", "✓  Shell {}"),
        *("$ {}", "me@host:~/src$ {}", "vm1% {}", "# {}", "~/src ❯ {}", "me@host ~> {}", "+ {}", "web | {}"),
        *("➜  src {}", "➜  src git:(main) {}", "➜  src git:(main) ✗ {}", "[12:00:01] {}", "Command: {}"),
        *("make && {}", "make || {} &", "make; {}; ls", "make;{}", "if make; then {}; fi", "x=$({})"),
        *("/usr/bin/{}", "./remote-{}", "I will run remote-{} now", "ROOM=api {}", "ssh mac {}", "sudo {}"),
        *("bash -lc '{}'", "Bash(make && {} 2>/dev/null)", "$ {} # tell them", "`{}`", "agentwire {}"),
    ],
)
def test_say_command_fires_for_a_command(line):
    matches = Matcher([SAY_COMMAND], print).find(line.format('say "all done"'))
    assert [render(None, match) for match in matches] == ["all done"]


@pytest.mark.parametrize(
    "line",
    [
        *('essay "On Tests"', 'the docs say "never"', "They don't say 'never'", 'cowsay "moo"'),
        *('If in doubt, say "no"', 'Pick a name (say "main")', 'Done. Say "next"', 'I would then say "no"'),
        *('Say "yes" to go on.', 'Say "go", and I start', '- say "stop" to end it', 'Tip: say "help".'),
        *('The docs (v2) say "never".', 'bot.say "hi"', 'run --say "hi"', 'Ready? say "yes"'),
    ],
)
def test_say_command_does_not_fire_for_prose(line):
    assert Matcher([SAY_COMMAND], print).find(line) == []


@pytest.mark.parametrize("filler", ["a=b/", "A=B/", "lorem ipsum "])
def test_say_command_is_found_at_the_end_of_a_long_line(filler):
    assert len(Matcher([SAY_COMMAND], print).find(f'{filler * 3000}; say "done"')) == 1


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("(", "missing"),
        (r"\p{L}", "bad escape"),
        ("(?<=a+)b", "fixed-width"),
        ("a" * 10_001, "longer than"),
        ("(a{1000}){1000}", "counted repeats"),
        ("a{99999999999}", "too large"),
        ("(" * 50 + ")" * 50, "nests"),
        ("(" * 4000 + ")" * 4000, "nests"),
    ],
    ids=lambda value: value[:14],
)
def test_patterns_that_are_refused(pattern, cause):
    with pytest.raises(BadPattern, match=cause):
        parse(pattern)


def test_patterns_at_the_limits_work(build):
    words = "|".join(f"w{n}x" for n in range(1500))
    matcher = build(long=words, deep="(" * 39 + "ab" + ")" * 39, counted=r"\d{19000}")
    matches = matcher.find("w1499x\nab\n" + "1" * 19_000)
    assert [match.trigger.name for match in matches] == ["long", "deep", "counted"]
    assert not matcher.can_grow(matches[1])
