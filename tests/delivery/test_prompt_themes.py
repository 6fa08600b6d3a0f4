"""A shell takes a message under any prompt theme, and a half-typed line or a `read` does not."""

import asyncio
import shutil
from dataclasses import replace

import pytest
from rich.cells import cell_len

from agentwire_tui.delivery.addressee import has_left, is_at_its_shell, set_addressee, update_addressee
from agentwire_tui.delivery.message import Message
from agentwire_tui.delivery.modes import TerminalModes
from agentwire_tui.delivery.program_input import command_in, input_state
from agentwire_tui.delivery.snapshot import TerminalSnapshot
from agentwire_tui.delivery.themed_prompt import is_prompt_without_sign
from agentwire_tui.delivery.typed_line import line_holds
from agentwire_tui.delivery.typer import MessageTyper
from agentwire_tui.text.styles import SGR
from tests.agents.screens import grab, read, screen_of
from tests.delivery.test_screen_check import terminal_of

ARROW = "\ue0b0"
POWERLINE = f"\x1b[44m ~/api \x1b[34;42m{ARROW}\x1b[30m main \x1b[0;32m{ARROW}\x1b[0m "
BASH = TerminalModes(edits_line=True, reading=True, group=1, controls_jobs=True, arguments=("bash",))
ZSH = replace(BASH, arguments=("-zsh",))
SSH = TerminalModes(reading=True, group=2, controls_jobs=False, arguments=("ssh", "far"), relays=True)
COMMON_THEMES = [POWERLINE, f" test {ARROW} make {ARROW} ", "╭─ ~/api  main\n╰─ ", "◎ ", "➜ "]
THEMES_WITH_A_SIGN = [
    *COMMON_THEMES,
    "╰─",
    "🚀 ",
    "~/api → ",
    "api \x1b[33m⚡\x1b[0m ",
    "\x1b[36mDocuments\x1b[0m on main \x1b[32m❯\x1b[0m ",
    "~/api ❯❯❯ ",
    "❮ ",
]
THEMES = [
    *THEMES_WITH_A_SIGN,
    "",
    "~/api (main)\n",
    "12:30:05 ",
    "[12:30] me@box:~/api (main) ",
    "[me@box api] ",
]
DRAFTS = [
    "ls",
    "ls ",
    "gs ",
    "git add . ",
    "cd ~ ",
    "cd /tmp ",
    "sort list > ",
    "ls | ",
    "echo ✓ ",
    "/bin/ls ",
]


def snapshot_of(text, modes, after=""):
    rows = SGR.sub("", text).split("\n")
    screen = screen_of(text + after, (80, 24), (cell_len(rows[-1]), len(rows) - 1))
    return TerminalSnapshot(screen, read(screen), modes)


@pytest.mark.parametrize("prompt", THEMES)
def test_a_bare_prompt_is_ready_and_one_with_a_draft_is_not(prompt):
    for modes in (BASH, ZSH):
        assert input_state(snapshot_of(prompt, modes)) == "ready"
        assert input_state(snapshot_of(prompt, modes, after=" " * 30 + "✔ 12:30")) == "ready"
        assert input_state(snapshot_of(prompt, modes, after="l")) == "draft"
        for draft in DRAFTS if prompt != "╰─" else DRAFTS[:6]:
            assert input_state(snapshot_of(prompt + draft, modes)) in ("draft", "unclear"), draft


def test_only_in_bash_does_colour_show_that_plain_words_are_a_prompt():
    line = "\x1b[34mapi \x1b[32mmain\x1b[0m "
    assert (input_state(snapshot_of(line, BASH)), input_state(snapshot_of(line, ZSH))) == ("ready", "unclear")


@pytest.mark.parametrize(
    ("text", "state"),
    [
        ("Name: ", "unclear"),
        ("\x1b[1;33mName:\x1b[0m ", "unclear"),
        ("Delete the branch ◎ ", "unclear"),
        ("Go on? [y/N] → ", "question"),
        ("Password: ", "password"),
        ("Enter a name\n", "unclear"),
        ("◎ echo one\n", "unclear"),
        ("◎ echo 'one\n> ", "continued"),
        ("echo 'one\n> ", "continued"),
        ("(reverse-i-search)`': ", "unclear"),
    ],
)
def test_other_uses_of_the_shells_editor_are_not_its_prompt(text, state):
    assert input_state(snapshot_of(text, BASH)) == state


