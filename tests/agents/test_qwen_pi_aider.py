"""Qwen Code, pi and Aider, on screens that the real agents drew."""

import json
from dataclasses import replace
from functools import cache

import pytest

from agentwire_tui.agents import driver
from agentwire_tui.agents.answering import answer
from agentwire_tui.agents.choices import allow_once_choice, deny_choice
from agentwire_tui.agents.driver import AnswerError
from agentwire_tui.agents.output import output_lines
from agentwire_tui.agents.output_blocks import read_pieces, split_blocks
from agentwire_tui.agents.pending_call import PendingCall, with_pending_call
from agentwire_tui.agents.screen_state import read_screen
from agentwire_tui.delivery import interrupt
from agentwire_tui.delivery.agent_keys import submit_keys
from agentwire_tui.delivery.holds import why_not_deliver
from agentwire_tui.delivery.interrupt import Interrupter, NotStopped
from agentwire_tui.delivery.message import Message
from agentwire_tui.delivery.modes import TerminalModes
from agentwire_tui.delivery.snapshot import TerminalSnapshot
from agentwire_tui.text.screen import Screen
from agentwire_tui.watching.frame_reader import Program
from tests.agents.screens import PROFILES, screen_of
from tests.agents.test_answering import Slides
from tests.support.reader_pane import ReaderPane, frame_of
from tests.support.replay import RECORDINGS

COMMAND = "touch marker.txt && python3 -c 'print(6*7)'"
WRAPPED = f"echo {' '.join(f'word{n}' for n in range(40))} > out.txt"
LINES = "touch a.txt\ntouch b.txt\n\n  touch c.txt"
DRAFT = "first line\nsecond line\n\n  fourth"


@cache
def _saved(agent):
    lines = (RECORDINGS / f"{agent}-screens.jsonl").read_text().split("\n")[:-1]
    return {saved["name"]: saved for saved in map(json.loads, lines)}


def shown(name, *replacements, **more):
    """The screen `AGENT-NAME`, edited by (old, new) pairs."""
    agent, _, name = name.partition("-")
    saved = _saved(agent)[name]
    text = "\n".join(saved["rows"])
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    fields = {key: saved[key] for key in ("cursor_visible", "alternate", "title")}
    fields |= {"cursor": tuple(saved["cursor"]), "command": "ssh", **more}
    return Screen(text.split("\n"), *saved["size"], **fields)


def read_after(*screens):
    """Reads the screens in turn, behind `ssh`, and returns the last reading."""
    screen_state = None
    for screen in screens:
        screen_state = read_screen(PROFILES, screen, screen_state)
    return screen_state


def read(name, *replacements, **more):
    return read_after(shown(name.partition("-")[0] + "-idle"), shown(name, *replacements, **more))


def snapshot_of(name, *replacements, modes=None, **more):
    screen = shown(name, *replacements, **more)
    screen_state = read_after(shown(name.partition("-")[0] + "-idle"), screen)
    return TerminalSnapshot(screen_state.as_read(screen), screen_state, modes or TerminalModes())


def lines_of(name, *replacements):
    snapshot = snapshot_of(name, *replacements)
    return output_lines(snapshot.screen, snapshot.screen_state)


def blocks_of(name):
    lines, profile = lines_of(name), read(name).profile
    return [
        (
            head.shape.kind,
            head.tool,
            [piece.text for piece in read_pieces(head.shape, lines, block) if piece.text],
        )
        for block in split_blocks(profile, lines)
        if (head := block.head) and head.shape.kind != "other"
    ]


