"""Codex in its earlier versions and with other settings, from `recordings/codex-setups.jsonl`."""

import json
import re
from dataclasses import replace

import pytest

from agentwire_tui.agents.keymaps.keymap import NoKey
from agentwire_tui.agents.keymaps.lookup import FORMATS, find_keymap, keymap_of, place_of_keys
from agentwire_tui.agents.process import AgentProcess
from agentwire_tui.delivery.holds import why_not_deliver
from agentwire_tui.delivery.message import Message
from agentwire_tui.delivery.snapshot import TerminalSnapshot
from agentwire_tui.text.screen import Screen
from tests.agents.screens import read, said, screen_of
from tests.support.reader_pane import ReaderPane, frame_of
from tests.support.replay import RECORDINGS

SAVED = {
    (entry["setup"], entry["case"]): entry
    for entry in map(json.loads, (RECORDINGS / "codex-setups.jsonl").read_text().splitlines())
}
OLD, KEYMAP = "0.150.1 bare", "0.177.3 keymap"
DATABASES = [
    ("PostgreSQL", "Relational, good for concurrent writes"),
    ("SQLite", "One file, no server"),
    ("Redis", "In memory, fastest"),
]
# How macOS writes keys, in the newer and in the older versions.
MACOS_KEYS = [(r"shift\+(?=[←→])", "⇧"), (r"\^(?=[a-z\]])", "⌃"), (r"ctrl \+ ", "⌃"), (r"shift \+ ", "⇧")]


def saved(setup, case):
    entry = SAVED[setup, case]
    more = {key: entry[key] for key in ("cursor_visible", "alternate", "title")}
    return Screen(entry["rows"], *entry["size"], cursor=tuple(entry["cursor"]), **more)


def on_macos(screen):
    text = "\n".join(screen.styled_rows)
    for linux, macos in MACOS_KEYS:
        text = re.sub(linux, macos, text)
    return replace(screen, styled_rows=text.split("\n"), command="codex-aarch64-ap")


@pytest.mark.parametrize(("setup", "case"), SAVED)
def test_a_screen_reads_as_labelled_and_holds_a_message_unless_idle(setup, case):
    state = SAVED[setup, case]["state"]
    for screen in (saved(setup, case), on_macos(saved(setup, case))):
        screen_state = read(screen)
        assert (screen_state.agent, screen_state.state) == ("codex", state)
        assert bool(screen_state.draft) == ("draft" in case)
        verdict = why_not_deliver(
            Message("hello", when="idle"), TerminalSnapshot(screen, screen_state), "api"
        )
        assert (verdict is None) == (state == "idle" and "draft" not in case)
        assert not re.search(r"to interrupt|to answer|edit last|Worked for|[⠀-⣿]", "\n".join(said(screen)))
        if case == "shell" and "width" not in setup:
            assert screen_state.dialog.command.exact == "touch marker.txt && python3 -c 'print(6*7)'"
            assert not screen_state.dialog.more


@pytest.mark.parametrize(("setup", "case"), [key for key in SAVED if key[1].startswith("question")])
def test_the_blocking_question_is_one_prompt_wherever_its_cursor_is(setup, case):
    screen_state = read(saved(setup, case))
    dialog = screen_state.dialog
    assert (dialog.kind, dialog.question) == ("question", "Which database should the service use?")
    assert [(option.label, option.description) for option in dialog.options[:3]] == DATABASES
    assert [(option.label, option.free_text) for option in dialog.options[3:]] == [
        ("None of the above", True)
    ]
    assert dialog.id == read(saved(OLD, "question")).dialog.id
    typed = {(OLD, "question-typed"): "my own", ("0.125.0 NO_COLOR", "question-typed"): "1. my note"}
    assert screen_state.on_screen.typed == typed.get((setup, case), "")
    has_notes = case in ("question-notes", "question-typed")  # where a digit would be text
    assert screen_state.on_screen.unnumbered == ({1, 2, 3, 4} if has_notes else set())


def test_two_columns_are_parted_where_they_wrap_or_are_cut():
    wide, narrow = (read(saved(OLD, case)).dialog for case in ("long", "long-48"))
    assert [option.label for option in wide.options[1:3]] == [
        "日本語のラベル 🚀 一括移行",
        "Café ☕ naïve résumé",
    ]
    assert wide.options[0].label.endswith("between old and new tables (Recommended)")
    assert wide.options[0].description.endswith("3. drop the old ones after a week without differences")
    assert (narrow.question, narrow.options[0].label) == (wide.question, wide.options[0].label)
    assert (narrow.more, wide.more) == (True, False)
    labels = [option.label for option in read(saved("0.150.1 plan", "plan-50")).dialog.options]
    assert labels == ["Yes, implement this plan", "Yes, clear context and imp…", "No, stay in Plan mode"]


def test_an_answer_in_the_transcript_is_the_users_own_words():
    assert said(saved(OLD, "answered"), "echo")[-2:] == ["answer: None of the above", "note: my own"]


def test_the_earlier_trust_dialog_names_its_folder():
    dialog = read(saved("0.150.1 untrusted", "trust")).dialog
    assert (dialog.kind, [option.label for option in dialog.options]) == (
        "trust",
        ["Yes, continue", "No, quit"],
    )
    assert "/project" in dialog.detail


def test_a_command_that_wraps_before_the_panes_edge_is_unknown():
    command = read(saved("0.177.3 width", "shell")).dialog.command
    assert (command.exact, command.drawn.count("\n")) == (None, 1)


@pytest.mark.parametrize("case", ["shell", "question"])
@pytest.mark.parametrize("setup", [OLD, "0.150.1 shaded"])
def test_a_dialog_is_no_input_box_wherever_the_hidden_cursor_rests(setup, case):
    screen = saved(setup, case)
    assert {read(replace(screen, cursor=(9, row))).state for row in range(screen.height)} == {"blocked"}


