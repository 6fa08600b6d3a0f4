import json
import shlex
import subprocess
import tomllib
from pathlib import Path

import pytest

from agentwire_tui.features.turns.hook_input import main_context
from agentwire_tui.features.turns.hook_settings import HOOK_AGENTS, set_hook

CLAUDE = """{
    "model": "opus ü",
    "hooks": {
        "Stop": [
            {
                "hooks": [
                    {
                        "type": "command",
                        "command": "~/.claude/hooks/smart_stop.py"
                    }
                ]
            }
        ]
    }
}
"""
CLAUDE_BY_HAND = """{
  "permissions": { "allow": ["Bash(ls:*)", "Read"], "deny": [] },

  "cleanupPeriodDays": 1e2,
  "name": "caf\\u00e9"
}"""
CODEX = '# mine\nmodel = "o"  # fast\n\n[tui]\nnotify = "another table\'s"\n'
CODEX_NOTIFYING = '# mine\nnotify = ["/bin/echo", "a b"]  # beeps\n\n[tui]\nx = 1\n'


def saved(name, text):
    path = Path.home() / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode(errors="surrogateescape"))
    return path


@pytest.mark.parametrize(
    "as_saved",
    [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")],
)
@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".claude/settings.json", CLAUDE),
        (".claude/settings.json", CLAUDE_BY_HAND),
        (".claude/settings.json", '{"hooks": {"PreToolUse": [{"hooks": []}]}}\n'),
        (".claude/settings.json", "{}\n"),
        (".codex/config.toml", CODEX),
        (".codex/config.toml", CODEX_NOTIFYING),
    ],
)
def test_installing_moving_and_uninstalling_gives_the_same_bytes(name, text, as_saved):
    path, agent = saved(name, as_saved(text)), HOOK_AGENTS["codex" in name]
    before = path.read_bytes()
    assert set_hook(agent, ["/old/agentwire-tui", "hook"]) and set_hook(agent, ["/new/agentwire-tui", "hook"])
    once = path.read_bytes()
    assert (once.count(b"/old/"), once.count(b"/new/")) == (0, 1)
    assert not set_hook(agent, ["/new/agentwire-tui", "hook"]) and path.read_bytes() == once
    assert set_hook(agent, None) and path.read_bytes() == before


def test_the_command_says_what_it_did_and_keeps_lists_on_their_line(product):
    path = saved(".claude/settings.json", CLAUDE_BY_HAND)
    assert "was added" in product.run("hook", "--install", "claude").stdout
    assert path.read_text().startswith(CLAUDE_BY_HAND.removesuffix("\n}"))
    assert "is already in" in product.run("hook", "--install", "claude").stdout
    assert "was taken out" in product.run("hook", "--uninstall").stdout


def test_mixed_line_ends_stay_above_the_hook():
    text = CLAUDE_BY_HAND.replace("\n", "\r\n", 1)
    path = saved(".claude/settings.json", text)
    assert set_hook(HOOK_AGENTS[0], ["agentwire-tui", "hook"])
    assert path.read_bytes().startswith(text.removesuffix("\n}").encode())


def test_links_modes_and_the_agents_variables_are_honoured(product, sandbox, monkeypatch):
    real = saved("dotfiles/claude.json", CLAUDE)
    real.chmod(0o640)
    (sandbox / "elsewhere").mkdir()
    (link := sandbox / "elsewhere/settings.json").symlink_to(real)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(link.parent))
    monkeypatch.setenv("CODEX_HOME", str(link.parent))
    product.run("hook", "--install")
    theirs, ours = json.loads(real.read_text())["hooks"]["Stop"]
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o640
    assert theirs == json.loads(CLAUDE)["hooks"]["Stop"][0]
    notify = tomllib.loads((sandbox / "elsewhere/config.toml").read_text())["notify"]
    assert shlex.split(ours["hooks"][0]["command"]) == notify and notify[-1] == "hook"
    assert not (Path.home() / ".claude").exists()


def test_codexs_own_program_still_gets_its_arguments_and_ours_the_json(sandbox):
    path = saved(".codex/config.toml", CODEX_NOTIFYING)
    ours = saved("my tools/agentwire-tui", '#!/bin/sh\nprintf "%s\\n" "$@" >&2\n')
    ours.chmod(0o755)
    set_hook(HOOK_AGENTS[1], ["/old/agentwire-tui", "hook"])
    set_hook(HOOK_AGENTS[1], [str(ours), "hook"])
    payload = '{"a": "$(touch no) \'"}'
    done = subprocess.run(
        [*tomllib.loads(path.read_text())["notify"], payload], capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == (f"a b {payload}\n", f"hook\n{payload}\n")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        (".claude/settings.json", '{\n// mine\n"a": 1}', "settings.json:2: is not valid JSON"),
        (".claude/settings.json", '{"hooks": []}', "`hooks` must be an object"),
        (".claude/settings.json", "\udcff", "is not UTF-8"),
        (".codex/config.toml", "a = 1\nb = \n", "line 2"),
        (".codex/config.toml", 'notify = "beep"\n', "`notify` must be a list"),
    ],
)
def test_settings_that_are_not_understood_are_left_alone(product, name, text, cause):
    before = saved(name, text).read_bytes()
    assert cause in product.run("hook", "--install", name[1:].partition("/")[0], status=2).stderr
    assert (Path.home() / name).read_bytes() == before


def test_the_context_on_main_is_the_repository_and_else_the_folder(sandbox):
    subprocess.run(["git", "init", "-qb", "main", sandbox / "checkout"], check=True)
    assert main_context(str(sandbox / "checkout")) == "checkout"
    subprocess.run(
        ["git", "-C", sandbox / "checkout", "remote", "add", "origin", "git@host:shop.git"], check=True
    )
    assert main_context(str(sandbox / "checkout")) == "shop"
