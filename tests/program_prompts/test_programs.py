"""What counts as a prompt of an ordinary program, and how its answer is typed. The programs are real."""

import shutil
import sys

import pytest

from agentwire_tui.agents.driver import AnswerError
from agentwire_tui.program_prompts.answering import reveal_options
from tests.agents.screens import read
from tests.delivery.test_ssh import ssh  # noqa: F401
from tests.program_prompts.asking import AskingPane, inquirer
from tests.support.sshd import needs_sshd

PYTHON = f"{sys.executable} -SI"


@pytest.fixture
def pane(tmux, sandbox):
    return AskingPane(tmux, sandbox)


async def test_each_way_of_asking_gets_its_kind_and_its_answer(pane):
    for asks, kind, labels, choices, text, taken in [
        ("read -p 'Go on? [y/N] ' a", "confirm", ["Yes", "No"], ["allow"], None, "y"),
        ("read -p 'Sure (yes/no)? ' a", "confirm", ["Yes", "No"], [], "no", "no"),
        ("read -n1 -p 'One key? [y/n] ' a; echo", "confirm", ["Yes", "No"], ["2"], None, "n"),
        ("read -s -p 'Quietly? [y/n] ' a; echo", "confirm", ["Yes", "No"], ["y"], None, "y"),
        ("read -p 'Hunk [y,n,j,J,/,?]? ' a", "menu", ["Yes", "No", "j", "J", "/", "?"], ["J"], None, "J"),
        ("read -p 'Press Enter to continue' a", "menu", ["Continue"], ["1"], None, ""),
        ("read -p 'Enter a value: ' a", "text", [], [], "-n a; $b 日本", "-n a; $b 日本"),
        ("read -p 'Port [8080]: ' a", "text", [], [], "", ""),
        ("read -p 'Name? ' a", "text", [], [], "x" * 150, "x" * 100),
        ("echo 'What is your name?'; read a", "text", [], [], "Bo", "Bo"),
        ('bash -c \'read -e -p "Folder: " a; echo "<$a>"\'; a=', "text", [], [], "src", "src"),
        ("read -t 60 -p 'Colour: ' a", "text", [], [], "red", "red"),
        ("select a in x 'y z'; do break; done", "menu", ["x", "y z"], ["y z"], None, "y z"),
        ("select a in {a..l}; do break; done", "menu", list("abcdefghijkl"), ["11"], None, "k"),
        ("printf '0. a\\n1. b\\n'; read -p 'Choice: ' a", "menu", ["a", "b"], ["a"], None, "0"),
    ]:
        pane.run(f'{asks}; echo "<$a>"')
        prompt = await pane.prompt()
        assert (prompt.dialog.kind, prompt.labels) == (kind, labels), asks
        await pane.answer(prompt, *choices, text=text)
        pane.sees(r">\n\$\s*\Z")
        assert f"\n<{taken}" in pane.screen() and "not found" not in pane.screen(), asks
        assert await pane.look() is None


async def test_what_waits_for_no_answer_is_no_prompt(pane, tmux):
    for command, typed, shown in [
        ("true", "echo Continue? [y/N] ", r"N\]\s*\Z"),
        ("cat", "Continue? [y/N]\n", r"N\]\n.*N\]\n"),
        ("sh -c 'printf \"Continue? [y/N] \"; cat; true'", "", r"\AContinue"),
        ("printf 'Continue? [y/N] '; sleep 60", "", r"\AContinue"),
        ("printf 'Password: '; sh -c 'while :; do sleep 60; done'", "", r"\APassword"),
        ("printf '? Pick\\n> a\\n  b\\n'; sleep 60", "", "  b"),
        ("printf '1) a\\n2) b\\n'", "", r"b\n\$"),
        ('while read line; do echo "$line"; done', "why?\n", r"why\?\nwhy\?\n"),
        ("echo 'How can I help?'; read -p '> ' a", "", r"\?\n>"),
        ("read -p 'You: ' a", "", r"\AYou:"),
        ("read -p 'Name: ' a", "Bo", "Name: Bo"),
    ]:
        pane.run(command)
        pane.sees(r"\A(?!.*clear;)")
        if typed:
            tmux.keys(pane.id, "-l", typed)
        pane.sees(shown)
        assert await pane.look() is None, command
        pane.interrupt()
    pane.run(f"{PYTHON} -q")
    pane.sees(r"\A>>>")
    assert await pane.look() is None
    tmux.keys(pane.id, "-l", "if input:")
    pane.sees("input:")
    assert await pane.look() is None
    tmux.type_line(pane.id, " print(input('Age: ') * 2)\n")
    await pane.answer(await pane.prompt("Age"), text="21")
    pane.sees("2121")