@pytest.mark.parametrize(
    ("name", "state", "draft"),
    [
        *((f"{agent}-draft-lines", "idle", DRAFT) for agent in ("qwen", "pi", "aider")),
        ("qwen-idle", "idle", ""),
        ("qwen-yolo", "idle", ""),
        ("qwen-slash", "idle", "/mod"),
        ("qwen-stopped", "idle", "scenario slow"),
        ("qwen-draft-tall", "idle", "[Pasted Content 109 chars]"),
        ("qwen-queued", "working", ""),
        ("qwen-working-48", "working", ""),
        ("qwen-slow-draft", "working", "and after that"),
        ("pi-idle", "idle", ""),
        ("pi-slash", "idle", "/m"),
        ("pi-draft-tall", "idle", "[paste #1 +30 lines]"),
        ("pi-queued", "working", ""),
        ("pi-slow-draft", "working", "and after that"),
        ("aider-idle", "idle", ""),
        ("aider-ask", "idle", ""),
        ("aider-edit-failed", "idle", ""),
        ("aider-interrupted", "idle", ""),
        ("aider-slash", "idle", "/m"),
        ("aider-working", "working", ""),
        ("aider-slow", "working", ""),
    ],
)
def test_the_state_and_draft_are_read(name, state, draft):
    screen_state = read(name)
    assert (screen_state.agent, screen_state.state, screen_state.draft) == (
        name.partition("-")[0],
        state,
        draft,
    )


@pytest.mark.parametrize("agent", ["qwen", "pi", "aider"])
def test_no_other_profile_claims_its_screens(agent):
    others = [profile for profile in PROFILES if profile.agent != agent]
    claims = {name: read_screen(others, shown(f"{agent}-{name}"), None).agent for name in _saved(agent)}
    assert {name: claim for name, claim in claims.items() if claim} == {}


@pytest.mark.parametrize("rows", [[">>> "], ["> "], ["Welcome to Node.js", "> "], ["─" * 120, "sqlite> "]])
def test_a_repl_is_not_aider(rows):
    assert read_after(screen_of("\n".join(rows), command="python3")).agent is None


def test_qwens_suggestion_is_no_draft():
    suggested = [
        ("\x1b[39m \x1b[0m", "\x1b[39mr\x1b[0m"),
        (" Type your message or @path/to/file", "un the tests"),
    ]
    assert read("qwen-idle", *suggested).draft == ""
    assert read("qwen-stopped", cursor=(2, 36)).draft == "scenario slow"


def test_aider_is_gone_once_a_shell_has_the_pane():
    left = screen_of("Tokens: 2.3k sent, 3 received.\n" + "─" * 120 + "\n> /exit\nme@host:~$ ", command="ssh")
    assert read_after(shown("aider-idle"), left).agent is None


@pytest.mark.parametrize("draft", ["$ ls", "me@host:~$ make"])
def test_a_draft_that_looks_like_a_shell_is_still_pis(draft):
    drafting = shown("pi-slow-draft", ("and after that", draft), command="pi", cursor=(len(draft), 36))
    screen_state = read_after(shown("pi-idle", command="pi"), drafting)
    assert (screen_state.agent, screen_state.draft) == ("pi", draft)


@pytest.mark.parametrize(
    ("name", "kind", "header", "question"),
    [
        ("qwen-ask-single", "question", "Database", "Which database should the service use?"),
        ("qwen-tabs-48", "question", "Database", "Which database should the service use?"),
        ("qwen-ask-second-tab", "question", "Checks", "Which checks should run in CI?"),
        ("qwen-ask-review", "question", None, "Ready to submit your answers?"),
        ("qwen-write", "permission", "WriteFile", "Apply this change?"),
        ("qwen-edit", "permission", "Edit", "Apply this change?"),
        ("qwen-fetch", "permission", "WebFetch", "Do you want to proceed?"),
        ("aider-add-output", "question", None, "Add command output to the chat?"),
        ("aider-allow-edits", "permission", None, "Allow edits to file that has not been added to the chat?"),
    ],
)
def test_a_dialog_that_runs_no_command_is_read(name, kind, header, question):
    dialog = read(name).dialog
    assert (dialog.kind, dialog.header, dialog.question, dialog.command) == (kind, header, question, None)


def test_qwens_tabs_ticks_and_free_text_are_read():
    tabs = read("qwen-ask-second-tab").dialog.tabs
    assert [(tab.label, tab.answered, tab.current) for tab in tabs[:2]] == [
        ("Database", True, False),
        ("Checks", False, True),
    ]
    typed = read("qwen-ask-ticked-typed")
    assert [option.number for option in typed.dialog.options if option.checked] == [2, 5]
    assert (typed.on_screen.typed, typed.dialog.id) == ("mine", read("qwen-ask-multi").dialog.id)


