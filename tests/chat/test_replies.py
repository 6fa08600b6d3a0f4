"""A text from a chat reaches the right agent, once."""

import pytest

from agentwire_tui.features.chat.channels.slack_text import typed_text
from tests.chat.chatting import QUESTION, only_telegram
from tests.chat.service import Message
from tests.delivery.conftest import ScriptedAgent
from tests.delivery.test_addressees import everything_kept
from tests.support.made_up_secrets import leaks, made_up, stored_text
from tests.support.printer import Printer

REPORT = {"done": {"pattern": "All done", "action": "channel", "template": "{session} is done"}}


def test_a_reply_reaches_the_agent_of_its_message_once_across_restarts(
    desk, service, product, agent, tmux, sandbox
):
    other = ScriptedAgent(tmux, sandbox / "web")
    desk.start(triggers=REPORT)
    agent.order("say All done")
    message = service.wait("api is done")
    other.order("say All done")
    service.wait("web is done")
    desk.stop()
    while_stopped = service.say("run a && b <now>", reply_to=message)
    desk.resume().wait("delivery", status="delivered")
    product.kill_engine()
    desk.resume()
    service.deliver_again(while_stopped)
    service.say("not allowed", reply_to=message, user=service.stranger)
    service.say("and then rest", reply_to=message)
    service.until(lambda: len(agent.log("message")) >= 2)
    assert (agent.log("message"), other.log("paste")) == (["📱 run a && b <now>", "📱 and then rest"], [])


def test_what_was_written_before_the_first_start_reaches_no_agent(desk, service, agent):
    service.say("[api] hello, is this on?")
    desk.start()
    service.say("[api] now it is")
    assert service.until(lambda: agent.log("message")) == ["📱 now it is"]
    service.wait("came before this engine listened")


@only_telegram
def test_a_key_in_a_reply_reaches_the_agent_and_is_not_kept(desk, service, product, agent):
    key = made_up("ghp_<a36>")
    desk.start()
    service.say(f"[api] use {key}")
    service.wait("Delivered")
    assert agent.log("message") == [f"📱 use {key}"]
    assert leaks([key], stored_text(product)) == []


def test_a_late_text_a_photo_and_an_edit_are_refused_aloud(desk, service, agent):
    desk.start()
    service.say("[api] from this morning", age=7200)
    service.send_photo("[api] fix this")
    said = service.say("[api] drop the tabel")
    service.edit(said, "[api] drop the table")
    for words in ("over an hour ago", "Only text can be sent", "An edit does not reach", "Delivered"):
        service.wait(words)
    assert agent.log("message") == ["📱 drop the tabel"]


@only_telegram
def test_yesterdays_reply_does_not_answer_a_question_that_is_still_open(desk, service, tmux):
    printer = Printer(tmux)
    desk.start()
    printer.print(QUESTION)
    service.say("Postgres", reply_to=service.wait("Which store?"), age=80_000)
    service.wait("over an hour ago")
    assert printer.keys == ""


@only_telegram
def test_after_tmux_restarts_nothing_reaches_the_shell_that_has_an_agents_id_and_label(
    desk, service, agent, tmux
):
    desk.start(triggers=REPORT)
    agent.order("say All done")
    message = service.wait("api is done")
    tmux.kill()
    assert tmux.new_session("api") == agent.pane
    watch = desk.resume()
    watch.wait_for_pane(agent.pane, agent=None)
    service.say("touch one", reply_to=message)
    service.say("[api:0.0] touch two")
    service.say("touch three")
    service.wait("Not sent", 3)
    assert watch.of("delivery") == []


@only_telegram
def test_a_store_that_cannot_be_opened_does_not_stall_the_channel(desk, service, product, agent):
    product.paths.store.mkdir(parents=True)
    watch = desk.start()
    service.say("[api] go on")
    service.wait("Not sent: the store cannot be written")
    agent.order("asking")
    message = service.wait("make step-1")
    service.press(message, message.data("No"))
    service.wait("✓ Answered")
    assert not watch.of("channel", state="down")


@only_telegram
def test_a_group_and_a_reply_to_an_unknown_message_type_nothing(desk, service, agent):
    desk.start()
    service.say("[api] said in a group", chat="-5")
    service.say("[api] go on", reply_to=Message("4000", service.user))
    service.wait("pane is not known here")
    assert agent.log("paste") == []


@only_telegram
def test_update_ids_may_start_again_lower(desk, service):
    desk.start()
    service.say("/help")
    service.wait_until_taken()
    desk.stop()
    service.next_update = 7
    desk.resume()
    service.say("/panes")
    service.wait("No agent is running")


@pytest.mark.parametrize(
    ("sent", "typed"),
    [
        ("fix <http://setup.py|setup.py> &amp;&amp; go", "fix setup.py && go"),
        ("see <https://example.org/?a=1&amp;b=2>", "see https://example.org/?a=1&b=2"),
        ("<https://example.org|the docs> <!here> <#C1|dev>", "the docs (https://example.org) @here #dev"),
        ("&lt;b&gt; &amp;lt; &copy;", "<b> &lt; &copy;"),
    ],
)
def test_slacks_markup_becomes_what_was_typed(sent, typed):
    assert typed_text(sent) == typed


@only_telegram
def test_a_text_for_a_password_prompt_is_not_stored(desk, service, product, tmux):
    pane = tmux.new_session("vault")
    tmux.type_line(pane, "read -s -p Password: x; echo")
    tmux.wait_for_screen(pane, r"Password:\n")
    watch = desk.start()
    service.say("[vault:0.0] hunter2")
    assert watch.wait("delivery", status="held")["text"] == "[REDACTED]"
    tmux.type_line(pane, "by-hand")
    service.wait("Failed for")
    assert b"hunter2" not in everything_kept(product)