async def test_an_answer_reaches_only_the_prompt_that_was_seen(pane, tmux):
    pane.run("for i in 1 2; do read -p 'Delete it? [y/N] ' a; echo \"<$a>\"; done")
    first = await pane.prompt()
    for choices, text, cause in [(["maybe"], None, "not an option"), (["1", "2"], None, "one answer")]:
        with pytest.raises(AnswerError, match=cause):
            await pane.answer(first, *choices, text=text)
    tmux.type_line(pane.id, "n")
    pane.sees("<n>\nDelete")
    with pytest.raises(AnswerError, match="another prompt now; nothing was sent"):
        await pane.answer(first, "yes")
    second = await pane.prompt()
    pane.interrupt()
    with pytest.raises(AnswerError, match="has gone; nothing was sent"):
        await pane.answer(second, "yes")

    pane.run('bash -c \'read -n1 -p "Letter: " a; echo; read -p "Next: " b; echo "<$a|$b>"\'')
    letter = await pane.prompt("Letter")
    with pytest.raises(AnswerError, match="one line"):
        await pane.answer(letter, text="a\nrm x")
    with pytest.raises(AnswerError, match="first character"):
        await pane.answer(letter, text="abc")
    await pane.answer(await pane.prompt("Next"), text="z")
    pane.sees(r"<a\|z>")


async def test_a_password_is_typed_only_while_nothing_shows_it(pane, tmux):
    pane.run('IFS= read -s -p \'Vault: \' a; echo; echo "${#a} $(echo "$a" | tr a-z A-Z)"')
    hidden = await pane.prompt()
    assert (hidden.dialog.kind, hidden.dialog.echoes) == ("secret", False)
    tmux.keys(pane.id, "-l", "begun")
    await pane.answer(hidden, text=" hunter2")
    pane.sees("8  HUNTER2")

    for command, echoes in [("read -p 'Password: ' a", True), ("bash -c 'read -ep \"Password: \"'", False)]:
        pane.run(command)
        shown = await pane.prompt("Password")
        assert (shown.dialog.kind, shown.dialog.echoes) == ("secret", echoes)
        with pytest.raises(AnswerError, match="would show the password"):
            await pane.answer(shown, text="hunter2")
        assert pane.screen().strip() == "Password:"
        pane.interrupt()
    assert tmux("list-buffers") == ""


async def test_a_password_that_is_not_taken_is_left_nowhere(pane, tmux, monkeypatch):
    pane.run("read -p 'Retry? [y/N] ' a; read -sp 'Password: ' a; echo \"<$a>\"")
    retry = await pane.prompt()
    with pytest.raises(AnswerError) as refusal:
        await pane.answer(retry, text="hunter2")
    assert "hunter2" not in str(refusal.value)
    await pane.answer(retry, "y")
    password, paste = await pane.prompt("Password"), pane.terminal.paste

    async def paste_and_scroll(text):
        await paste(text)
        tmux("copy-mode", "-t", pane.id)

    monkeypatch.setattr(pane.terminal, "paste", paste_and_scroll)
    with pytest.raises(AnswerError, match="copy"):
        await pane.answer(password, text="hunter2")
    tmux.keys(pane.id, "-X", "cancel")
    tmux.keys(pane.id, "Enter")
    pane.sees("<.*>")
    assert "<>" in pane.screen()


