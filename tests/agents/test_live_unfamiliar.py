"""Dialogs of the real agents that no profile knows, answered through the engine."""

import sys

import pytest

from tests.rig.launch import RIG
from tests.support.waiting import wait_for

pytestmark = [pytest.mark.agents, pytest.mark.full_matrix, pytest.mark.timeout(600)]

PATIENCE = 60
SUBSCRIBER = {
    "CLAUDE_CODE_OAUTH_TOKEN": "dummy",
    "ANTHROPIC_API_KEY": "",
    "CLAUDE_CODE_SUBSCRIPTION_TYPE": "pro",
}


class Desk:
    """Waits for each prompt of one agent in turn, and answers it."""

    def __init__(self, product, agent, name):
        self.product, self.agent, self.name, self.watch, self.seen = product, agent, name, product.watch(), 0

    def prompt(self, words):
        self.seen += 1
        prompt = self.watch.wait("prompt", self.seen, timeout=PATIENCE)
        assert words in f"{prompt['question']} {prompt['detail']}", self.agent.screen()
        assert (prompt["kind"], prompt["agent"], prompt["command"]) == ("menu", self.name, None)
        self.watch.wait_for_pane(self.agent.pane, state="blocked")
        return prompt

    def answer(self, words, *choices, **more):
        self.product.request(
            "answer", target=self.agent.pane, id=self.prompt(words)["id"], choices=choices, **more
        )

    def await_replies(self, count):
        wait_for(lambda: len(self.agent.log("reply_done")) >= count, PATIENCE, self.agent.screen)
        self.product.run("wait", self.agent.pane, "--timeout", "50")


@pytest.mark.parametrize("cli", ["crush", "cline"])
def test_an_agent_with_no_profile_is_denied_and_allowed(product, start_agent, cli):
    agent = start_agent(cli, size=(80, 24))
    desk, source = Desk(product, agent, None), agent.project / "app.py"
    agent.submit("scenario edit")
    desk.answer("app.py", "deny")
    desk.await_replies(2)
    assert '"Hello "' in source.read_text()

    agent.submit("scenario edit")
    desk.answer("app.py", "allow")
    wait_for(lambda: "Hello, {name}" in source.read_text(), PATIENCE, agent.screen)
    desk.await_replies(5)

    agent.submit("scenario shell")
    prompt = desk.prompt("touch marker.txt")
    product.request("send", target=agent.pane, text="behind the dialog", force=True)
    desk.watch.wait("delivery", text="behind the dialog", status="held")
    agent.tmux("resize-window", "-t", agent.pane, "-x", "120", "-y", "40")
    agent.tmux.wait_for_screen(agent.pane, "(?m)^.{100}")
    assert not (agent.project / "marker.txt").exists()
    product.request("answer", target=agent.pane, id=prompt["id"], choices=["allow"])
    wait_for((agent.project / "marker.txt").exists, PATIENCE, agent.screen)
    agent.wait_for_log("user", "behind the dialog", PATIENCE)
    product.run("wait", agent.pane, "--timeout", "50")

    agent.submit("scenario quoted-menu")
    agent.tmux.wait_for_screen(agent.pane, "Which would you pick", PATIENCE)
    product.run("wait", agent.pane, "--timeout", "50")
    opened = [(each["id"], each["time"], each["header"], each["detail"]) for each in desk.watch.of("prompt")]
    assert len(opened) == desk.seen, "\n".join(map(repr, opened))
    assert not desk.watch.of("pane", may_need_you=True)

    if cli == "cline":
        agent.submit("scenario ask-single")
        desk.answer("Which database", "Redis")
        agent.wait_for_log("tool_result", "Redis", PATIENCE)
        product.run("wait", agent.pane, "--timeout", "50")
        agent.submit("scenario ask-single")
        desk.answer("Which database", text="2 files in DuckDB")
        agent.wait_for_log("tool_result", "^2 files in DuckDB$", PATIENCE)


def test_claude_codes_mcp_server_bypass_warning_and_elicitation(product, start_agent):
    server = {"command": sys.executable, "args": [str(RIG / "eliciting_server.py")]}
    agent = start_agent(
        "claude",
        wait=False,
        args=["--dangerously-skip-permissions"],
        env={"IS_SANDBOX": "1"},  # or it refuses that flag as root
        settings={"../project/.mcp.json": {"mcpServers": {"demo": server}}},
        scenarios={"deploy": [{"call": "mcp__demo__deploy"}]},
    )
    desk = Desk(product, agent, "claude")
    desk.answer("New MCP server found", "Use this MCP server")
    desk.answer("Bypass Permissions mode", "Yes, I accept")
    agent.wait_until_ready()
    agent.submit("scenario deploy")
    desk.answer("Deploy the service to staging?", "Accept")
    agent.wait_for_log("tool_result", "The user chose accept", PATIENCE)


def test_claude_codes_usage_limit_menu_does_not_pop_up_at_the_user_who_opened_it(product, start_agent, tmux):
    agent = start_agent("claude", env=SUBSCRIBER, scenarios={"limit": [{"limit": 3600}]})
    product.configure({"ignore": ["user"]})
    desk = Desk(product, agent, "claude")
    agent.submit("scenario limit")
    tmux.wait_for_screen(agent.pane, "hit your", PATIENCE)
    tmux.new_session("user", f"env -u TMUX tmux -S {tmux.socket} attach -t {agent.session}")
    wait_for(lambda: tmux("list-clients"))
    agent.submit("/rate-limit-options")
    assert desk.prompt("What do you want to do?")["attended"]
    product.request("answer", target=agent.pane, choices=["Stop and wait"])
    desk.watch.wait_for_pane(agent.pane, state="idle")


def test_codexs_update_menu(product, start_agent):
    newer = {"latest_version": "0.999.0", "last_checked_at": "2099-01-01T00:00:00Z"}
    agent = start_agent(
        "codex",
        wait=False,
        args=["-c", "check_for_update_on_startup=true"],
        settings={".codex/version.json": newer},
    )
    desk = Desk(product, agent, "codex")
    desk.answer("Update available", "Skip until next version")
    desk.watch.wait_for_pane(agent.pane, PATIENCE, state="idle")
    assert "dismissed_version" in (agent.state / "home/.codex/version.json").read_text()
