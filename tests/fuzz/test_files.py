"""The files that people write. Each gives a result or a printable problem, and nothing in them is run."""

import json
from pathlib import Path

import pytest
import yaml
from hypothesis import strategies as st

from agentwire_tui.agents import profile
from agentwire_tui.agents.profile_files import load_profiles
from agentwire_tui.config.load import load_config
from agentwire_tui.config.themes import read_theme
from agentwire_tui.features.rules.rule_set import load_rule_set
from tests.fuzz.strategies import ODD_VALUES, fuzz, mutated, mutations

ROOT = Path(__file__).parents[2]
PIECES = [
    b"",
    b"\n",
    b"\r\n",
    b"\t",
    b" ",
    b": ",
    b"- ",
    b"? ",
    b"#",
    b"'",
    b'"',
    b"\\",
    b"[",
    b"]",
    b"{",
    b"}",
]
PIECES += [
    b"&a ",
    b"*a ",
    b"<<: ",
    b"!!binary ",
    b"|",
    b"---\n",
    b"\0",
    b"\xff",
    b"\xef\xbb\xbf",
    b"\\ud800",
    b"/*",
]
PIECES += [b"(", b"(?<", b"{99999}", b"1e999", b".nan", b"-1", b"9" * 5000, b"[" * 2000, b"~", "²".encode()]
TRIGGERS = {
    "a": {"pattern": "(?P<n>x)", "mode": "persistent", "on": "both", "cooldown": 1, "sessions": ["api"]},
    "b": {"pattern": "y", "enabled": True, "action": "send_keys", "keys": "{0}", "target": "api", "delay": 1},
    "c": {"pattern": "z", "action": [{"action": "notify", "title": "t", "body": "{line}"}, "sound", "tts"]},
}
SETTINGS = {"theme": "paper", "max_hits": 9, "recording": {"max_mb": 1}, "ignore": ["a"], "dry_run": False}
SETTINGS |= {"tts_command": ["true"], "ttsr": {"enabled": True}, "aliases": {"a": "b"}, "keys": {"quit": "q"}}
RULE = {"condition": ["a+"], "scope": "text, tool:edit(*.py)", "globs": ["*.{py,js}"], "description": "d"}
SAMPLES = {
    "config.yaml": {"rooms": {"file": "rooms.json"}, "triggers": TRIGGERS, "tui": SETTINGS},
    "rooms.json": {"api": {"voice": "v", "triggers": TRIGGERS}},
    "theme.yaml": yaml.safe_load((ROOT / "themes/ember.yaml").read_text()) | {"base": "paper"},
    "profiles/mine.yaml": yaml.safe_load(
        Path(profile.__file__).with_name("profiles").joinpath("codex.yaml").read_text()
    ),
    ".claude/rules/rule.md": RULE,
    ".omp/rules/rule.md": RULE,
    ".opencode/oh-my-opencode.json": {"disabled_hooks": ["x"], "ttsr": {"enabled": True, "repeatGap": 3}},
}


def written(name, value):
    text = json.dumps(value, indent=1) if name.endswith(".json") else yaml.safe_dump(value)
    return (f"---\n{text}---\nDo not.\n" if name.endswith(".md") else text).encode()


def problems_with(folder, name, content):
    (file := folder / name).parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)
    if name in ("config.yaml", "rooms.json"):
        if name == "rooms.json":
            (folder / "config.yaml").write_text(f"rooms: {{file: {file}}}")
        return load_config(folder / "config.yaml").problems
    if name == "theme.yaml":
        problems = []
        assert read_theme(file, problems) or problems
        return problems
    if name.startswith("profiles"):
        return load_profiles(file.parent)[1]
    rule_set = load_rule_set(str(folder), {"enabled": True}, even_if_off=True)
    return [*rule_set.problems, *rule_set.notes]


def check(problems):
    for problem in map(str, problems):
        assert problem.isprintable() and len(problem) < 2000, problem[:300]


def variants(value, odd):
    """Every copy of `value` with one part replaced."""
    yield odd
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        for inner in variants(value[key], odd):
            (copy := value.copy())[key] = inner
            yield copy


@pytest.mark.parametrize("name", SAMPLES)
@fuzz(60, mutations(PIECES))
def test_damaged_text(sandbox, name, edits):
    check(problems_with(sandbox, name, mutated(written(name, SAMPLES[name]), edits)))


@pytest.mark.parametrize("name", SAMPLES)
@fuzz(60, st.sampled_from(ODD_VALUES), st.integers(0, 9999))
def test_a_value_of_the_wrong_kind(sandbox, name, odd, choice):
    every = list(variants(SAMPLES[name], odd))
    check(problems_with(sandbox, name, written(name, every[choice % len(every)])))


@fuzz(40, mutations(PIECES))
def test_the_example_config_with_its_comments_made_real(sandbox, edits):
    text = (ROOT / "config.example.yaml").read_bytes().replace(b"  # ", b"  ", edits[0][0] % 20)
    check(problems_with(sandbox, "config.yaml", mutated(text, edits)))