@pytest.mark.parametrize(
    ("text", "cursor"),
    [
        ("$ ls\n\n› ", (2, 2)),
        ("$ ls\n\n› git ch\n  checkout  cherry-pick", (8, 2)),
        (f"{'─' * 80}\n❯ ", (2, 1)),
    ],
)
def test_a_shells_prompt_is_no_input_box_even_after_codex(text, cursor):
    assert read(screen_of(text, cursor=cursor), read(saved(OLD, "start"))).box is None


def keymap(folder, text, *arguments):
    (folder / "config.toml").write_text(text)
    process = AgentProcess(0, 0, ["codex", *arguments], folder, {"CODEX_HOME": str(folder)})
    return keymap_of(FORMATS["codex"], process)


@pytest.mark.parametrize(
    ("setting", "wanted", "keys"),
    [
        ('composer.submit = "ctrl-x ctrl-s"', ("box", "Enter", "submit"), ("C-x", "C-s")),
        ('composer.submit = ["ctrl-j", "enter"]', ("box", "Enter", "submit"), ("Enter",)),
        ('global.submit = "alt-enter"', ("field", "Enter"), ("M-Enter",)),
        ('global.queue = "f5"\ncomposer.queue = "f6"', ("box", "Tab", "queue"), ("F6",)),
        ('chat.interrupt_turn = "f9"', ("box", "Escape", "interrupt"), ("F9",)),
        ('chat.edit_queued_message = "alt-up"', ("box", "S-Left", "open"), ("M-Up",)),
        ('list.move_down = "page-down"', ("list", "Down"), ("NPage",)),
        ('list.accept = "ctrl-y"', ("box", "Enter", "submit"), ("Enter",)),
        ("composer = 3", ("box", "Enter", "submit"), ("Enter",)),
        ("composer.submit = [", ("box", "Enter", "submit"), ("Enter",)),
        ("composer.queue = []", ("box", "Tab", "queue"), None),
        ('approval.approve = "3"', ("list", "3"), None),
    ],
)
def test_the_users_keymap_gives_the_key_or_says_that_there_is_none(tmp_path, setting, wanted, keys):
    found = keymap(tmp_path, f"[tui.keymap]\n{setting}")
    if keys:
        assert found.keys(*wanted) == keys
    else:
        with pytest.raises(NoKey, match=r"config\.toml"):
            found.keys(*wanted)


def test_a_profile_a_trusted_project_and_a_flag_each_win_over_the_one_before(tmp_path):
    def submit(text, *arguments):
        return keymap(tmp_path, f"{setting}'f5'\n{text}", *arguments).keys("box", "Enter", "submit")[0]

    setting, trust = "tui.keymap.composer.submit=", f"projects.'{tmp_path}'.trust_level = 'trusted'"
    (tmp_path / "work.config.toml").write_text(f"{setting}'f6'")
    (tmp_path / ".git").mkdir()
    (tmp_path / ".codex").mkdir()
    (tmp_path / ".codex/config.toml").write_text(f"{setting}'f7'")
    assert [submit(""), submit("", "--profile=work"), submit(trust, "-p", "work")] == ["F5", "F6", "F7"]
    assert [submit(trust, "-c", f"{setting}f8"), submit(trust, f"-c{setting}['f9']")] == ["F8", "F9"]


@pytest.mark.parametrize(
    ("setup", "case", "usual", "action", "keys"),
    [
        (KEYMAP, "streaming-draft", "Tab", "queue", ("F6",)),
        (KEYMAP, "streaming-draft", "Escape", "interrupt", ("F9",)),
        (KEYMAP, "shell", "Enter", None, ("C-y",)),
        (KEYMAP, "shell", "Escape", "interrupt", ("F10",)),
        (KEYMAP, "opened", "Enter", None, ("C-y",)),
        ("0.150.1 keymap", "working", "Escape", "interrupt", ("F9",)),
        ("0.150.1 keymap", "question", "Enter", None, ("C-y",)),
        ("0.150.1 keymap", "shell", "Enter", None, ("C-y",)),
        ("0.177.3 raw vim", "streaming", "Escape", "interrupt", ("Escape",)),
        ("0.177.3 width", "plan", "Enter", None, ("Enter",)),
        (OLD, "question", "Enter", None, ("Enter",)),
        (OLD, "long-48", "Enter", None, ("Enter",)),
    ],
)
def test_behind_ssh_the_keys_come_from_the_hints(setup, case, usual, action, keys):
    for screen in (saved(setup, case), on_macos(saved(setup, case))):
        screen_state = read(screen)
        assert (
            find_keymap(None, screen, screen_state).keys(place_of_keys(screen_state), usual, action) == keys
        )


def test_a_line_that_is_shown_early_and_returns_late_fires_once():
    pane = ReaderPane(r"Line \d+: .*", size=(80, 20))
    lines = [f"  Line {number}: the quick brown fox jumps over the lazy dog." for number in range(1, 7)]

    def paint(done, early):
        rows = ["• Here they are.", *lines[:done], early, "", "", "› Ask Codex to do anything", ""]
        pane.feed(
            "\x1b[?2026h" + frame_of([*rows, "  esc to interrupt"]) + f"\x1b[{len(rows) - 1};3H\x1b[?2026l"
        )
        pane.wait(0.6)

    paint(1, lines[4][:24])
    for done in range(1, 6):
        paint(done, lines[5][: 24 + 3 * done])
    paint(6, "  The end.")
    pane.wait(3)
    assert sorted(pane.hits) == [line.strip() for line in lines]
