"""What a trigger may answer, decided on the real agents' screens."""

import pytest

from agentwire_tui.actions.preview import preview_all
from agentwire_tui.agents.choices import resolve_answer
from agentwire_tui.config.fields import trigger_from_fields
from agentwire_tui.delivery.closing_question import closing_question
from agentwire_tui.delivery.holds import why_not_deliver
from agentwire_tui.delivery.message import Message, MessageRejected
from agentwire_tui.delivery.snapshot import TerminalSnapshot
from agentwire_tui.delivery.trigger_answer import answer_dialog, requested_answer
from agentwire_tui.features.automation.trigger_replies import (
    address_to_dialog,
    as_line_takes,
    matched_question,
    may_fit_if_command,
)
from agentwire_tui.triggers.answers import is_bare_answer, matches_whole_command
from agentwire_tui.triggers.event_match import match_for_event
from agentwire_tui.triggers.matcher import Matcher
from tests.agents.commands import drawn
from tests.agents.screens import read, recorded, screen_of
from tests.support.agents import CLIS
from tests.support.claude_pane import claude_with

RECIPE = {"pattern": r"^\s*npm test$", "action": "send_keys", "keys": "Yes"}
BLOCKED = {"event": "blocked", "prompts": ["permission"]}
ALLOW = BLOCKED | {"if_command": "npm test|git status", "action": "answer", "choice": "allow"}


def hit(fields, line="npm test"):
    trigger, problems = trigger_from_fields("t", fields)
    assert problems == []
    matcher = Matcher([trigger] if trigger.pattern else [], print)
    return matcher.find(line)[0] if trigger.pattern else match_for_event(trigger, "api"), matcher


def answer_to(screen, fields, line="npm test"):
    """The message, and the label of the option that it would choose."""
    dialog, (match, matcher) = read(screen).dialog, hit(fields, line)
    message = Message(fields.get("choice", fields.get("keys")), is_choice="choice" in fields)
    address_to_dialog(message, match, matcher, dialog)
    (choice,) = requested_answer(message, dialog).choices
    return message, next((option.label for option in dialog.options if str(option.number) == choice), choice)


@pytest.mark.parametrize("cli", CLIS)
@pytest.mark.parametrize("fields", [RECIPE, RECIPE | {"keys": "y"}, ALLOW])
def test_yes_and_allow_mean_this_once_on_every_agent(cli, fields):
    assert answer_to(drawn(cli, "plain"), fields)[1] in ("Yes", "Yes, proceed (y)", "Allow once")


@pytest.mark.parametrize("cli", CLIS)
@pytest.mark.parametrize("case", ["two-lines", "described-as-another", "description-poses", "blank-lines"])
@pytest.mark.parametrize("fields", [RECIPE, RECIPE | {"keys": ""}, RECIPE | {"keys": "2"}, ALLOW])
def test_only_a_command_that_is_matched_whole_is_allowed(cli, case, fields):
    with pytest.raises(MessageRejected, match=r"whole command|exactly what would run"):
        answer_to(drawn(cli, case), fields)


@pytest.mark.parametrize("cli", CLIS)
def test_no_pattern_allows_a_command_that_is_partly_unknown(cli):
    with pytest.raises(MessageRejected, match="exactly what would run"):
        answer_to(drawn(cli, "wrapped"), ALLOW | {"if_command": "(?s).*"})


@pytest.mark.parametrize("cli", CLIS)
def test_only_a_trigger_that_a_wrapped_command_may_fit_says_why_it_is_left(cli):
    def may_fit(case, if_command):
        trigger = hit(ALLOW | {"if_command": if_command})[0].trigger
        return may_fit_if_command(trigger, read(drawn(cli, case)).dialog)

    assert may_fit("wrapped", r"touch( file-number/\d+)+")
    assert may_fit("long-word", r"touch ?\w+")
    assert not may_fit("wrapped", "npm test")
    assert not may_fit("two-lines", "npm test touch x")


