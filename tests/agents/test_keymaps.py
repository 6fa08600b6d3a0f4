"""Keys that the user has remapped: which key is pressed, and when none is."""

import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest

from agentwire_tui.agents.keymaps.key_names import extended_sequence, tmux_keys
from agentwire_tui.agents.keymaps.keymap import NoKey
from agentwire_tui.agents.keymaps.lookup import FORMATS, find_keymap, keymap_of
from agentwire_tui.agents.process import AgentProcess
from agentwire_tui.delivery.holds import why_not_deliver
from agentwire_tui.delivery.interrupt import Interrupter, NotStopped
from agentwire_tui.delivery.message import Message
from agentwire_tui.delivery.modes import TerminalModes
from agentwire_tui.delivery.snapshot import TerminalSnapshot
from agentwire_tui.tmux.keyboard import PaneTerminal
from agentwire_tui.tmux.server import SERVER_IDENTITY, Tmux
from agentwire_tui.wrap.terminal import key_bytes
from tests.agents.screens import read, recorded

SUBMIT, INTERRUPT = ("box", "Enter", "submit"), ("box", "Escape", "interrupt")


def claude_file(**contexts):
    return json.dumps({"bindings": [{"context": name, "bindings": keys} for name, keys in contexts.items()]})


def gemini_file(*entries):
    return json.dumps([dict(zip(("command", "key"), entry.split(), strict=True)) for entry in entries])


def process_with(folder, agent, text, started=None):
    file = folder / f".{agent}/keybindings.json"
    file.parent.mkdir(exist_ok=True)
    file.write_text(text)
    return AgentProcess(id(folder), started or file.stat().st_mtime, [agent], folder, {"HOME": str(folder)})


def keys(folder, agent, text, wanted):
    try:
        return " ".join(keymap_of(FORMATS[agent], process_with(folder, agent, text)).keys(*wanted))
    except NoKey as error:
        return str(error).partition("keybindings.json ")[2]


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("Ctrl+Enter", ("C-Enter",)),
        ("opt+return", ("M-Enter",)),
        ("shift+tab", ("BTab",)),
        ("shift+k", ("K",)),
        ("ctrl+shift+k", ("C-S-k",)),
        ("ctrl-x ctrl-e", ("C-x", "C-e")),
        ("⌃x", ("C-x",)),
        ("ctrl++", ("C-+",)),
        ("↓", ("Down",)),
        *((unsendable, None) for unsendable in ("cmd+enter", "f20", "wheelup", "ctrl+x é", "")),
    ],
)
def test_a_key_gets_its_tmux_name(written, name):
    assert tmux_keys(written) == name


async def test_a_key_with_no_classic_code_arrives_with_its_modifier(tmux):
    sent = {"C-Enter": "\x1b[13;5u", "S-Enter": "\x1b[13;2u", "C-S-k": "\x1b[107;6u", "C-m": "\x1b[109;5u"}
    sent |= {"M-Enter": "\x1b\r", "C-q": "\x11", "BTab": "\x1b[Z", ";": ";"}
    pane = tmux.new_session("keys", "stty raw -echo; echo ready; cat -v")
    tmux.wait_for_screen(pane, "ready")
    terminal = PaneTerminal(Tmux(tmux.socket), tmux.show(pane, SERVER_IDENTITY), pane)
    for key, sequence in sent.items():
        assert key_bytes(key, False) == sequence.encode()
        await terminal.press(key)
    tmux.wait_for_screen(pane, r"\^\[\[13;5u\^\[\[13;2u\^\[\[107;6u\^\[\[109;5u\^\[\^M\^Q\^\[\[Z;")
    assert [extended_sequence(key) for key in ("Enter", "C-c", "C-Up", "A", "any text")] == [None] * 5


