"""The best evidence picks the agent, and a pane pays only for the profiles that it may belong to."""

import sys
from dataclasses import replace

import pytest

from agentwire_tui.agents.agent_choice import EarlierAgent, best_of, weigh
from agentwire_tui.agents.pattern import SafePattern
from agentwire_tui.agents.profile import HintsSpec
from agentwire_tui.agents.profile_files import load_profiles
from agentwire_tui.agents.profile_index import index_of
from agentwire_tui.agents.screen_state import read_screen
from agentwire_tui.base.script_names import script_in
from agentwire_tui.tmux.jobs import jobs_on
from tests.agents.screens import PROFILES, recorded, screen_of
from tests.support.recorded_frames import last_screen
from tests.support.replay import sample

RULE = "─" * 40
BOX = f"{RULE}\n❯ \n{RULE}\n ready"
ASKING = f"{RULE}\n Run it\n make\n\n Do you want to proceed?\n ❯ 1. Yes\n   2. No\n\n Esc to cancel"
COMMON_SHAPES = """
input_box: {opening: '^─{8}', prompt: '^❯ ?', closing: '^─{8}', footer: '^ '}
menus: {top: '^─{8}', footer: 'Esc to'}
dialogs: [{kind: permission, body: '(?s)(?P<detail>.*)(?P<question>Do you want.*)'}]
"""


@pytest.fixture
def twins(tmp_path):
    """Beside the bundled profiles, two that differ only in their hints."""
    for name in ("lark", "wren"):
        hints = f"{{command: '^{name}$', title: '^{name}:', banner: '^{name} v1', farewell: '^bye$'}}"
        (tmp_path / f"{name}.yaml").write_text(
            f"agent: {name}\nhints: {hints}\ntranscript: {{echo: '^{name}> '}}{COMMON_SHAPES}"
        )
    profiles, problems = load_profiles(tmp_path)
    assert not problems
    return profiles


def agent_of(profiles, screen, previous=None, script=""):
    """The same in either order of the profiles."""
    orders = (profiles, profiles[::-1])
    (agent,) = {read_screen(order, screen, previous, script).agent for order in orders}
    return agent


@pytest.mark.parametrize("shape", [BOX, ASKING])
@pytest.mark.parametrize(
    ("above", "facts", "script", "agent"),
    [
        ("", {}, "", None),
        ("", {"command": "wren"}, "", "wren"),
        ("", {"command": "node"}, "lark", "lark"),
        ("", {"command": "ssh", "title": "wren: task"}, "", "wren"),
        ("lark v1", {"command": "ssh"}, "", "lark"),
        ("wren> hello", {"command": "ssh"}, "", "wren"),
        ("lark v1", {"title": "wren: task"}, "", "wren"),
        ("wren v1", {"title": "wren: task", "command": "lark"}, "", "lark"),
        ("wren v1\nbye\nlark v1", {"title": "wren: stale"}, "", "lark"),
    ],
)
def test_the_best_evidence_names_the_agent_and_a_tie_nobody(twins, shape, above, facts, script, agent):
    assert agent_of(twins, screen_of(f"{above}\n{shape}", **facts), script=script) == agent


@pytest.mark.parametrize("shape", [BOX, BOX.replace("❯", "›"), BOX.replace("❯", " >"), ASKING])
@pytest.mark.parametrize("command", ["ssh", "node"])
def test_a_shape_that_agents_share_names_no_bundled_profile(shape, command):
    assert agent_of(PROFILES, screen_of(shape, command=command)) is None


def test_an_agent_stays_known_until_its_title_or_process_is_anothers(twins):
    known = read_screen(twins, screen_of(f"lark v1\n{BOX}", command="ssh"), None)
    assert agent_of(twins, screen_of(ASKING, command="ssh"), known) == "lark"
    assert agent_of(twins, screen_of("a settings page", command="ssh"), known) == "lark"
    assert agent_of(twins, screen_of(BOX, command="ssh", title="wren: task"), known) == "wren"
    assert agent_of(twins, screen_of(BOX, command="crush"), known) is None


def test_another_script_under_the_same_interpreter_is_another_agent(twins):
    screen = screen_of(BOX, command="node")
    known = read_screen(twins, screen, None, "lark")
    assert [agent_of(twins, screen, known, script) for script in ("", "wren", "cline")] == [
        "lark",
        "wren",
        None,
    ]


def test_an_agent_that_quotes_anothers_screen_keeps_its_name():
    assert agent_of(PROFILES, recorded("claude-shell-120x40", command="codex")) != "claude"


@pytest.mark.parametrize(
    ("command", "script", "shown", "agent"),
    [
        ("ssh", "", {"title"}, "gemini"),
        ("bash", "docker", {"mark"}, "gemini"),
        ("crush", "", {"title"}, None),  # the title is left over
        ("sandbox", "", {"mark"}, "gemini"),
        ("node", "a-fork", {"mark"}, None),
        ("node", "a-launcher", {"mark", "title"}, "gemini"),
        ("node", "a-launcher", {"banner"}, "gemini"),
    ],
)
def test_a_program_of_another_name_takes_more_evidence(command, script, shown, agent):
    banner = "Gemini CLI v0.72.0" if "banner" in shown else ""
    mark = " Shift+Tab to accept edits" if "mark" in shown else ""
    title = "◇  Ready (project)" if "title" in shown else ""
    screen = screen_of(f"{banner}\n{RULE}\n{mark}\n > hello\n ~/project", command=command, title=title)
    before_script_is_known = read_screen(PROFILES, screen, None)
    assert agent_of(PROFILES, screen, script=script) == agent
    assert agent_of(PROFILES, screen, before_script_is_known, script) == agent