@needs_sshd
async def test_behind_ssh_only_plain_questions_count_and_a_password_must_not_show(pane, ssh):  # noqa: F811
    pane.run(ssh)
    pane.sees(r"me@far:~\$")
    assert await pane.look() is None
    pane.run("printf 'Building: '; read a")
    pane.sees(r"\ABuilding")
    assert await pane.look() is None
    pane.interrupt()
    pane.run("read -p 'Go on? [Y/n] ' a; read -sp 'Password: ' b; echo; echo $a${#b}; read -p 'Password: '")
    await pane.answer(await pane.prompt("Go on"), "no")
    await pane.answer(await pane.prompt("Password"), text="hunter2")
    pane.sees("\nn7\nPassword")
    with pytest.raises(AnswerError, match="would show the password"):
        await pane.answer(await pane.prompt("Password"), text="hunter2")
    assert "hunter2" not in pane.screen()


@pytest.mark.parametrize("shell", ["zsh -f", "dash"])
async def test_other_shells_ask_with_their_builtins_but_not_at_their_prompt(tmux, sandbox, shell):
    if not shutil.which(shell.split()[0]):
        pytest.skip(f"needs {shell}")
    pane = AskingPane(tmux, sandbox, f"env PS1='$ ' {shell}")
    pane.run("printf 'Go on? [y/N] '; read a; echo \"<$a>\"; PS1='ready: '")
    await pane.answer(await pane.prompt(), "Yes")
    pane.sees("<y>\nready:")
    assert await pane.look() is None
    if shell != "dash":
        pane.run('select a in x y; do break; done; echo "<$a>"')
        await pane.answer(await pane.prompt(), "x")
        pane.sees("<x>")


async def test_without_proc_a_plain_question_counts_unless_its_script_sleeps(pane, monkeypatch):
    monkeypatch.setattr("agentwire_tui.delivery.processes.has_proc", lambda: False)
    pane.run('sh -c \'printf "Go on? [y/N] "; read a; printf "<$a> Again? [y/N] "; sleep 60; true\'')
    await pane.answer(await pane.prompt(), "Yes")
    pane.sees("<y> Again")
    assert await pane.look() is None
    pane.interrupt()
    pane.run(f'{PYTHON} -c \'import time; print("Quoted? [y/N] ", end="", flush=True); time.sleep(60)\'')
    with pytest.raises(AnswerError, match="taken back"):
        await pane.answer(await pane.prompt(), "Yes")
    pane.interrupt()
    assert "not found" not in pane.screen()


async def test_inquirer_is_answered_in_each_of_its_forms(tmux, sandbox):
    pane = AskingPane(tmux, sandbox, size=(100, 30))
    questions = """[
        List("long", "Which number?", [f"n{n}" for n in range(15)]),
        Checkbox("ticks", "Checks", ["a", "b", "c"], default=["b"]),
        Text("name", "Project name"),
        Confirm("sure", message="Use git?", default=True),
        Password("pw", message="Password", validate=lambda _, text: text == "hunter2"),
    ]"""
    pane.run(inquirer(sandbox, questions) + "; echo done")
    long = await pane.prompt("Which number?")
    assert (long.labels, long.dialog.more) == ([f"n{n}" for n in range(13)], True)
    whole = await reveal_options(pane.terminal, read, long)
    assert (whole.labels, whole.dialog.more) == ([f"n{n}" for n in range(15)], False)
    await pane.answer(whole, "n14")
    ticks = await pane.prompt("Checks")
    assert ticks.dialog.multi and [option.checked for option in ticks.dialog.options] == [False, True, False]
    await pane.answer(ticks, "a", "c")
    await pane.answer(await pane.prompt("Project name"), text="my app")
    await pane.answer(await pane.prompt("Use git?"), "No")
    password = await pane.prompt("Password")
    assert password.dialog.kind == "secret"
    await pane.answer(password, text="hunter2")
    pane.sees("done")
    assert "{'long': 'n14', 'ticks': ['a', 'c'], 'name': 'my app', 'sure': False, 'pw'" in pane.screen()
