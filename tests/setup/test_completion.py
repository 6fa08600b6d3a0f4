"""What completion offers, and that real shells insert it as text."""

import shutil

import pytest

from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.cli import grammar
from agentwire_tui.cli.complete import candidates
from tests.support.waiting import wait_for

ODD_NAME = "odd $(touch hacked) it's!"
SHELLS = {"bash": "bash --noprofile", "zsh": "zsh -d", "fish": "fish"}


def offered(line):
    *words, partial = line.split(" ")
    found = candidates(words, partial)
    return found if found is None else sorted(found)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("", sorted(grammar.COMMANDS)),
        ("-L work --config a.yaml sto", ["stop"]),
        ("--ver", ["--version"]),
        ("send api hello --f", ["--force"]),
        ("send api ", []),
        ("send --priority ", []),
        ("send api -- --f", []),
        ("serve --o", []),
        ("queue --json c", ["cancel"]),
        ("hook --install c", ["claude", "codex"]),
        ("hook --install=cl", ["--install=claude"]),
        ("setup completion ", ["bash", "fish", "zsh"]),
        ("setup --write s", ["service", "skill"]),
        ("panes --config ", None),
        ("test pattern ", None),
        ("wrap -n api -- claude --", None),
        ("nonsense --unknown=", []),
    ],
)
def test_what_can_follow(line, expected):
    assert offered(line) == expected


def test_a_new_command_appears_by_itself(monkeypatch):
    def add_flags(parser):
        parser.add_argument("--colour", choices=("red", "green"))

    monkeypatch.setitem(grammar.COMMANDS, "paint", grammar._Command("paint a pane", add_flags))
    assert candidates([], "pai") == {"paint": "paint a pane"}
    assert offered("paint --colour g") == ["green"]


def test_targets_come_from_tmux_or_from_an_engine_that_already_runs(product, tmux):
    pane = tmux.new_session("build")
    tmux("new-session", "-d", "-s", "work", "-n", "auth", "cat", ";", "new-window", "-t", "work", "cat")
    start = f"-S {tmux.socket} send"
    assert offered(f"{start} ") == ["auth", "build", "work:1"]
    assert offered(f"{start} work:a") == ["work:auth"]
    assert offered(f"{start} %") == ["%0", "%1", "%2"]
    assert offered(f"test -S{tmux.socket} x --pane b") == ["build"]
    assert offered("send ") == []
    assert not product.paths.state.exists()
    product.watch()
    product.request("rename", target=pane, name="nightly")
    assert offered(f"{start} ") == ["auth", "nightly", "work:1"]


@pytest.mark.parametrize("shell", SHELLS)
def test_a_real_shell_completes_commands_targets_and_files(tmux, run_setup, home, monkeypatch, shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    (home / "bin").mkdir()
    (home / "bin/agentwire-tui").write_text(
        f"#!/bin/sh\nprintf '[%s]' \"$@\" >>{home}/ran; echo >>{home}/ran\n"
    )
    (home / "bin/agentwire-tui").chmod(0o755)
    for name in ("ran", "settings.yaml"):
        (home / name).touch()
    (home / f".{shell}rc").write_text("# saved on Windows\r\n")
    (home / ".local/share/fish/generated_completions").mkdir(parents=True)  # or fish reads every man page
    run_setup("completion", shell, "--write")
    tmux("new-session", "-d", "-s", "work", "-n", ODD_NAME, "cat")
    pane = tmux.new_session("shell", f"cd; exec env PATH={home}/bin:$PATH {SHELLS[shell]}")
    tmux.type_line(pane, "echo ready $((1+1))" if shell != "fish" else "echo ready (math 1+1)")
    tmux.wait_for_screen(pane, "ready 2")
    lines = {
        "sen\tod\t--pri\t": f"[send][{ODD_NAME}][--priority]",
        "explain work:0.\t--config sett\t": "[explain][work:0.0][--config][settings.yaml]",
        'explain "od\t': f"[explain][{ODD_NAME}]",
    }
    for count, keys in enumerate(lines, 1):
        tmux.type_line(pane, f"agentwire-tui {keys}")
        wait_for(
            lambda count=count: (home / "ran").read_text().count("\n") == count, 20, lambda: tmux.screen(pane)
        )
    assert (home / "ran").read_text().splitlines() == list(lines.values())
    assert not (home / "hacked").exists()
    assert not EnginePaths(tmux.socket).state.exists()