@pytest.mark.parametrize("cli", CLIS)
def test_without_if_command_no_option_allows_a_command_but_it_can_be_denied(cli):
    screen = drawn(cli, "plain")
    allowing = [option for option in read(screen).dialog.options if not option.label.startswith("No")]
    for choice in ("allow", *(o.label for o in allowing), *(str(o.number) for o in allowing)):
        for fields in ({"action": "answer", "choice": choice}, {"action": "send_keys", "keys": choice}):
            with pytest.raises(MessageRejected, match="needs if_command"):
                answer_to(screen, BLOCKED | fields)
    for case in ("plain", "wrapped"):
        assert answer_to(drawn(cli, case), BLOCKED | {"action": "answer", "choice": "deny"})[1].startswith(
            "No"
        )


@pytest.mark.parametrize("cli", CLIS)
def test_an_edit_needs_no_if_command_and_is_not_allowed_by_one(cli):
    screen = recorded(f"{cli}-edit-120x40")
    assert answer_to(screen, BLOCKED | {"action": "answer", "choice": "allow"})[0].dialog
    with pytest.raises(MessageRejected, match="no command"):
        answer_to(screen, ALLOW | {"if_command": "(?s).*"})


@pytest.mark.parametrize("cli", CLIS)
def test_a_match_in_a_diff_does_not_allow_the_edit(cli):
    screen = recorded(f"{cli}-edit-120x40")
    with pytest.raises(MessageRejected, match="text of a file"):
        answer_to(screen, RECIPE | {"pattern": "Hello, "}, 'return f"Hello, {name}!"')
    question = read(screen).dialog.question
    assert answer_to(screen, RECIPE | {"pattern": question[:12]}, question)[0].dialog


@pytest.mark.parametrize("cli", ["claude", "claude-old"])
def test_yes_to_a_plan_does_not_switch_to_an_automatic_mode(cli):
    fields = {"event": "blocked", "prompts": ["plan"], "action": "send_keys", "keys": "Yes"}
    assert answer_to(recorded(f"{cli}-plan-120x40"), fields)[1] == "Yes, manually approve edits"


def test_a_label_that_no_option_has_is_never_typed_as_free_text():
    fields, screen = {"event": "blocked", "action": "answer"}, recorded("claude-ask-single-120x40")
    assert answer_to(screen, fields | {"choice": "sqlite"})[1] == "SQLite"
    with pytest.raises(MessageRejected, match="not an option"):
        answer_to(screen, fields | {"choice": "Oracle"})


def test_approval_matches_the_unmasked_command():
    screen = drawn("claude", "substitution")
    with pytest.raises(MessageRejected):
        answer_to(screen, ALLOW | {"if_command": r'token="\[REDACTED\]" ls .*'})
    assert answer_to(screen, ALLOW | {"if_command": r'token="\$\(touch x; echo a\)" ls .*'})[0].approved


class ChangingTerminal:
    def __init__(self, screen):
        self.screen, self.keys = screen, []

    async def capture(self):
        return self.screen

    async def press(self, key):
        self.keys.append(key)


async def test_no_key_follows_once_the_pane_shows_less_of_the_command_under_the_same_id():
    case = ("claude", "described-as-another")
    whole = drawn(*case)
    first, (message, _) = read(whole), answer_to(whole, ALLOW | {"if_command": "touch x"})
    terminal = ChangingTerminal(drawn(*case, ("m touch x\n", "m │ touch\n │  x\n"), width=81))
    assert read(terminal.screen, first).dialog.id == message.dialog
    verdict = await answer_dialog(
        terminal, lambda screen: read(screen, first), message, TerminalSnapshot(whole, first)
    )
    assert (verdict.status, terminal.keys) == ("failed", [])


def view_of(screen):
    return TerminalSnapshot(screen, read(screen))


