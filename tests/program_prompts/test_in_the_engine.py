"""When the engine announces an ordinary program's prompt, and who may answer it."""

import shlex
import subprocess

from tests.program_prompts.asking import AskingPane
from tests.support.tmux import SHELL
from tests.support.waiting import wait_for


def asks(pane, question, flags=""):
    pane.run(f"read {flags} -p '{question} ' a; echo \"<$a>\" | tr a-z A-Z")


def test_commands_list_and_answer_a_prompt_that_was_there_before_the_engine(product, tmux, sandbox):
    pane = AskingPane(tmux, sandbox)
    asks(pane, "Port [80]:")
    pane.sees(r"\APort")
    assert "an empty one gives 80" in product.run("prompts").stdout
    watch = product.watch()
    watch.wait_for_pane(pane.id, state="blocked")
    assert "takes a text" in product.run("answer", pane.id, "1", status=1).stderr
    product.run("answer", pane.id, "--text", "8080")
    pane.sees("<8080>")

    asks(pane, "Vault:", "-s")
    assert watch.wait("prompt", kind="secret")["options"] == []
    command = [*product.command, "answer", pane.id, "--text", "-"]
    subprocess.run(command, input=b"hunter2\n", check=True)
    pane.sees("<HUNTER2>")

    asks(pane, "API_KEY:")
    watch.wait("prompt", question="API_KEY:", kind="secret")
    assert product.request("send", target=pane.id, text="hunter2")["delivery"]["text"] == "[REDACTED]"
    pane.interrupt()

    # What the user types unseen is for the prompt that showed when the command asked for it.
    asks(pane, "PIN:", "-s")
    watch.wait("prompt", question="PIN:")
    desk = tmux.new_session("desk", f"{shlex.join(command)}; echo ended; cat")
    tmux.wait_for_screen(desk, "Answer:")
    pane.interrupt()
    asks(pane, "User:")
    watch.wait("prompt", question="User:")
    tmux.type_line(desk, "hunter2")
    tmux.wait_for_screen(desk, "ended")
    assert "hunter2" not in pane.screen() and "another prompt" in tmux.screen(desk)
    pane.interrupt()

    # Nothing is printed when the program begins to read, nor when it gives up.
    pane.run("printf 'Late? [y/N] '; until [ -e go ]; do sleep 0.1; done; read -t 3 a; sleep 60")
    pane.sees(r"\ALate")
    assert product.request("prompts")["prompts"] == []
    (sandbox / "go").touch()
    watch.wait("prompt_closed", id=watch.wait("prompt", question="Late? [y/N]")["id"])
    pane.interrupt()

    asks(pane, "Off? [y/N]")
    opened = watch.wait("prompt", question="Off? [y/N]")
    product.configure({"program_prompts": False})
    watch.wait("prompt_closed", id=opened["id"])


def test_only_a_trigger_that_names_the_kind_denies_and_none_approves_and_messages_still_wait(
    product, tmux, sandbox
):
    blocked = {"event": "blocked"}
    product.configure(
        told={**blocked, "action": "log"},
        script={**blocked, "action": "script", "command": "true"},
        agents={**blocked, "prompts": ["question", "permission"], "action": "answer", "choice": "allow"},
        menus={**blocked, "prompts": ["menu"], "action": "answer", "choice": "deny"},
        eager={**blocked, "prompts": ["menu"], "action": "send_keys", "keys": "1"},
        agrees={**blocked, "prompts": ["text"], "action": "send_keys", "keys": "yes"},
        secrets={**blocked, "prompts": ["secret"], "action": "send_keys", "keys": "hunter2"},
    )
    assert "eager can only deny a menu prompt" in product.run("check").stdout
    pane, watch = AskingPane(tmux, sandbox), product.watch()
    watch.wait_for_pane(pane.id)
    asks(pane, "Wipe it? [y/N]")
    watch.wait("hit", trigger="told")
    by_line = {"pattern": "Wipe it", "prompts": ["confirm"], "action": "answer", "choice": "allow"}
    (trial,) = product.request("try_trigger", fields=by_line, line="Wipe it?", target=pane.id)["outcomes"]
    assert not trial["ok"] and "only send_keys" in trial["text"]
    queued = product.request("send", target=pane.id, text="y")
    assert "asking a question" in watch.wait("delivery", status="held")["reason"], queued
    product.request("answer", target=pane.id, choices=["No"])
    pane.sees("<N>")
    watch.wait("delivery", status="failed")

    asks(pane, "Password:", "-s")
    watch.wait_for_warning("never answers a password")
    pane.interrupt()

    asks(pane, "Enter a value:")
    watch.wait_for_warning("agrees sent nothing: no profile knows this prompt")
    pane.interrupt()

    menu = 'select a in Allow Deny; do break; done; echo "<$a>"'
    pane.run(menu)
    pane.sees("<Deny>")
    watch.wait("keystroke", source="trigger:menus", keys="2", outcome="typed")
    watch.wait_for_warning("eager sent nothing: no profile knows this prompt")
    product.request("typing", mode="paused")
    pane.run(menu)
    watch.wait("keystroke", source="trigger:menus", outcome="paused")
    assert pane.screen().rstrip().endswith("#?")
    assert {hit["trigger"] for hit in watch.of("hit")} == {"told", "menus", "eager", "agrees", "secrets"}


def test_a_prompt_is_not_spoken_while_the_user_is_in_its_pane(product, tmux, sandbox):
    spoken = sandbox / "spoken"
    spoken.touch()
    speaker = ["sh", "-c", f'echo "$*" >>{spoken}; cat >>{spoken}', "-"]
    pane = AskingPane(tmux, sandbox)
    tmux("new-window", "-d", "-t", "sh:1", SHELL)
    tmux.new_session("user", f"env -u TMUX tmux -S {tmux.socket} attach -t sh")
    wait_for(lambda: tmux("list-clients"))
    product.configure(
        {"tts_command": speaker, "ignore": ["user"]}, told={"event": "blocked", "action": "log"}
    )
    watch = product.watch()
    asks(pane, "Seen? [y/N]")
    assert watch.wait("prompt", question="Seen? [y/N]")["attended"]
    assert product.request("prompts")["prompts"][0]["attended"] and not watch.of("hit")

    tmux("select-window", "-t", "sh:1")
    watch.wait("hit", trigger="told")
    assert not product.request("prompts")["prompts"][0]["attended"]
    pane.interrupt()
    asks(pane, "Unseen? [y/N]")
    wait_for(lambda: "asks: Unseen?" in spoken.read_text(), describe=spoken.read_text)
    assert "Seen?" not in spoken.read_text()
