"""Output of the chosen panes."""

from types import SimpleNamespace

import pytest

from agentwire_tui.base import rate_limit
from agentwire_tui.features.chat.outbound.output_batch import OutputBatch
from tests.chat.chatting import only_telegram
from tests.support.printer import Printer

FAST = {"panes": ["jo*"], "batch_interval_s": 0.5, "max_messages_per_minute": 60}


@pytest.fixture
def printer(tmux):
    return Printer(tmux)


def test_cli_output_replaces_the_last_message_until_prose_comes(desk, service, printer, tmux):
    unchosen = Printer(tmux, "other")
    printer.show("$ printed before the engine came\n", "came")
    desk.start(streaming=FAST, bot={"allowed_users": [service.user, service.other_user]})
    unchosen.print("$ in another pane\n")
    printer.print("\x1b[32m$ make all <targets>\x1b[0m\r\n")
    first = service.wait("make all")
    assert (first.bold, first.code) == (["job:0.0"], ["$ make all <targets>"])
    printer.print("PASS every test\n")
    assert service.wait("PASS") is first
    assert first.code == service.wait("PASS", to=service.other_user).code == ["PASS every test"]
    printer.print("I have **fixed** __init__.py\n")
    assert service.wait("I have fixed __init__.py").bold == ["job:0.0", "fixed"]
    printer.print("$ make install\n")
    third = service.wait("make install")
    third.deleted = True
    printer.print("$ make clean now\n")
    assert service.wait("make clean") is not third
    assert len(service.having("")) == 4


@only_telegram
def test_a_secret_across_two_batches_is_redacted(desk, service, printer):
    desk.start(streaming=FAST | {"edit_last_message": False})
    printer.print("$ login with ghp_0123456789")
    service.wait("login with")
    printer.print("abcdefghijklmnopqrstuvwxyz and go\n")
    assert service.wait("and go").code == ["$ login with [REDACTED] and go"]
    assert not service.having("0123") + service.having("abcd")


@only_telegram
def test_batches_are_cut_skipped_and_limited(desk, service, printer):
    watch = desk.start(streaming=FAST | {"max_output_chars": 20, "max_messages_per_minute": 1})
    printer.print("$ the first of\n" + "many lines\n" * 5000)
    message = service.wait("the first")
    assert message.code == ["$ the first of\nmany \n...(truncated)"]
    assert message.fields["disable_notification"] == "true"
    printer.print("$ one batch too many\n")
    watch.wait_for_warning("max_messages_per_minute")
    assert (service.messages, message.edits) == ([message], 0)


@only_telegram
def test_the_last_batch_is_sent_on_shutdown(desk, service, printer):
    watch = desk.start(streaming=FAST | {"batch_interval_s": 30})
    printer.print("$ the last words\n")
    watch.fence(printer)
    desk.stop()
    assert service.having("the last words")


@only_telegram
def test_a_painted_agent_streams_its_words_without_its_input_box(desk, service, agent):
    desk.start(streaming=FAST | {"panes": "api"})
    agent.order("say I have renamed the module")
    assert service.wait("renamed").text.split("\n", 1) == ["api:0.0", "I have renamed the module"]


def test_a_trigger_sends_to_a_channel(desk, service, printer):
    action = {"action": "channel", "template": "{session} failed: {0}"}
    desk.start(triggers={"failed": {"pattern": "error: (.*)", **action}})
    printer.print("error: <@U111> & more\n")
    assert service.wait("job failed: <@U111> & more").bold == ["job:0.0"]


@only_telegram
def test_the_backlog_is_bounded_and_a_prompt_goes_first(desk, service, printer, agent):
    action = {"action": "channel", "template": "hit {0}"}
    watch = desk.start(triggers={"each": {"pattern": r"line (\d+)\.", **action}})
    service.stop()
    desk.wait_for_state("down")
    printer.print("".join(f"line {number}.\n" for number in range(150)))
    watch.wait_for_warning("the oldest are dropped")
    agent.order("asking")
    watch.wait("prompt")
    assert desk.wait_for_state("down")["waiting"] == 100
    service.start()
    service.wait("hit 51")
    assert "step-1" in service.messages[0].text


def test_a_line_that_still_grows_waits_one_batch_and_a_repainted_one_is_not_sent_again():
    batch = OutputBatch()
    batch.add(7, "● Done\nThe parser", 100)
    batch.revise(8, "The parser is", 100)
    assert batch.take(100, most_holds=1) == "● Done"
    batch.revise(7, "○ Done", 100)
    batch.revise(8, "The parser is next", 100)
    assert batch.take(100, most_holds=1) == "The parser is next"
    batch.revise(8, "The parser is next week", 100)
    assert batch.take(100) == "The parser is next week"


def test_the_rate_limit_slides(monkeypatch):
    times, limit = iter((0, 30, 59, 60, 89, 90)), rate_limit.RateLimit(2, 60)
    monkeypatch.setattr(rate_limit, "time", SimpleNamespace(monotonic=times.__next__))
    assert [limit.allows() for _ in range(6)] == [True, True, False, True, False, True]