@pytest.mark.parametrize(
    ("reply", "pattern", "is_answered"),
    [
        (["● Shall I run npm test?"], "npm test", True),
        (["● Done. Shall I go on? (y/n)"], r"go on\?", True),
        (["● Which one?", "  1. Redis", "  2. SQLite"], "Which one", True),
        (["● I ran:", "  npm test", "  Shall I also delete the old migrations?"], "npm test", False),
        (["● I ran npm test. Shall I also delete the old migrations?"], "npm test", False),
        (["● Shall I delete the old migrations? Then I would run:", "  npm test"], "npm test", False),
        (["● Shall I delete the old migrations?", "  1. npm test"], "npm test", False),
        (["● Shall I go on?", "", "❯ not yet"], "go on", False),
    ],
)
def test_a_bare_answer_is_for_a_closing_question_that_the_pattern_matched(reply, pattern, is_answered):
    match, _ = hit(RECIPE | {"pattern": pattern}, "\n".join(row[2:] for row in reply))
    assert bool(matched_question(match, view_of(claude_with(reply)))) == is_answered


def test_a_bare_answer_that_waited_fails_once_another_question_is_the_last():
    asked = view_of(claude_with(["● Shall I go on?"]))
    message = Message("yes", agent="claude", closing_question=closing_question(asked))
    assert why_not_deliver(message, asked, "api") is None
    later = view_of(claude_with(["● Shall I go on?", "", "● Or shall I delete it all?"]))
    assert why_not_deliver(message, later, "api").status == "failed"


@pytest.mark.parametrize(
    ("command", "prompt", "asks"),
    [("python3", "> ", True), ("bash", "> ", False), ("ssh", "me@box:~$ ", False)],
)
def test_a_question_above_a_shells_prompt_is_no_closing_question(command, prompt, asks):
    assert bool(closing_question(view_of(screen_of(f"Go on?\n{prompt}", command=command)))) == asks


def test_a_line_that_takes_a_letter_gets_no_more():
    assert (as_line_takes("yes", "Go on? [y/N] "), as_line_takes("yes", "Go on (yes/no)? ")) == ("y", "yes")


@pytest.mark.parametrize("cli", CLIS)
def test_a_persons_yes_is_this_once_too(cli):
    dialog = read(drawn(cli, "plain")).dialog
    chosen = [resolve_answer(dialog, [choice], None).options for choice in ("Yes", "allow", "deny")]
    assert chosen == [dialog.options[:1], dialog.options[:1], dialog.options[-1:]]


def test_bare_answers_and_whole_matches():
    assert all(map(is_bare_answer, ["y", "Yes", "NO\n", "yes.", "2", "1, 3"]))
    assert not any(map(is_bare_answer, ["", "continue", "No, use pnpm", "2 more tests"]))
    for command in ("npm test\n", "npm test\ntouch x", "npm test; x", "x; git status"):
        assert not matches_whole_command("npm test|git status$", command)
    assert matches_whole_command("(?i)git|git status", "GIT status")


@pytest.mark.parametrize(
    ("fields", "words", "is_skipped"),
    [
        (ALLOW | {"if_command": "npm ("}, "if_command is invalid", True),
        (ALLOW | {"if_command": ""}, "if_command", True),
        (ALLOW | {"choice": None}, "needs the key choice", True),
        ({"event": "blocked", "action": "answer", "choice": "allow"}, "whatever waits", True),
        ({"every": 5, "action": "answer", "choice": "deny"}, "needs event: blocked", True),
        ({"event": "died", "if_command": "ls"}, "if_command needs", True),
        (ALLOW | {"prompts": ["plan"]}, "never matches", False),
        ({"pattern": "x", "if_command": "ls"}, "no effect", False),
        (RECIPE | {"target": "api"}, "bare answer", False),
        ({"event": "finished", "action": "send_keys", "keys": "yes"}, "bare answer", False),
    ],
)
def test_the_checker_says_what_is_wrong(fields, words, is_skipped):
    trigger, (problem,) = trigger_from_fields("t", fields)
    assert words in problem["message"]
    assert (trigger is None) == is_skipped


def test_the_preview_says_which_commands_are_allowed():
    (shown,) = preview_all(hit(ALLOW)[0])
    assert shown.rows == [
        ("answers", "allow, this once"),
        ("if the whole command matches", ALLOW["if_command"]),
    ]
