import subprocess
import sys


def check(*options):
    command = [sys.executable, "-m", "agentwire_tui", *options, "check"]
    return subprocess.run(command, capture_output=True, text=True)


def test_no_config_is_fine():
    result = check()
    assert (result.returncode, result.stderr) == (0, "")
    assert "the defaults apply" in result.stdout
    assert "2 triggers (0 disabled)" in result.stdout


def test_a_named_config_must_exist(sandbox):
    result = check("--config", sandbox / "typo.yaml")
    assert result.returncode == 2
    assert "typo.yaml: no such file" in result.stderr


def test_every_problem_is_listed(sandbox):
    (sandbox / "config.yaml").write_text("triggers:\n  a: {pattern: '('}\n")
    (sandbox / "rooms.json").write_text("{")
    (sandbox / "profiles").mkdir()
    (sandbox / "profiles/mine.yaml").write_text("[")
    result = check("--config", sandbox / "config.yaml")
    assert (result.returncode, result.stdout) == (2, "")
    for expected in ("config.yaml:2: trigger a:", "rooms.json:1:", "mine.yaml", "found 3 problems"):
        assert expected in result.stderr


EXAMPLES = """\
triggers:
  oom:
    pattern: 'Killed \\d+'
    examples:
      match:
        - Killed 1
        - Killed it
      no_match: [fine, Killed 22 times]
  menu:
    pattern: 'a\\nb'
    mode: persistent
    examples: {match: "a\\nb"}
"""


def test_check_names_the_line_of_each_failing_example(product):
    product.config.write_text(EXAMPLES)
    rooms = (
        '{"same": {"triggers": {"oom": {"cooldown": 1}}}, "shop": {"triggers": {"oom": {"pattern": "it"}}}}'
    )
    product.config.with_name("rooms.json").write_text(rooms)
    assert product.run("check", status=2).stderr.replace(f"{product.config}:", "").splitlines()[:-1] == [
        "7: trigger oom: must match 'Killed it', but does not",
        "8: trigger oom: must not match 'Killed 22 times', but finds 'Killed 22'",
        "6: trigger oom in room shop: must match 'Killed 1', but does not",
    ]


def test_check_gives_up_on_a_pattern_that_is_too_slow_for_its_example(product):
    product.configure(slow={"pattern": "(a|a)+$", "examples": {"no_match": ["a" * 50 + "!"]}})
    assert "the pattern is too slow for the example" in product.run("check", status=2).stderr