@pytest.mark.parametrize(
    ("contexts", "wanted", "result"),
    [
        ({"Chat": {"ctrl+e": "chat:externalEditor"}}, SUBMIT, "Enter"),
        ({"Chat": {"meta+enter": "chat:submit"}}, SUBMIT, "Enter"),
        ({"Chat": {"Return": "chat:newline", "meta+enter": "chat:submit"}}, SUBMIT, "M-Enter"),
        ({"Chat": {"enter": None, "cmd+enter": "chat:submit", "f2": "chat:submit"}}, SUBMIT, "F2"),
        ({"Chat": {"enter": None, "ctrl+x s": "chat:submit"}}, SUBMIT, "C-x s"),
        ({"Chat": {"enter": None, "ctrl+j": "chat:queueSubmit"}}, ("box", "Enter", "queue"), "C-j"),
        ({"Chat": {"enter": "chat:newline"}}, SUBMIT, "leaves chat:submit no key"),
        *(
            (
                {"Chat": {"enter": None, key: "chat:submit"}},
                SUBMIT,
                "leaves chat:submit no key that can be used",
            )
            for key in ("cmd+enter", "ctrl+x", "s")  # it cannot be sent; it starts a chord; it is text
        ),
        ({"Global": {"enter": "app:exit"}}, SUBMIT, "leaves chat:submit no key that can be used"),
        ({"Chat": {"escape": None, "ctrl+q": "chat:cancel"}}, INTERRUPT, "C-q"),
        ({"Chat": {"escape": None, "ctrl+c": "chat:cancel"}}, INTERRUPT, "leaves chat:cancel no key"),
        ({"Chat": {"ctrl+u": "chat:submit"}}, ("box", "C-u"), "gives C-u another meaning"),
        ({"Select": {"down": "select:accept"}}, ("list", "Down"), "C-n"),
        ({"Select": {"down": "select:accept"}}, ("ticks", "Down"), "Down"),
        ({"Select": {"enter": None, "space": "select:accept"}}, ("list", "Enter"), "Space"),
        ({"Select": {"enter": None, "space": "select:accept"}}, ("field", "Enter"), "Enter"),
        ({"Select": {"2": "select:cancel"}}, ("list", "2"), "gives 2 another meaning"),
        ({"Tabs": {"right": None}}, ("list", "Right"), "Tab"),
    ],
)
def test_claude_codes_bindings(tmp_path, contexts, wanted, result):
    assert keys(tmp_path, "claude", claude_file(**contexts), wanted) == result


@pytest.mark.parametrize(
    ("entries", "wanted", "result"),
    [
        (["input.submit ctrl+s"], SUBMIT, "Enter"),
        (["-input.submit enter", "input.submit ctrl+s"], SUBMIT, "C-s"),
        (["input.newline enter", "-input.newline alt+enter", "input.submit opt+enter"], SUBMIT, "M-Enter"),
        (["-input.submit enter"], SUBMIT, "leaves input.submit no key"),
        (["-input.submit enter"], ("box", "Enter", "queue"), "Tab"),
        *(
            (
                ["-input.submit enter", f"input.submit {key}"],
                SUBMIT,
                "leaves input.submit no key that can be used",
            )
            for key in ("meta+s", "ctrl+j")  # the Command key; it still breaks the line
        ),
        (["-basic.cancel escape", "basic.cancel ctrl+q"], INTERRUPT, "Escape"),
        (["app.toggleYolo escape"], INTERRUPT, "gives Escape another meaning"),
        (["-basic.confirm enter", "basic.confirm Y"], ("list", "Enter"), "Y"),
        (["-nav.dialog.down down"], ("list", "Down"), "j"),
        (["-nav.dialog.down down"], ("field", "Down"), "leaves nav.dialog.down no key that can be used"),
    ],
)
def test_gemini_clis_bindings(tmp_path, entries, wanted, result):
    assert keys(tmp_path, "gemini", gemini_file(*entries), wanted) == result


def test_gemini_clis_file_may_have_comments_and_lists_of_keys(tmp_path):
    text = """[ // mine
      {"command": "-input.submit", "key": "enter"}, /* "]" */
      {"command": "input.submit", "keys": ["cmd+/", "f3"],},
    ]"""
    assert keys(tmp_path, "gemini", text, SUBMIT) == "F3"


