"""A project's files type nothing until the user has agreed."""

import asyncio
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from agentwire_tui.config.rule_settings import RuleSettings
from agentwire_tui.engine.event_bus import EventBus
from agentwire_tui.features.rules import rule_files
from agentwire_tui.features.rules.rule_set import load_rule_set
from agentwire_tui.features.rules.rule_set_loader import RuleSetLoader
from agentwire_tui.features.rules.trust import remove_trust, trust, trusted_folders
from tests.rules.rules import BODY, outcomes, switch_on, wait_for_rule, write_rule
from tests.rules.test_interventions import VIOLATION, break_rule
from tests.support.waiting import wait_for


def clone(folder, rule="theirs"):
    (folder / ".git").mkdir(parents=True)
    write_rule(folder, rule)
    switch_on(folder)
    return folder


def active(folder, **own):
    """Without the built-in. None while stream rules are off."""
    rule_set = load_rule_set(str(folder), own)
    return [rule.name for rule in rule_set.active if rule.path] if rule_set.settings.enabled else None


def awaited(folder, **own):
    return load_rule_set(str(folder), own).awaits_consent


def switch_on_at_home(home):
    (home / ".config/opencode").mkdir(parents=True)
    (home / ".config/opencode/oh-my-opencode.json").write_text('{"ttsr": true}')
    write_rule(home, "mine")


@pytest.fixture
def repo(sandbox):
    return clone(sandbox / "src/repo")


def test_a_clone_is_off_until_it_is_trusted(repo):
    assert (active(repo), awaited(repo)) == (None, repo)
    trust(repo)
    assert (active(repo), awaited(repo)) == (["theirs"], None)
    remove_trust(repo)
    assert active(repo) is None


def test_only_enabled_in_config_yaml_decides_for_all_projects(repo):
    assert (active(repo, enabled=True), awaited(repo, enabled=True)) == (["theirs"], None)
    assert active(repo, repeat_gap=3) is None
    assert awaited(repo, enabled=False) is None
    trust(repo)
    assert active(repo, enabled=False) is None


@pytest.mark.parametrize("folder", [".agents", ".agent", ".omp", ".claude", ".opencode", ".sisyphus"])
def test_the_homes_ttsr_file_switches_on_only_the_users_own_rules(sandbox, folder):
    switch_on_at_home(sandbox / "home")
    assert awaited(sandbox / "repo") is None
    write_rule(sandbox / "repo", "theirs", folder=f"{folder}/rules")
    assert (active(sandbox / "repo"), awaited(sandbox / "repo")) == (["mine"], sandbox / "repo")
    trust(sandbox / "repo")
    assert active(sandbox / "repo") == ["theirs", "mine"]


def test_an_untrusted_project_can_switch_rules_off_and_change_nothing_else(sandbox, repo):
    switch_on_at_home(sandbox / "home")
    write_rule(sandbox / "home", "theirs", body="Mine.", folder=".agents/rules")
    write_rule(repo, "multi-tool-use-parallel", body="Not built in.")
    write_rule(repo, "broken", "condition: '('")
    switch_on(repo, {"enabled": True, "maxRetriesPerRule": 10, "nonsense": 1})
    rule_set, without = load_rule_set(str(repo), {}), load_rule_set(None, {})
    assert (rule_set.settings, rule_set.rules, rule_set.problems) == (
        RuleSettings(enabled=True),
        without.rules,
        [],
    )
    switch_on(repo, False)
    assert (active(repo), awaited(repo)) == (None, None)


def test_consent_covers_an_agent_in_a_subfolder_but_not_that_folders_own_files(repo):
    (repo / "docs").mkdir()
    assert awaited(repo / "docs") == repo
    trust(repo)
    assert active(repo / "docs") == ["theirs"]
    write_rule(repo / "unpacked", "inner")
    assert (active(repo / "unpacked"), awaited(repo / "unpacked")) == (["theirs"], repo / "unpacked")


def test_trust_from_a_subfolder_is_for_the_checkout_too_and_ends_with_it(repo):
    write_rule(repo / "api", "inner")
    nested = clone(repo / "vendor/lib")
    trust(nested)
    assert trust(repo / "api") == [repo, repo / "api"]
    assert active(repo / "api") == ["theirs", "inner"]
    assert remove_trust(repo) == [repo, repo / "api"]
    assert trusted_folders() == [nested]


def test_consent_does_not_spread_to_other_clones(repo):
    others = [clone(repo / "vendor/lib"), clone(repo.with_name("repo2"))]
    trust(repo)
    trust(repo.parent)
    assert [active(other) for other in others] == [None, None]
    shutil.copytree(repo, repo.with_name("copy"))
    assert active(repo.with_name("copy")) is None


def test_consent_is_for_where_a_link_led_at_the_time(sandbox, repo):
    link, other = sandbox / "link", clone(sandbox / "other")
    link.symlink_to(repo)
    assert trust(link) == [repo]
    (repo / "inside").symlink_to(other)
    assert (active(link), active(repo / "inside")) == (["theirs"], None)
    shutil.rmtree(repo)
    repo.symlink_to(other)
    assert active(repo) is active(other) is None