@pytest.mark.parametrize(
    ("name", "deny"),
    [("qwen-edit", "3"), ("pi-shell", "2"), ("aider-shell", "2"), ("qwen-command-lines", "4")],
)
def test_allow_and_deny_mean_this_once(name, deny):
    dialog = read(name).dialog
    assert (allow_once_choice(dialog), deny_choice(dialog)) == ("1", deny)


@pytest.mark.parametrize("agent", ["qwen", "pi", "aider"])
def test_a_wrapped_command_is_known_only_from_the_session_file(agent):
    dialog = read(f"{agent}-command-wrapped").dialog
    assert dialog.command.exact is None
    assert with_pending_call(dialog, [PendingCall("ls"), PendingCall(WRAPPED)]).command.exact == WRAPPED
    assert with_pending_call(dialog, [PendingCall(WRAPPED.replace("word2", "other"))]).command.exact is None


@pytest.mark.parametrize("agent", ["pi", "aider"])
def test_the_session_file_must_confirm_a_command_that_could_hide_text(agent):
    dialog = read(f"{agent}-shell").dialog
    hidden = PendingCall(COMMAND + "\x1b]0;; rm -rf x\x07")
    assert with_pending_call(dialog, [PendingCall(COMMAND)]).command.exact == COMMAND
    assert with_pending_call(dialog, [hidden]).command.exact is None
    assert with_pending_call(dialog, [PendingCall(COMMAND), hidden]).command.exact is None
    assert (
        with_pending_call(read(f"{agent}-command-lines").dialog, [PendingCall(LINES)]).command.exact == LINES
    )


@pytest.mark.parametrize(
    "name",
    [
        *("qwen-command-lines", "qwen-command-tall", "qwen-command-escapes"),
        *("pi-command-lines", "pi-command-escapes", "aider-command-lines"),
    ],
)
def test_a_command_that_the_screen_leaves_in_doubt_is_unknown(name):
    assert read(name).dialog.command.exact is None


def test_an_extension_may_word_its_dialog_as_it_likes():
    dialog = read(
        "pi-shell", ("Run this command?", "Careful now"), ("Allow?", "Go on"), ("→ Yes", "→ Allow")
    ).dialog
    assert (dialog.kind, dialog.command.exact, allow_once_choice(dialog)) == ("permission", None, "1")
    other = read("pi-shell", ("→ Yes", "→ 1. Red"), ("   No", "   Green")).dialog
    assert (other.kind, [option.label for option in other.options]) == ("question", ["1. Red", "Green"])


def test_a_question_that_aider_wraps_is_read():
    asking = "Allow edits to file that has not been added to t\nhe chat? (Y)es/(N)o/(A)ll/(S)kip all [Yes]: "
    dialog = read_after(screen_of(f"Aider v0.86.2\n\napp.py\n{asking}", (48, 30))).dialog
    assert (dialog.question, dialog.detail) == (
        "Allow edits to file that has not been added to the chat?",
        "app.py",
    )
    assert [option.label for option in dialog.options] == ["Yes", "No", "All", "Skip all"]


def test_an_answered_line_is_no_dialog():
    assert read("aider-shell-typed").dialog.id == read("aider-shell").dialog.id
    assert read("aider-shell-typed", cursor=(0, 19)).state == "working"


async def keys_that_answer(names, *choices, text=None):
    terminal = Slides(*map(shown, names))
    earlier = read(names[0])
    await answer(
        terminal, lambda screen: read_screen(PROFILES, screen, earlier), earlier.dialog, choices, text
    )
    return terminal.sent


async def test_aider_gets_enter_only_on_the_letter_of_the_answer(monkeypatch):
    monkeypatch.setattr(driver, "EFFECT_SECONDS", 0.2)
    names = ["aider-shell", "aider-shell-typed", "aider-add-output"]
    assert await keys_that_answer(names, "allow") == ["y", "Enter"]
    with pytest.raises(AnswerError, match="does not hold the answer alone; keys were sent, but no answer"):
        await keys_that_answer(names, "deny")


