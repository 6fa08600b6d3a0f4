"""A prompt goes out once, and a press or a reply answers that prompt or nothing."""

import time

from tests.chat.chatting import CLEAR, QUESTION, approval, only_telegram, recorded
from tests.chat.fake_slack import FakeSlack
from tests.chat.fake_telegram import FakeTelegram
from tests.delivery.conftest import ScriptedAgent
from tests.support.made_up_secrets import leaks, made_up
from tests.support.printer import Printer


def test_a_press_answers_once_and_a_strangers_does_not(desk, service, agent):
    watch = desk.start()
    agent.order("asking")
    message = service.wait("Do you want to proceed?")
    assert (message.bold, message.code) == (["api:0.0 needs permission: Bash command"], ["make step-1"])
    assert list(message.buttons) == ["1. Yes", "2. No"]
    service.press(message, message.data("Yes"), user=service.stranger)
    watch.wait_for_warning(f"user {service.stranger}")
    service.deliver_again(service.press(message, message.data("No")))
    service.wait(f"✓ Answered on {service.name}: No")
    service.wait_until_taken()
    assert (agent.log("key"), message.buttons, service.messages) == (["2"], {}, [message])


def test_a_command_that_the_message_cuts_can_only_be_denied(desk, service, tmux):
    printer = Printer(tmux, size=(120, 80))
    desk.start()
    printer.print(approval("\n   ".join([f"echo {'and so forth ' * 7}"] * 36 + ["touch x"])))
    message = service.wait("can be allowed only at the desk")
    assert list(message.buttons) == ["3. No"]
    for count, text in enumerate(("yes", "1", "2"), 2):
        service.say(text, reply_to=message)
        service.wait("can be allowed only at the desk", count)
    service.say("[job] 1")
    service.wait("can be allowed only at the desk", 5)
    assert printer.keys == ""
    service.press(message, message.data("No"))
    service.until(lambda: printer.keys == "3")


@only_telegram
def test_a_button_does_not_answer_an_equal_later_prompt(desk, service, tmux):
    printer = Printer(tmux)
    watch = desk.start()
    printer.print(approval("rm -r build"))
    first = service.wait("rm -r build")
    old_button = first.data("1. Yes")
    printer.print(CLEAR)
    service.wait("closed elsewhere")
    printer.print(approval("rm -r build"))
    assert service.wait("rm -r build", 2).buttons
    assert len({prompt["id"] for prompt in watch.of("prompt")}) == 1
    service.press(first, old_button)
    service.wait("out of date, so nothing was sent")
    service.say("1", reply_to=first)
    service.wait("That prompt has closed")
    assert printer.keys == ""


def test_a_restart_posts_nothing_twice_and_renews_the_buttons(desk, service, agent):
    desk.start()
    agent.order("asking")
    message = service.wait("make step-1")
    old_button = message.data("Yes")
    desk.stop()
    desk.resume()
    service.until(lambda: message.data("Yes") != old_button)
    service.press(message, old_button)
    service.wait("out of date")
    assert agent.log("key") == []
    service.press(message, message.data("Yes"))
    service.wait("✓ Answered")
    assert (agent.log("key"), service.having("make step-1")) == (["1"], [message])


@only_telegram
def test_a_prompt_that_closed_while_no_engine_ran_loses_its_buttons(desk, service, agent):
    desk.start()
    agent.order("asking")
    message = service.wait("make step-1")
    desk.stop()
    agent.order("idle")
    desk.resume()
    assert service.wait("closed while the engine was not running") is message
    assert not message.buttons


@only_telegram
def test_an_answer_on_one_channel_updates_every_message(desk, service, agent, request):
    request.addfinalizer((slack := FakeSlack()).close)
    desk.start(bot={"allowed_users": "111, 222"}, slack=slack.settings())
    agent.order("asking")
    messages = [service.wait("step-1"), service.wait("step-1", to="222"), slack.wait("step-1")]
    service.press(messages[1], messages[1].data("Yes"), user="222")
    service.until(lambda: all("on telegram: Yes" in m.text and not m.buttons for m in messages))
    assert agent.log("key") == ["1"]


def test_a_reply_to_an_approval_must_name_an_option(desk, service, agent):
    desk.start()
    agent.order("asking")
    message = service.wait("make step-1")
    service.say("yes, but not yet", reply_to=message)
    service.wait("none of the options")
    service.say("no", reply_to=message)
    service.wait("✓ Answered")
    assert agent.log("key") == ["2"]


