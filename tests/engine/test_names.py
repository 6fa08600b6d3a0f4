"""What panes are called, which targets reach them, and triggers that run in only some of them."""

import pytest

from agentwire_tui.base.errors import Refused
from agentwire_tui.delivery.processes import has_proc
from tests.delivery.conftest import ScriptedAgent
from tests.lab.asking import ALL, LabClient
from tests.support.tmux import SHELL
from tests.support.waiting import wait_for

NEW = ("-d", "-P", "-F", "#{pane_id}")


def names(product):
    return {pane["pane"]: pane["name"] for pane in product.request("panes")["panes"]}


def reached(product, target):
    return product.request("explain", target=target)["reasons"][0]["text"]


def test_names_follow_the_user_keep_still_and_are_targets(product, tmux):
    auth = tmux("new-session", *NEW, "-s", "work", "-n", "auth", "cat").strip()
    billing = tmux("new-window", *NEW, "-t", "work:", "-n", "billing", "cat").strip()
    unnamed, alone = tmux("new-window", *NEW, "-t", "work:", "cat").strip(), tmux.new_session("api", "cat")
    watch = product.watch()
    first = {auth: "auth", billing: "billing", unnamed: "work:2", alone: "api"}
    assert names(product) == first
    for target in ("auth", "work:auth", "work:auth.0", "auth.0", "work:0"):
        assert reached(product, target).startswith(f"auth (work:0.0, {auth})")

    split = tmux("split-window", *NEW, "-b", "-t", auth, "cat").strip()
    beside = tmux("new-window", *NEW, "-t", "api:", "-n", "billing", "cat").strip()
    assert names(product) == first | {split: "auth/2", beside: "api:billing"}
    for target, pane in (("work:auth.1", auth), ("auth/2", split), ("api:billing", beside)):
        assert f"{pane})" in reached(product, target)
    for target, refusal in (("billing", "any of: billing .*work:1.0.*api:billing"), ("cat", "no watched")):
        with pytest.raises(Refused, match=refusal):
            reached(product, target)

    for taken in ("work", "billing", "auth/2", "api:0.0", "%77", "-x", "x" * 61):
        with pytest.raises(Refused):
            product.request("rename", target=unnamed, name=taken)
    windows = tmux("list-windows", "-a", "-F", "#{window_name} #{automatic-rename}")
    product.request("rename", target=unnamed, name=" re\x1bviewer\u202e ")
    watch.wait_for_pane(unnamed, name="re viewer")
    before = names(product)
    product.kill_engine()
    watch = product.watch()
    assert names(product) == before
    assert f"{unnamed})" in reached(product, "re viewer")
    assert tmux("list-windows", "-a", "-F", "#{window_name} #{automatic-rename}") == windows
    product.request("rename", target="re viewer", name="")
    watch.wait_for_pane(unnamed, name="work:2")

    tmux("rename-window", "-t", billing, "pay")
    watch.wait_for_pane(billing, name="pay")
    session = tmux.new_session("pay", "cat")  # a session's name was a target first, and stays one
    assert f"({session})" in reached(product, "pay")
    assert (names(product)[billing], names(product)[session]) == ("work:pay", "pay")


def test_triggers_run_only_in_their_windows_agents_and_folders_as_the_lab_says(product, tmux, sandbox):
    (sandbox / "shop").mkdir()
    limits = {
        "window": {"windows": ["api*"]},
        "folder": {"folders": [str(sandbox / "shop")]},
        "agent": {"agents": ["claude"]},
    }
    product.configure(
        anywhere=r"FAIL-\d",
        tick={"every": 1, "windows": ["api*"], "action": "log"},
        gone={"event": "died", "folders": ["shop"], "action": "log"},
        asks={"event": "blocked", "agents": ["cl*"], "action": "log"},
        asks_elsewhere={"event": "blocked", "agents": ["codex"], "action": "log"},
        **{name: {"pattern": r"FAIL-\d", "action": "log", **limit} for name, limit in limits.items()},
    )
    api = tmux("new-session", *NEW, "-s", "work", "-n", "api-1", SHELL).strip()
    web = tmux("new-window", *NEW, "-t", "work:", "-n", "web", SHELL).strip()
    agent, watch = ScriptedAgent(tmux, sandbox / "bot"), product.watch()

    def fail(pane, number, before=""):
        tmux.type_line(pane, f"{before}echo FAIL''-{number}")
        watch.wait("hit", trigger="anywhere", text=f"FAIL-{number}")

    fail(api, 1)
    fail(web, 2)
    fail(web, 3, f"cd {sandbox}/shop; sleep {0 if has_proc() else 3}; ")
    tmux("rename-window", "-t", api, "docs")
    product.request("rename", target=web, name="api-2")
    fail(api, 4)
    fail(web, 5)
    agent.order("say FAIL-6")
    watch.wait("hit", trigger="anywhere", text="FAIL-6")
    agent.order("asking")
    assert watch.wait("hit", trigger="asks")["pane"] == agent.pane
    product.request("rename", target="bot", name="helper")
    assert [prompt["name"] for prompt in product.request("prompts")["prompts"]] == ["helper"]
    expected = {"window": ["FAIL-1", "FAIL-5"], "folder": ["FAIL-3", "FAIL-5"], "agent": ["FAIL-6"]}
    assert {name: watch.texts(name) for name in limits} == expected

    lab = LabClient(product)
    for name, limit in limits.items():
        matches = lab.search(ALL, r"FAIL-\d", **limit)["matches"]
        assert sorted(match["text"] for match in matches if match["fires"]) == expected[name]
    lab.close()

    assert watch.wait("hit", trigger="tick", pane=web)["name"] == "api-2"
    tmux("kill-pane", "-t", api, ";", "kill-pane", "-t", web)
    wait_for(lambda: watch.pane(api)["state"] == watch.pane(web)["state"] == "gone")
    watch.wait("hit", trigger="gone")
    assert [hit["pane"] for hit in watch.of("hit", trigger="gone")] == [web]
    assert {hit["pane"] for hit in watch.of("hit", trigger="tick")} <= {api, web}
    assert not watch.of("hit", trigger="asks_elsewhere")


def test_an_answer_to_a_shell_s_name_does_not_reach_the_agent_beside_it(product, tmux, sandbox):
    shell = tmux("new-session", *NEW, "-s", "work", "-n", "auth", "-x", "120", "-y", "80", SHELL).strip()
    watch = product.watch()
    watch.wait_for_pane(shell, name="auth")
    agent = ScriptedAgent(tmux, sandbox / "bot")
    tmux("join-pane", "-d", "-s", agent.pane, "-t", shell)
    watch.wait_for_pane(agent.pane, name="auth/2")
    agent.order("asking")
    tmux.type_line(shell, "read -p 'Go on? [y/N] '")
    for pane in (shell, agent.pane):
        watch.wait("prompt", pane=pane)
    with pytest.raises(Refused, match=f"could be any of: auth .*{shell}.*auth/2"):
        product.request("answer", target="auth", choices=["1"])
    assert not agent.log("key")