async def test_qwens_ticks_take_space_and_enter():
    on_types = shown("qwen-ask-ticked", ("[✓] 2.", "[ ] 2."))
    terminal = Slides(shown("qwen-ask-multi"), on_types, shown("qwen-ask-ticked"), shown("qwen-ask-answered"))
    earlier = read("qwen-ask-multi")
    await answer(
        terminal, lambda screen: read_screen(PROFILES, screen, earlier), earlier.dialog, ["Types"], None
    )
    assert terminal.sent == ["Down", "Space", "Enter"]


@pytest.mark.parametrize(
    ("name", "text", "when", "reason"),
    [
        ("aider-slow", "go on", "now", "is working"),
        ("aider-slow", "go on", "interrupt", None),
        ("aider-shell", "y", "now", "is asking for permission"),
        ("aider-ask", "go on", "idle", None),
        *(
            ("aider-idle", text, "idle", "would run this as a command")
            for text in ("/run ls", "!ls", "/tmp is full", "{")
        ),
        ("qwen-shell-mode", "go on", "idle", "is in shell mode"),
        ("qwen-queued", "go on", "now", None),
        ("pi-queued", "go on", "now", None),
        ("pi-idle", "!ls", "idle", "would run this as a command"),
        ("pi-draft-lines", "go on", "idle", "has a draft"),
    ],
)
def test_a_message_waits_until_the_agent_would_read_it(name, text, when, reason):
    agent = name.partition("-")[0]
    snapshot = snapshot_of(name, modes=TerminalModes(cooked=name == "aider-slow"))
    verdict = why_not_deliver(Message(text, when=when, agent=agent), snapshot, "it")
    assert verdict is None if reason is None else reason in verdict.reason


def test_pis_model_picker_gets_no_message():
    assert why_not_deliver(Message("go on", agent="pi"), snapshot_of("pi-model"), "it").status == "held"


def test_aiders_multiline_mode_submits_with_alt_enter():
    assert submit_keys(snapshot_of("aider-ask"), False) == ("Enter",)
    assert submit_keys(snapshot_of("aider-ask", ("ask>", "ask multi>"), cursor=(11, 36)), False) == (
        "M-Enter",
    )


class Stoppable:
    """Shows one screen for some looks, and another after that or after a key."""

    def __init__(self, first, second, looks):
        self.first, self.second, self.looks, self.sent = first, second, looks, []

    async def capture(self):
        self.looks -= 1
        return self.first if self.looks >= 0 and not self.sent else self.second

    async def press(self, key):
        self.sent.append(key)

    async def stop(self):
        earlier = read_after(shown("aider-idle"), self.first)
        await Interrupter(self, lambda screen: read_screen(PROFILES, screen, earlier)).stop(
            TerminalSnapshot(self.first, earlier)
        )


async def test_aider_gets_one_interrupt_and_none_that_could_be_a_second(monkeypatch):
    pauses = []

    async def sleep(seconds):
        pauses.append(seconds)

    monkeypatch.setattr(interrupt.asyncio, "sleep", sleep)
    await (terminal := Stoppable(shown("aider-working"), shown("aider-interrupted"), 99)).stop()
    assert terminal.sent == ["C-c"] and pauses[-1] > 2
    # The second screen tells of an earlier press, and its turn ends while that may still count.
    for first in ("aider-idle", "aider-slow"):
        with pytest.raises(NotStopped):
            await (terminal := Stoppable(shown(first), shown("aider-interrupted"), 3)).stop()
        assert terminal.sent == []


def test_the_users_words_and_the_status_are_no_output():
    assert [line.text for line in lines_of("qwen-queued")][-2:] == ["The end.", "scenario working"]
    assert not [
        line for line in lines_of("qwen-tabs-done") if "SQLite" in line.text and line.role == "output"
    ]
    assert not [line for line in lines_of("pi-queued") if "queued" in line.text]
    echoes = [(line.text, line.opens) for line in lines_of("aider-sent-lines") if line.role == "echo"]
    assert echoes == [
        ("scenario shell", True),
        ("first line", True),
        ("second line", False),
        ("fourth", False),
    ]


def test_pis_last_line_is_not_taken_for_a_spinner():
    lines = lines_of("pi-slow-draft", ("Still going, part 3 of the", "</system-interrupt>"))
    assert lines[-1].text == "</system-interrupt>"


