"""Reading a reply and a diff in the dashboard."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentwire_tui.base.errors import Refused
from agentwire_tui.ui.review.markdown import markdown_rows, parse_markdown
from agentwire_tui.ui.review.own_tool import default_command
from tests.review.repository import Repository
from tests.support.dashboard import Dashboard
from tests.support.session_pane import SessionPane
from tests.support.waiting import wait_for
from tests.ui.driver import dashboard
from tests.ui.review_scenes import FILES, SCENES
from tests.ui.scripted import NOW, event, pane


def rendered(text, width=40):
    return [row.plain.rstrip() for row in markdown_rows(parse_markdown(text), width)]


@pytest.mark.parametrize(("name", "size"), [("reply", (120, 40)), ("diff", (80, 24))], ids=["reply", "diff"])
def test_screen(snap_compare, name, size):
    assert snap_compare(SCENES[name].app(), terminal_size=size, run_before=SCENES[name].play)


def test_markdown_hides_no_text():
    assert rendered("<b>Vec<T></b> [/red] &#27;[2J") == ["<b>Vec<T></b> [/red] �[2J"]
    assert rendered("[bank](http://evil.example)\n\n[1]: http://a.b") == [
        "bank (http://evil.example)",
        "",
        "[1]: http://a.b",
    ]
    assert rendered("9. a\n10. b\n    - c") == [" 9. a", "10. b", "    • c"]
    assert "deep" in "".join(rendered("> " * 40 + "deep"))
    assert "deep" in "".join(rendered("*" * 3000 + "deep" + "*" * 3000))


@given(st.lists(st.sampled_from([*"\n\n |-*`>#_[]()!\\\t語", "1. ", "```", "|-|-|\n", "word"]), max_size=40))
def test_any_markdown_can_be_laid_out(pieces):
    assert all("\n" not in row for row in rendered("".join(pieces), 20))


async def test_a_reply_and_a_diff_are_paged_and_copied():
    def refuse(**_):
        raise Refused("git is not installed")

    text = "\n\n".join(f"**Part {number}** is here." for number in range(600))
    reply = {"text": text, "prompt": "explain", "time": NOW, "whole": True}
    async with dashboard(pane("api", 1), size=(80, 24)) as user:
        user.engine.replies["last_reply"] = lambda target: {"reply": dict(reply)}
        user.engine.replies["changes"] = lambda **_: {"repository": "/api", "count": 3, "files": FILES}
        await user.press("r")
        await user.sees("Part 0 is here.", "3 files changed +43 -2")
        assert await user.asked("seen") == [{"target": "%1", "until": NOW}]
        await user.press("end", "c")
        await user.sees("Part 599 is here.", "copy the reply")
        assert user.app.clipboard == text

        # A newer reply waits until it is asked for.
        reply["text"] = "Newer."
        user.app.services.events.publish(event("turn", pane="%1", watched=True, label="api:0.0", summary=""))
        await user.press("up")
        await user.sees("Part 598", "r newer reply")
        await user.press("r")
        await user.sees("Newer.")

        await user.press("d", "n", "n")
        await user.sees("2/3 src/orders.py", "39 -def total(lines):", "39 +def total(lines: list[Line])")
        await user.press("n", "space", "space", "space")
        await user.sees("40 +assert total(order(39))")
        await user.press("p", "p", "c")
        assert user.app.clipboard.startswith("src/orders.py\n@@ -38,5")

        user.engine.replies["changes"] = refuse
        await user.press("d")
        await user.sees("git is not installed")
        await user.press("i", *"go", "escape")
        await user.sees_no("git is not installed")
        assert user.app.screen is user.app.dashboard


def test_the_default_tool(sandbox, monkeypatch):
    folder = str(Repository(sandbox / "shop").folder)
    monkeypatch.setenv("PATH", str(sandbox))
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.setenv("EDITOR", "nano")
    assert default_command(folder) == ["/bin/sh"]
    monkeypatch.setenv("VISUAL", "code -n")
    assert default_command(folder) == ["code", "-n", "."]
    (sandbox / "tig").touch(0o755)
    assert default_command(folder) == ("tig", "status")
    assert default_command(str(sandbox)) == ["code", "-n", "."]


def test_in_tmux_a_reply_is_copied_and_the_users_tool_gets_the_terminal(product, tmux, sandbox):
    repository = Repository(sandbox / "shop", {"app.py": "old = 1\n"})
    repository.write({"app.py": "new = 1\n", "notes.md": "hello\n"})
    product.configure({"review_command": ["sh", "-c", "echo tool in $PWD; read line"]})
    agent, watch = SessionPane(tmux, sandbox, repository.folder), product.watch()
    agent.send("fix it")
    watch.wait_for_pane(agent.id, state="working")
    agent.file.reply("It is **fixed**; see #{pane_id}.")
    agent.draw("● It is fixed; see #{pane_id}.")
    watch.wait_for_pane(agent.id, unseen=True)
    user = Dashboard(product)
    user.sees(r"2 files changed \+2 -1")
    user.press("r")
    watch.wait_for_pane(agent.id, unseen=False)
    user.press("c")
    user.sees("Copied the reply")
    assert tmux("show-buffer") == "It is **fixed**; see #{pane_id}."
    user.press("d")
    user.sees(r"\+new = 1")
    user.press("O")
    user.sees(f"tool in {re.escape(str(repository.folder))}")
    repository.commit()
    user.press("C-c")  # it ends the tool, and not the dashboard
    user.sees("Nothing has changed")
    user.press("q")
    wait_for(lambda: "Nothing has changed" not in user.screen())
    user.sees("1 pane")
