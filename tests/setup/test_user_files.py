"""`setup` changes nothing in the user's files but its own lines."""

import os
import shutil

import pytest

BOM = b"\xef\xbb\xbf"
FILES = {
    "missing": None,
    "empty": b"",
    "usual": b"set -g mouse on\n",
    "no last line break": b"set -g mouse on",
    "blank lines at the end": b"set -g mouse on\n\n\n",
    "crlf": b"set -g mouse on\r\n# two\r\n",
    "bom": BOM + b"# one\n",
    "only a bom": BOM,
    "latin-1": b"# caf\xe9\n",
}
PARTS = [["tmux"], ["completion", "bash"], ["completion", "zsh"], ["completion", "fish"]]
PARTS += [["service", "systemd"], ["service", "launchd"], ["skill", "claude"], ["skill", "codex"]]


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("part", PARTS, ids=" ".join)
def test_it_writes_what_it_prints_and_only_when_told(run_setup, home, part):
    printed = run_setup(*part)
    assert not list(home.iterdir())
    assert "Wrote" in run_setup(*part, "--write")
    assert list(files_in(home).values()) == [printed.encode()]
    assert "up to date" in run_setup(*part, "--write")
    [file] = files_in(home)
    assert str(file) in run_setup(*part, "--remove")
    assert not files_in(home)
    assert "nothing to remove" in run_setup(*part, "--remove")


@pytest.mark.parametrize("before", FILES.values(), ids=FILES)
def test_a_file_gets_the_block_once_and_is_then_as_it_was(run_setup, home, before):
    file = home / ".tmux.conf"
    if before is not None:
        file.write_bytes(before)
    run_setup("tmux", "--write")
    written = file.read_bytes()
    assert written.startswith(before or b"")
    assert written.count(b"\r\n") == (written.count(b"\n") if b"\r" in (before or b"") else 0)
    run_setup("tmux", "--write")
    assert file.read_bytes() == written
    run_setup("tmux", "--remove")
    assert (file.read_bytes() if file.exists() else None) == before


def test_a_block_is_renewed_in_its_place_and_later_lines_stay_apart(run_setup, home):
    file = home / ".tmux.conf"
    file.write_text("first")
    run_setup("tmux", "--write", "--popup-key", "C-g")
    file.write_text(file.read_text().replace("90%", "50%") + "last\n" + run_setup("tmux"))
    run_setup("tmux", "--write")
    assert file.read_text().endswith(f"\n{run_setup('tmux')}last\n")
    assert file.read_text().count("display-popup") == 1
    assert " C-g display-popup" in file.read_text()
    run_setup("tmux", "--remove")
    assert file.read_text() == "first\nlast\n"


def test_a_link_and_the_mode_stay(run_setup, home):
    real, link = home / "dotfiles/bashrc", home / ".bashrc"
    real.parent.mkdir()
    real.write_text("alias l=ls\n")
    real.chmod(0o640)
    link.symlink_to("dotfiles/bashrc")
    run_setup("completion", "bash", "--write")
    assert "complete -F" in real.read_text()
    run_setup("completion", "--remove")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (True, "alias l=ls\n", 0o640)


@pytest.mark.parametrize(
    ("content", "mode", "reason"),
    [
        (b"# >>> agentwire-tui setup >>>\nbind x kill-pane\n", 0o644, "do not pair up"),
        (b"set -g mouse on\n", 0o444, "read-only"),
        ("set -g mouse on\n".encode("utf-16"), 0o644, "not plain text"),
    ],
)
def test_a_file_that_it_might_damage_is_left_alone(run_setup, home, content, mode, reason):
    (file := home / ".tmux.conf").write_bytes(content)
    file.chmod(mode)
    assert reason in run_setup("tmux", "--write", status=1)
    run_setup("tmux", "--remove", status=1 if "pair" in reason else 0)
    assert files_in(home) == {file: content}


def test_a_pipe_is_not_waited_for(run_setup, home):
    os.mkfifo(home / ".tmux.conf")
    assert "is a pipe" in run_setup("tmux", "--write", status=1)


def test_the_users_own_file_of_the_same_name_is_neither_replaced_nor_removed(run_setup, home):
    (file := home / ".claude/skills/agentwire-tui/SKILL.md").parent.mkdir(parents=True)
    file.write_text("mine")
    assert "not written by" in run_setup("skill", "claude", "--write", status=1)
    run_setup("skill", "--remove")
    assert file.read_text() == "mine"


def test_it_uses_the_file_that_the_user_has(run_setup, home, monkeypatch):
    monkeypatch.setenv("ZDOTDIR", str(home / "zsh"))
    monkeypatch.setenv("SHELL", "/usr/bin/zsh")
    monkeypatch.setattr(shutil, "which", lambda name: None)
    (home / ".config/tmux").mkdir(parents=True)
    (home / ".gemini").mkdir()
    for name in (".config/tmux/tmux.conf", ".bash_profile"):
        (home / name).touch()
    for part in (["tmux"], ["completion"], ["completion", "bash"], ["skill"]):
        run_setup(*part, "--write")
    assert {str(path.relative_to(home)) for path, data in files_in(home).items() if data} == {
        ".config/tmux/tmux.conf",
        ".bash_profile",
        "zsh/.zshrc",
        ".agents/skills/agentwire-tui/SKILL.md",
    }


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["completion"], "name one"),
        (["completion", "claude"], "one of bash, zsh, fish"),
        (["tmux", "bash"], "no KIND"),
        (["tmux", "--popup-key", "a; kill-server"], "cannot be used as a key"),
        (["tmux", "--popup-key", "x", "--sidebar-key", "x"], "cannot both"),
        (["skill", "--popup-key", "x"], "are for `setup tmux`"),
    ],
)
def test_bad_usage_says_why_and_writes_nothing(run_setup, home, words, reason):
    assert reason in run_setup(*words, "--write", status=2)
    assert not list(home.iterdir())