def test_pis_folded_paste_is_known_as_the_message_that_follows_it():
    pasted, emptied = shown("pi-draft-tall"), shown("pi-draft-tall", ("[paste #1 +30 lines]", ""))
    rows = list(emptied.styled_rows)
    rows[2:35] = [*rows[10:35], *["", " My own words"] * 2, "", "", " The reply", ""]
    answered = replace(emptied, styled_rows=rows, cursor=(0, 36))
    lines = output_lines(answered, read_after(shown("pi-idle"), pasted, answered))
    assert [line.role for line in lines[-4:]] == ["output", "echo", "echo", "output"]


@pytest.mark.parametrize(("end", "copies"), [("", 1), ("Tokens: 2.3k sent, 9 received.\n", 2)])
def test_what_aider_prints_again_at_an_interrupt_is_left_out(end, copies):
    rule, reply = "─" * 120, "Part 1.\n\nPart 2.\n\nPart 3.\n\nPart 2.\n\nPart 3.\n\n"
    screen = screen_of(f"Aider v0.86.2\n{rule}\n> go\n\n{reply}{end}{rule}\n> ")
    assert [line.text for line in output_lines(screen, read_after(screen))].count("Part 2.") == copies


def test_output_that_begins_like_aiders_prompt_is_output():
    lines = lines_of("aider-answered", ("\n42", "\n> jest"))
    assert [line.role for line in lines if "jest" in line.text] == ["output"]


@pytest.mark.parametrize(
    ("draft", "echoes"), [("scenario shell", 1), ("scenario she", 1), ("something else", 0), ("s", 0)]
)
def test_pis_message_is_known_by_the_draft_that_left_its_box(draft, echoes):
    drafting = shown("pi-draft-tall", ("[paste #1 +30 lines]", draft), cursor=(len(draft), 36))
    screen = shown("pi-answered")
    lines = output_lines(screen, read_after(shown("pi-idle"), drafting, screen))
    assert [line.text for line in lines if line.role == "echo"] == ["scenario shell"] * echoes


@pytest.mark.parametrize("agent", ["qwen", "pi", "aider"])
def test_thoughts_and_prose_are_told_apart(agent):
    *_, before, (kind, _, prose) = blocks_of(f"{agent}-think")
    assert (kind, prose[-1]) == ("text", "The end.") and "Here is code:" in prose
    if agent != "qwen":  # it folds them
        assert before == ("thinking", "", ["I should look at the options.", "Then pick one."])


def test_pis_changes_are_tool_calls():
    assert ("tool", "edit", ['    return f"Hello, {name}!"']) in blocks_of("pi-edited")
    assert ("tool", "write", ["# Notes", "1. First item", "2. Second item"]) in blocks_of("pi-written")
    assert blocks_of("pi-edited")[-1] == ("text", "", ["Done."])


def test_what_pi_draws_again_on_the_main_screen_as_it_exits_is_old():
    rows, pane = shown("pi-answered").styled_rows, ReaderPane("I will create", size=(120, 40))
    pane.reader.set_program(Program("pi"), pane.now)
    pane.feed("\x1b[?1049h\x1b[?25l")
    for switch in ("", "\x1b[?1049l"):
        pane.feed(f"{switch}{frame_of(rows)}\x1b[37;1H")
        pane.wait(0.5)
        assert pane.reader.frame.screen_state.agent == "pi"
    assert pane.hits == ["I will create"]


def test_qwens_loading_phrase_is_no_part_of_the_last_option():
    usual = read("qwen-command-lines").dialog
    dialog = read("qwen-command-lines", ("Waiting for user confirmation...", "Engage.")).dialog
    assert (dialog.options, dialog.id) == (usual.options, usual.id)


def test_the_end_of_a_tall_message_to_qwen_is_known_by_its_colour():
    def output(screen):
        return [line.text for line in output_lines(screen, read_after(screen)) if line.role == "output"]

    assert output(shown("qwen-tall-message")) == ["Noted."]
    reply = shown("qwen-tall-message", ("line 35 of", "line 35\x1b[39m of"))
    assert "".join(output(reply)).count("BROKEN") == 16