@only_telegram
def test_a_text_approves_only_where_it_names_one_pane(desk, service, agent, tmux, sandbox):
    other = ScriptedAgent(tmux, sandbox / "apps")
    desk.start()
    agent.order("asking")
    service.wait("make step-1")
    service.say("/help")
    service.wait("Reply to a message")  # by when the prompt is known to have arrived
    for text in ("yes", "1", "[ap] yes"):
        service.say(text)
    service.wait("which prompt is this for?", 3)
    assert agent.log("key") == other.log("paste") == []
    agent.order("ask-again")
    service.say("[api] yes")
    came = service.wait("make step-2").time
    service.say("[api] yes", age=time.time() - came - 1)  # dated a second after it came
    service.wait("has a newer prompt")
    service.wait("Answered [api:0.0]: Yes")
    assert agent.log("key") == ["1"]


@only_telegram
def test_a_bare_text_answers_a_question_only_while_no_other_is_open(desk, service, tmux):
    first, second = Printer(tmux, "first"), Printer(tmux, "second")
    desk.start()
    for count, printer in enumerate((first, second), 1):
        printer.print(recorded("claude-old-ask-single"))
        service.wait("Which database", count)
    service.say("Postgres")
    service.wait("which prompt is this for?")
    assert first.keys == second.keys == ""
    first.print(CLEAR)
    service.wait("closed elsewhere")
    service.say("Postgres")
    service.until(lambda: second.keys)


@only_telegram
def test_another_bot_gets_the_open_prompt_anew(desk, service, agent, request):
    request.addfinalizer((successor := FakeTelegram("7000000002:" + "B" * 35)).close)
    desk.start()
    agent.order("asking")
    service.wait("make step-1")
    desk.configure(bot=successor.settings())
    message = successor.wait("make step-1")
    successor.press(message, message.data("No"))
    successor.wait("✓ Answered")


@only_telegram
def test_free_text_is_the_message_after_its_button(desk, service, tmux):
    printer = Printer(tmux)
    desk.start()
    printer.print(QUESTION)
    message = service.wait("1. Redis — Shared by workers")
    service.press(message, message.data("Type something"))
    service.say("2")
    service.until(lambda: printer.keys == "32\r")
    assert service.wait("as your next message")


@only_telegram
def test_prompts_wait_until_the_user_is_away(desk, service, product, agent):
    watch = desk.start(chat={})
    product.request("presence", mode="here")
    agent.order("asking")
    watch.wait("prompt")
    service.say("/help")
    service.wait("Reply to a message")
    assert not service.having("step-1")
    product.request("presence", mode="away")
    assert service.wait("step-1").buttons


@only_telegram
def test_panes_lists_the_agents_and_sends_what_they_ask(desk, service, agent):
    agent.order("asking")
    desk.start(chat={"prompts": "never"})
    service.say("/panes")
    service.wait("api:0.0  claude  blocked")
    assert service.wait("step-1").buttons


def test_a_command_is_shown_as_it_is_but_for_its_secrets(desk, service, tmux):
    printer = Printer(tmux)
    desk.start()
    printer.print(approval(f"echo '<!channel> ``` </pre> &amp;' ghp_{'a' * 36}"))
    assert "echo '<!channel> ``` </pre> &amp;' [REDACTED]" in service.wait("echo").code[0]


def test_masking_hides_nothing_that_would_run_and_no_row_of_a_key(desk, service, product, tmux):
    printer, key = Printer(tmux), made_up("sk-ant-api03-<u93>AA")
    substitution = 'token="$(touch x; echo a)" ls'
    command = f"{substitution}; password=hunter2&&reboot; use {key}"
    desk.start()
    printer.print(approval(f"{command[:114]}\n   {command[114:]}"))
    in_chat = service.wait("reboot").code[0]
    for shown in (in_chat, product.objects("prompts")[0]["detail"], product.run("prompts").stdout):
        assert f"{substitution}; password=[REDACTED]&&reboot; use [REDACTED]" in shown
        assert leaks([key], shown) == []


@only_telegram
def test_redaction_can_be_switched_off_with_a_warning(desk, service, tmux):
    printer = Printer(tmux)
    desk.start(streaming={"redact_secrets": False}).wait_for_warning("redact_secrets is off")
    printer.print(approval(f"login ghp_{'a' * 36}"))
    service.wait(f"login ghp_{'a' * 36}")
