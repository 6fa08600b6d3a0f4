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