@pytest.mark.parametrize("prompt", THEMES_WITH_A_SIGN)
def test_behind_ssh_a_theme_needs_bracketed_paste_or_a_well_known_end(prompt):
    editor = replace(SSH, bracketed_paste=True)
    assert input_state(snapshot_of(prompt, editor)) == "ready"
    assert input_state(snapshot_of(f"{prompt} sort list > ", editor)) == "draft"
    if prompt in COMMON_THEMES:
        assert input_state(snapshot_of(prompt, SSH)) == "ready"
        assert input_state(snapshot_of(prompt, replace(SSH, bracketed_paste=False))) == "unclear"
        assert command_in(SGR.sub("", prompt).rpartition("\n")[2] + "sort a > b") == "sort a > b"


def test_a_suspended_job_is_neither_over_nor_the_shell_whose_child_it_is():
    at_prompt = snapshot_of("me@box:~$ ", replace(BASH, children=(7,)))
    for_agent, for_inner_shell = Message("hello", agent="claude", job=7), Message("ls", shell=True, job=7)
    update_addressee(for_agent, at_prompt)
    assert has_left(for_agent, at_prompt) and not for_agent.addressee_ended
    assert not is_at_its_shell(for_inner_shell, at_prompt)


def test_a_clock_may_move_on_while_the_text_is_typed():
    assert line_holds("make 2", "12:30:59 ", snapshot_of("12:31:00 make 2", ZSH))
    assert not line_holds("make 2", "12:30:59 ", snapshot_of("12:31:00 make 3", ZSH))
    assert not line_holds("make 2", "12:30:59 ", snapshot_of("12:31:00 xmake 2", ZSH))


def test_a_text_may_reach_the_right_hand_prompt():
    text = "echo " + "x" * 66
    assert line_holds(text, "◎ ", snapshot_of(f"◎ {text}", ZSH, after=" 12:30"))


class Shell:
    """A real shell, and a typist with no engine."""

    def __init__(self, tmux, command):
        if not shutil.which(command.split()[0]):
            pytest.skip(f"needs {command}")
        self.tmux, self.pane = tmux, tmux.new_session("sh", f"exec env LC_ALL=C.UTF-8 {command}", (80, 24))
        self.typer = MessageTyper(terminal_of(tmux, self.pane), read, "sh")

    def type_and_see(self, line, last_rows):
        self.tmux.type_line(self.pane, line)
        self.tmux.wait_for_screen(self.pane, rf"(?:\A|\n){last_rows}\s*\Z")

    async def send(self, text):
        message = Message(text)
        set_addressee(message, await self.typer.take_snapshot())
        return await self.typer.deliver(message, lambda: asyncio.sleep(0, True))

    async def runs_a_message(self, word):
        async with asyncio.timeout(20):
            while input_state(await self.typer.take_snapshot()) != "ready":
                await asyncio.sleep(0.05)
        verdict = await self.send(f"printf '%s-ran\\n' {word}")
        assert verdict.status == "delivered", f"{verdict}\n{self.tmux.screen(self.pane)}"
        self.tmux.wait_for_screen(self.pane, f"(?m)^{word}-ran$")

    async def holds_a_message(self):
        verdict = await self.send("echo misplaced")
        assert verdict.status in ("held", "queued") and "misplaced" not in self.tmux.screen(self.pane)


TRANSIENT = "zle-line-finish() { PS1='❯ '; zle reset-prompt; }; zle -N zle-line-finish; "
SHELLS = {
    "bash --norc --noprofile": [
        (f"PS1='\\t \\w {ARROW} '; set -o vi", f".*{ARROW}"),
        ("PS1=; echo set", "set"),
    ],
    "zsh -f": [(TRANSIENT + "precmd() { PS1=$'╭─ %~\\n╰─ '; }; RPS1=%*; bindkey -v", r"╰─ +[\d:]+")],
    "fish": [
        ("function fish_prompt; echo '◎ '; end; function fish_right_prompt; date +%T; end", r"◎ +[\d:]+")
    ],
}