def test_the_home_is_a_folder_like_any_other(sandbox):
    home = sandbox / "home"
    (home / ".git").mkdir()
    switch_on_at_home(home)
    assert (active(home), awaited(home)) == (["mine"], None)
    write_rule(home, "local", folder=".opencode/rules")
    write_rule(home / "download", "theirs")
    assert awaited(home) == home
    assert trust(home) == [home]
    assert (active(home), active(home / "download")) == (["local", "mine"], ["mine"])
    assert trust(home / "download") == [home / "download"]


def test_the_command_needs_no_tmux_and_writes_nothing_in_the_project(sandbox):
    repo = clone(sandbox / "é\x1b[2J repo")
    shown, before = str(repo).replace("\x1b", "\\x1b"), sorted(repo.rglob("*"))

    def run(*words, status=0, folder=repo):
        command = [sys.executable, "-m", "agentwire_tui", *words]
        done = subprocess.run(command, cwd=folder, env=os.environ | {"PATH": ""}, capture_output=True)
        assert done.returncode == status, done.stderr
        return (done.stdout + done.stderr).decode()

    assert "off in this folder, as it is not trusted" in run("check")
    assert run("trust") == f"{shown} is trusted\nStream rules are on there: multi-tool-use-parallel, theirs\n"
    assert "on in this folder" in run("-L", "another", "check")
    assert f"you trust {shown}" in run("doctor", status=1, folder=sandbox)
    assert sorted(repo.rglob("*")) == before
    assert "is not a folder" in run("trust", "missing", status=2)
    shutil.rmtree(repo)
    assert run("trust", str(repo), "--remove", folder=sandbox) == f"{shown} is no longer trusted\n"
    assert "was not trusted" in run("trust", "--remove", folder=sandbox)


def test_a_running_engine_follows_the_consent(product, agent):
    write_rule(agent.folder)
    switch_on(agent.folder, {"enabled": True, "repeatMode": "after-gap", "repeatGap": 1})
    watch = product.watch()
    notice = watch.wait_for_warning(f"agentwire-tui trust {agent.folder}")["message"]
    (offer,) = product.request("stream_rules")["untrusted"]
    assert (offer["folder"], offer["panes"], offer["rules"][1]["body"]) == (
        str(agent.folder),
        [agent.pane],
        BODY,
    )
    agent.work(watch)
    agent.say(f"{VIOLATION} multi_tool_use.parallel too.")
    agent.fence(watch)
    assert outcomes(watch) == agent.log("key") == []

    product.run("trust", str(agent.folder))
    watch.wait("warning_cleared", message=notice)
    assert break_rule(agent, watch, f"Again. {VIOLATION}")["outcome"] == "interrupted"

    agent.work(watch)
    remove_trust(agent.folder)  # sooner than the engine hears of it
    agent.say(f"Once more. {VIOLATION}")
    agent.fence(watch)
    watch.wait("warning", 2, message=notice)
    assert agent.escapes == len(agent.log("message")) == len(outcomes(watch)) == 1


@pytest.mark.parametrize("engine_runs", [True, False])
def test_a_waiting_reminder_ends_with_the_consent(product, sandbox, agent, engine_runs):
    switch_on_at_home(sandbox / "home")
    write_rule(sandbox / "home", "mine", "condition: nothing like it")
    write_rule(agent.folder, front="condition: sleep\ninterruptMode: never")
    watch = product.watch()
    product.request("trust", folder=str(agent.folder))
    wait_for_rule(product, agent.pane)
    agent.work(watch)
    agent.say(VIOLATION)
    watch.wait("intervention", outcome="reminded")
    if not engine_runs:
        product.run("stop")
        agent.order("idle")
    product.run("trust", "--remove", str(agent.folder))
    product.watch()
    wait_for(lambda: product.request("queue")["deliveries"][0]["status"] == "cancelled")
    assert "not trusted" in product.request("queue")["deliveries"][0]["reason"]
    assert not agent.log("paste")


async def test_the_engine_goes_on_while_a_projects_files_are_slow_to_read(repo, monkeypatch):
    began, may_end, text_of = threading.Event(), threading.Event(), rule_files.text_of

    def slowly(path: Path):
        began.set()
        assert may_end.wait(20)
        return text_of(path)

    monkeypatch.setattr(rule_files, "text_of", slowly)
    rule_sets = RuleSetLoader(EventBus())
    rule_sets.configure({"enabled": True})
    rule_sets.set_folder("%1", str(repo))
    assert await asyncio.to_thread(began.wait, 20)
    assert rule_sets.for_pane("%1") is None
    may_end.set()
    await rule_sets.loaded()
    assert rule_sets.for_pane("%1").active[-1].name == "theirs"
    await rule_sets.close()


async def test_a_project_cannot_flood_the_engine_with_warnings(repo):
    for number in range(30):
        write_rule(repo, f"broken{number}", "condition: '('")
    switch_on(repo, {f"key{number}": 1 for number in range(5000)})
    events = EventBus()
    rule_sets = RuleSetLoader(events)
    rule_sets.configure({"enabled": True})
    rule_sets.set_folder("%1", str(repo))
    await rule_sets.loaded()
    await rule_sets.close()
    assert len(events.sticky) == 21
    assert any("11 more problems" in warning["message"] for warning in events.sticky)