def test_what_an_agent_has_left_above_a_shells_prompt_does_not_name_the_next_program():
    aider = f"Aider v0.86.2\nTokens: 2.4k sent, 9 received.\n{RULE}\n> "
    assert agent_of(PROFILES, screen_of(aider, cursor=(2, 3), command="ssh")) == "aider"
    repl = f"{aider}/exit\nme@far:~$ node\n{RULE}\n> "
    assert agent_of(PROFILES, screen_of(repl, cursor=(2, 6), command="ssh")) is None


def test_a_profile_without_hints_yields_to_an_agents_own_marks(tmp_path):
    (tmp_path / "a.yaml").write_text(f"agent: a{COMMON_SHAPES}")
    profiles, _ = load_profiles(tmp_path)
    assert agent_of(profiles, screen_of(BOX, command="ssh")) == "a"
    assert agent_of(profiles, recorded("claude-draft-120x40", command="ssh", title="")) == "claude"


def test_every_bundled_profile_has_marks_and_valid_patterns():
    for profile in PROFILES:
        assert profile.hints.marks, profile.agent
        for pattern in profile._patterns:  # they are compiled only on use, and without the user's checks
            assert not SafePattern(pattern.source, trusted=False).timed_out


@pytest.mark.parametrize("has_hints", [True, False])
def test_ruling_profiles_out_together_loses_none_that_fits(has_hints):
    profiles = PROFILES if has_hints else [replace(profile, hints=HintsSpec()) for profile in PROFILES]
    for name in sample("idle", "shell", "trust", "ask-single"):
        screen = replace(last_screen(name), title="")
        possible = {profile.agent for profile in index_of(profiles).possible(screen, "")}
        for profile in (profile for profile in profiles if profile.agent not in possible):
            assert not best_of([weigh(profile, screen, "", EarlierAgent())], screen), (name, profile.agent)


@pytest.mark.parametrize("prompt", [r"^\p{Lu}obin> ", "^[[:alpha:]]+> ", "^(?:Robyn){e<=1}> "])
def test_a_pattern_that_only_the_regex_module_reads_is_not_ruled_out(tmp_path, prompt):
    box = f"{{opening: '^=', prompt: '{prompt}', closing: '^=', footer: '^ '}}"
    (tmp_path / "robin.yaml").write_text(f"agent: robin\ninput_box: {box}")
    assert agent_of(load_profiles(tmp_path)[0], screen_of("==\nRobin> hi\n==")) == "robin"


def test_a_plain_pane_runs_no_pattern_and_an_agents_pane_only_its_own(twins, monkeypatch):
    idle = recorded("claude-idle-120x40")
    known, origins, search = read_screen(twins, idle, None), set(), SafePattern.search
    monkeypatch.setattr(
        SafePattern, "search", lambda self, *text: origins.add(self.origin) or search(self, *text)
    )
    table = "\n".join(f"  {number} root  20  0  1.5 S python3 worker.py" for number in range(30))
    assert read_screen(twins, screen_of(table, command="watch", alternate=True), None).agent is None
    assert not origins
    assert read_screen(twins, idle, known).agent == "claude"
    assert all("claude.yaml" in origin for origin in origins if origin)


@pytest.mark.parametrize(
    ("job", "script"),
    [
        (["node /usr/local/bin/copilot --banner"], "copilot"),
        (["node --no-warnings -r ./a.js /lib/node_modules/@qwen-code/qwen-code/dist/cli.js"], "qwen"),
        (["/opt/venv/bin/python3.12 -X utf8 /opt/venv/bin/aider main.py"], "aider"),
        (["node /pnpm/node_modules/@github/copilot/npm-loader.js"], "copilot"),
        (["bun run /src/lark/dist/index.ts"], "lark"),
        (["node /usr/bin/open-code"], "open-code"),
        (["Python -m aider.main"], "aider"),
        (["node /usr/bin/npx gemini", "sh -c gemini", "node /tmp/.bin/gemini"], "gemini"),
        (["bash start.sh", "claude --resume", "git status"], "claude"),
        (["node /usr/bin/cline", "claude -p hello"], "cline"),
        (["vim claude"], ""),
        (["python3 -c claude"], ""),
        (["", "node"], ""),
    ],
)
def test_a_job_is_named_after_the_script_that_it_runs(job, script):
    assert script_in(line.split() for line in job) == script


async def test_the_script_of_a_real_job_is_found(tmux, tmp_path):
    (tmp_path / "lark.py").write_text("input('ready')")
    pane = tmux.new_session("job", f"sh -c '{sys.executable} -IS {tmp_path}/lark.py; :'")
    tmux.wait_for_screen(pane, "ready")
    tty = tmux.show(pane, "#{pane_tty}")
    assert (await jobs_on([tty]))[tty].script == "lark"
