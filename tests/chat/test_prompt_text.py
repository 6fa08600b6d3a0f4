"""A chat shows the command that would run, or does not offer to allow it."""

from agentwire_tui.engine.prompt_events import prompt_event, redacted_prompt
from agentwire_tui.features.automation.timers import NO_PANE
from agentwire_tui.features.chat.channels.layout import lay_out
from agentwire_tui.features.chat.prompt_text import prompt_message, why_not_from_chat
from agentwire_tui.features.portal.messages import prompt_opened
from tests.agents.commands import drawn
from tests.agents.screens import read


def prompt_of(case, *replacements):
    return prompt_event(read(drawn("claude", case, *replacements)).dialog, NO_PANE, "claude")


def test_the_command_alone_is_the_code_block_and_its_description_is_quoted():
    prompt = prompt_of("described-as-another")
    spans = lay_out(prompt_message(prompt, "ticket"), 3000)
    assert [span.text for span in spans if span.style == "block"] == ["touch x"]
    assert "\n> npm test" in "".join(span.text for span in spans)
    assert prompt_opened(prompt)["tool_input"]["command"] == "touch x"


def test_an_unknown_command_is_shown_as_drawn_and_says_so():
    card = prompt_message(prompt_of("comment-fills-row"), "ticket")
    assert card.detail.endswith("\ntouch x")
    assert "As drawn in the pane" in card.text


def test_a_command_that_a_message_would_cut_can_only_be_denied():
    short = prompt_of("plain")
    long = short | {"command_as_drawn": "echo and so forth\n" * 200 + "touch x"}
    assert [row[0].label for row in prompt_message(long, "ticket").buttons] == ["4. No"]
    assert "too long" in why_not_from_chat(long, ["1"])
    assert why_not_from_chat(long, ["4"]) is why_not_from_chat(short, ["1"]) is None


def test_every_copy_of_a_command_is_masked():
    secret = "ghp_" + "a1B2" * 9
    prompt = prompt_of("plain", ("npm test", f"gh --with {secret}"))
    assert secret in prompt["command"]
    assert secret not in str(redacted_prompt(prompt))