@pytest.mark.parametrize("has_proc", [True, False], ids=["proc", "ps"])
@pytest.mark.parametrize("command", SHELLS)
async def test_a_real_shell_with_a_theme(tmux, monkeypatch, command, has_proc):
    if not has_proc:
        monkeypatch.setattr("agentwire_tui.delivery.processes.has_proc", lambda: False)
    shell = Shell(tmux, command)
    tmux.wait_for_screen(shell.pane, r"[$#%>]\s*\Z")
    for number, (theme, prompt) in enumerate(SHELLS[command]):
        shell.type_and_see(theme, prompt)
        await shell.runs_a_message(f"first{number}")
        tmux.keys(shell.pane, "-l", "sort half > ")
        tmux.wait_for_screen(shell.pane, "sort half >")
        await shell.holds_a_message()
        tmux.keys(shell.pane, "C-u")
        await shell.runs_a_message(f"second{number}")


@pytest.mark.parametrize(
    ("command", "reads"),
    [
        ("bash --norc --noprofile", ["read -p '◎ ' x", "read -n9 -p '◎ ' x", "read -sn9 -p '◎ ' x"]),
        ("zsh -f", ["read 'x?◎ '", "read -sk '?◎ '"]),
        ("fish", ["read -s x"]),
    ],
)
async def test_a_read_gets_no_message_whatever_its_prompt(tmux, command, reads):
    shell = Shell(tmux, command)
    for line in reads:
        tmux.wait_for_screen(shell.pane, r"\w[$#%>)]+\s*\Z(?<!read>)")
        shell.type_and_see(line, "(◎|read>)")
        await shell.holds_a_message()
        tmux.keys(shell.pane, "Enter")


async def test_zsh_takes_a_message_in_vis_normal_mode(tmux):
    shell = Shell(tmux, "zsh -f")
    shell.type_and_see("bindkey -v; zle-line-init() { zle -K vicmd; }; zle -N zle-line-init; PS1='❮ '", "❮")
    await shell.runs_a_message("normal")


BASH_IN_VI_MODE = "bash --norc --noprofile -o vi"


@pytest.mark.parametrize("shows_mode", ["off", "on"])
@pytest.mark.parametrize("command", [BASH_IN_VI_MODE, f"script -qc '{BASH_IN_VI_MODE}' /dev/null"])
async def test_bash_takes_a_message_in_vis_normal_mode(tmux, command, shows_mode):
    """`script` relays the terminal, as `ssh` does. Ctrl-X stands for an Escape whose timeout has passed."""
    shell = Shell(tmux, command)
    normal_mode = r"""bind -m vi-insert '"\C-x": vi-movement-mode'"""
    tmux.wait_for_screen(shell.pane, r"[$#]\s*\Z")
    shell.type_and_see(
        f"PS1='me@box:~$ '; bind 'set show-mode-in-prompt {shows_mode}'; {normal_mode}", r".*~\$"
    )
    tmux.keys(shell.pane, "C-x")
    await shell.runs_a_message("kept")
    await shell.runs_a_message("inserted")


def test_a_prompt_that_looks_like_an_agents_box_is_still_the_shells(product, tmux, queue):
    shell = Shell(tmux, "bash --norc --noprofile")
    footer = r"\[\n\n  100% context left\e[2A\r\]"
    shell.type_and_see(rf"clear; PS1='\n{footer}› '", "  100% context left")
    assert read(grab(tmux, shell.pane)).agent == "codex", "its screen alone would pass for one"
    watch = product.watch()
    queue.wait(queue.send(shell.pane, "clear; PS1=; echo ran$?"), "delivered")
    tmux.wait_for_screen(shell.pane, "ran0")
    assert {pane["agent"] for pane in watch.of("pane")} == {None}


@pytest.mark.parametrize("draft", ["\u3000" * 36 + "x ", "[a]-b@c" * 40 + " x "])
def test_a_draft_of_many_prompt_like_parts_is_judged_at_once(draft):
    assert not is_prompt_without_sign(f"~/api {draft}")