@pytest.mark.parametrize("agent", ["claude", "gemini"])
@pytest.mark.parametrize(
    "text",
    ["", "{", "null", "[1]", "[" * 9999, '{"bindings": [{"context": 1, "bindings": {"enter": null}}]}'],
)
def test_a_broken_file_leaves_the_defaults_as_it_does_in_the_agent(tmp_path, agent, text):
    assert keys(tmp_path, agent, text, SUBMIT) == "Enter"


def test_an_agent_that_reads_its_file_once_keeps_those_keys(tmp_path):
    remapped = gemini_file("-input.submit enter", "input.submit f2")
    known = process_with(tmp_path, "gemini", remapped)
    assert keymap_of(FORMATS["gemini"], known).keys(*SUBMIT) == ("F2",)
    unknown = process_with(tmp_path, "gemini", remapped.replace("f2", "f3"), started=known.started - 60)
    assert keymap_of(FORMATS["gemini"], known).keys(*SUBMIT) == ("F2",)
    with pytest.raises(NoKey, match="has changed since the agent read it"):
        keymap_of(FORMATS["gemini"], unknown).keys(*SUBMIT)
    assert keymap_of(FORMATS["gemini"], unknown).keys(*INTERRUPT) == ("Escape",)


async def test_with_no_key_a_message_is_held_and_nothing_interrupts(tmp_path):
    file = tmp_path / "keybindings.json"
    file.write_text(claude_file(Chat={"enter": "chat:newline", "escape": "chat:stash"}))
    environment = os.environ | {"CLAUDE_CONFIG_DIR": str(tmp_path)}
    command = ["claude", "-c", "print(flush=True); input()"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        command, executable=os.path.realpath(sys.executable), env=environment, **pipes
    ) as agent:
        assert agent.stdout.readline()
        screen = recorded("claude-working-120x40")
        snapshot = TerminalSnapshot(screen, read(screen), TerminalModes(group=agent.pid))
        message = Message("hello", when="now", forced=True)
        verdict = why_not_deliver(message, snapshot, "api")
        assert (verdict.status, verdict.reason) == (
            "held",
            f"in api, no key is known to submit a message: {file} leaves chat:submit no key",
        )
        with pytest.raises(NotStopped, match="leaves chat:cancel no key"):
            await Interrupter(None, read).stop(snapshot)
        file.unlink()
        assert why_not_deliver(message, replace(snapshot), "api") is None


def hinted(name, *replacements):
    screen = recorded(name, *replacements)
    return read(screen).state, find_keymap(None, screen, read(screen))


def test_where_the_file_is_out_of_reach_the_agents_own_hints_name_the_keys():
    state, keymap = hinted("claude-working-120x40", ("esc to interrupt", "ctrl+x q to interrupt"))
    assert (state, keymap.keys(*INTERRUPT)) == ("working", ("C-x", "q"))
    with pytest.raises(NoKey, match="cannot be sent"):
        hinted("claude-working-120x40", ("esc to interrupt", "cmd+. to interrupt"))[1].keys(*INTERRUPT)
    state, keymap = hinted("claude-ask-single-120x40", ("↑/↓ to", "k/j to"), ("enter to", "ctrl+y to"))
    found = [keymap.keys("list", key) for key in ("Up", "Down", "Enter")]
    assert (state, found, keymap.keys("field", "Up")) == ("blocked", [("k",), ("j",), ("C-y",)], ("Up",))


def test_a_key_that_the_conversation_names_is_no_hint():
    _, keymap = hinted("claude-ask-single-120x40", ("In memory, fastest", "· ctrl+d to select"))
    assert keymap.keys("list", "Enter") == ("Enter",)


@pytest.mark.parametrize("text", ["[tui", "tui = 1", "a = " + "[" * 9999, "a = " + "1" * 9999], ids=len)
def test_a_broken_file_leaves_codex_its_defaults(tmp_path, text):
    (tmp_path / ".codex").mkdir()
    (tmp_path / ".codex/config.toml").write_text(text)
    process = AgentProcess(1, 0, ["codex"], tmp_path, {"HOME": str(tmp_path)})
    assert keymap_of(FORMATS["codex"], process).keys(*SUBMIT) == ("Enter",)
