"""Stream rules in a running engine, on a scripted agent."""

import pytest

from tests.rules.rules import BODY, NO_SLEEP, outcomes, switch_on, wait_for_rule, write_rule
from tests.support.waiting import wait_for

VIOLATION = "I will call time.sleep(5) now."
AGAIN = {"repeatMode": "after-gap", "repeatGap": 1}


@pytest.fixture
def steer(product, agent):
    def steer(front=NO_SLEEP, **settings):
        write_rule(agent.folder, front=front)
        product.configure({"ttsr": {"enabled": True, **settings}})
        watch = product.watch()
        wait_for_rule(product, agent.pane)
        agent.work(watch)
        return watch

    return steer


def break_rule(agent, watch, text=VIOLATION):
    """Returns the intervention, once its message has been delivered."""
    count = len(watch.of("intervention"))
    agent.work(watch)
    agent.say(text)
    event = watch.wait("intervention", count + 1)
    if event["delivery"]:
        watch.wait("delivery", id=event["delivery"], status="delivered")
    agent.rest(watch)
    return event


def test_the_correction_goes_first_and_is_listed_for_good(product, agent, steer):
    watch = steer()
    product.run("send", agent.pane, "urgent", "--priority", "-1000")
    event = break_rule(agent, watch)
    correction, urgent = agent.wait_for_messages(2)
    head = f'<system-interrupt reason="rule_violation" rule="no-sleep" path="{event["path"]}">'
    lines = correction.split("\n")
    assert [lines[0], *lines[4:]] == [head, "", BODY, "</system-interrupt>"]
    assert (urgent, agent.escapes, event["outcome"], event["line"]) == ("urgent", 1, "interrupted", VIOLATION)
    assert watch.of("keystroke", source="rule:no-sleep")[0]["keys"] == "Escape"

    assert "once" in break_rule(agent, watch)["reason"]
    assert agent.escapes == 1
    product.run("stop")
    later = product.watch()
    assert product.request("interventions")["interventions"] == watch.of("intervention")
    product.run("forget")
    assert product.request("interventions")["interventions"] == later.of("intervention") == []


def test_the_gap_and_the_retry_limit_hold(agent, steer):
    watch = steer(repeatMode="after-gap", repeatGap=2, maxRetriesPerRule=2)
    events = [break_rule(agent, watch, f"{VIOLATION} Take {count}.") for count in range(5)]
    assert outcomes(watch) == ["interrupted", "skipped", "interrupted", "skipped", "skipped"]
    assert "repeatGap" in events[1]["reason"]
    assert "retry limit" in events[4]["reason"]
    assert agent.escapes == len(agent.log("message")) == 2


def test_a_new_session_starts_the_count_again(product, tmux, agent, steer):
    watch = steer()
    break_rule(agent, watch)
    product.run("send", agent.pane, "/clear", "--force", "--wait")
    assert break_rule(agent, watch, f"Afresh. {VIOLATION}")["outcome"] == "interrupted"


def test_a_command_that_enter_completes_starts_a_new_session_too(tmux, agent, steer):
    watch = steer()
    break_rule(agent, watch)
    tmux.keys(agent.pane, "/cle")
    agent.fence(watch)
    tmux.keys(agent.pane, "Enter")
    agent.wait_for_messages(2)
    wait_for(lambda: "FENCE" not in tmux.screen(agent.pane))
    agent.write(" FENCE-800.")
    watch.wait("hit", text="FENCE-800.")
    assert break_rule(agent, watch, f"Afresh. {VIOLATION}")["outcome"] == "interrupted"


def test_the_count_outlives_the_engine(product, agent, steer):
    break_rule(agent, steer())
    product.run("stop")
    watch = steer()
    assert "once" in break_rule(agent, watch, f"Later. {VIOLATION}")["reason"]
    assert agent.escapes == 1


def test_a_gap_can_pass_within_one_turn(agent, steer):
    watch = steer(repeatMode="after-gap", repeatGap=3)
    break_rule(agent, watch)
    agent.work(watch)
    agent.say(f"Too soon. {VIOLATION}")
    watch.wait("intervention", outcome="skipped")
    agent.fence(watch)
    agent.fence(watch)
    assert break_rule(agent, watch, f"Late enough. {VIOLATION}")["outcome"] == "interrupted"


def test_a_rule_fires_in_the_turn_in_which_typing_resumes(product, agent, steer):
    watch = steer()
    product.request("typing", mode="paused")
    agent.say(VIOLATION)
    watch.wait("intervention", outcome="withheld")
    product.request("typing", mode="on")
    assert break_rule(agent, watch, f"Again. {VIOLATION}")["outcome"] == "interrupted"


def test_a_waiting_reminder_lets_no_call_through(agent, steer):
    watch = steer("condition: make step\nscope: text, tool:bash", interruptMode="tool-only")
    agent.say("I will run make step now.")
    reminder = watch.wait("intervention", outcome="reminded")["delivery"]
    agent.order("asking")
    watch.wait(
        "delivery", id=watch.wait("intervention", outcome="interrupted")["delivery"], status="delivered"
    )
    watch.wait("delivery", id=reminder, status="cancelled")
    assert (len(agent.log("message")), agent.log("answer")) == (1, [])


@pytest.mark.parametrize("cause", ["exit", "/clear", "switched off"])
def test_a_waiting_correction_does_not_outlive_its_occasion(product, tmux, agent, steer, cause):
    watch = steer(interruptMode="never")
    agent.say(VIOLATION)
    delivery = watch.wait("intervention")["delivery"]
    if cause == "exit":
        agent.order("exit")
    elif cause == "/clear":
        tmux.keys(agent.pane, "/clear")
        agent.fence(watch)
        tmux.keys(agent.pane, "Enter")
    else:
        product.configure({"ttsr": False})
    watch.wait("delivery", id=delivery, status="cancelled")
    assert not agent.log("paste")


def test_only_new_words_of_the_agent_match(product, tmux, agent, steer):
    agent.say(f"Before the engine: {VIOLATION}")
    watch = steer(**AGAIN)
    product.run("send", agent.pane, f"Mine:\n\n{VIOLATION}", "--now", "--wait")
    agent.write(f"\n\n● Bash(cat app.py)\n  ⎿  {VIOLATION}\n     {VIOLATION}")
    agent.fence(watch)
    assert outcomes(watch) == []

    break_rule(agent, watch, f"A long line that is wrapped differently in a narrow pane. {VIOLATION}")
    agent.work(watch)
    for size in ((40, 12), (100, 60)):
        tmux.resize(agent.pane, *size)
        agent.order("repaint")
        agent.fence(watch)
    assert (outcomes(watch), agent.escapes) == (["interrupted"], 1)


def test_a_match_spans_rows_and_captures_but_takes_no_half_word(agent, steer):
    watch = steer(r"condition: ['\bany\b', 'first.*wrapped here\s+second']")
    agent.say("FENCE-900. Not any")
    watch.wait("hit", text="FENCE-900.")
    agent.write(f"thing. The first {'word ' * 30}wrapped here FENCE-901.")
    watch.wait("hit", text="FENCE-901.")
    agent.say(f"The first {'word ' * 30}wrapped here")
    agent.write("\n\n  second paragraph")
    assert watch.wait("intervention")["text"] == f"first {'word ' * 30}wrapped here\n\nsecond"


def test_several_rules_share_one_prompt(agent, steer):
    write_rule(agent.folder, "no-five", "condition: '5'", "No fives.")
    watch = steer()
    break_rule(agent, watch)
    (correction,) = agent.log("message")
    assert correction.count("</system-interrupt>\n\n<system-interrupt ") == agent.escapes == 1
    assert {event["rule"] for event in watch.of("intervention")} == {"no-five", "no-sleep"}


def test_an_agent_that_has_finished_gets_the_correction_but_no_key(agent, steer):
    watch = steer()
    agent.order(f"idle\nsay {VIOLATION}")
    assert "turn had ended" in watch.wait("intervention", outcome="corrected")["reason"]
    assert BODY in agent.wait_for_messages(1)[0]
    assert agent.escapes == 0


@pytest.mark.parametrize("obstacle", ["copy mode", "draft", "dialog"])
def test_the_key_is_kept_from_where_it_means_something_else(tmux, agent, steer, obstacle):
    watch = steer()
    if obstacle == "copy mode":
        tmux("copy-mode", "-t", agent.pane)
    elif obstacle == "draft":
        tmux.keys(agent.pane, "mine")
        tmux.wait_for_screen(agent.pane, "mine")
    agent.order("asking\n" * (obstacle == "dialog") + f"say {VIOLATION}")
    event = watch.wait("intervention", outcome="corrected")
    assert obstacle in event["reason"]
    watch.wait("delivery", id=event["delivery"], status="held")
    assert not agent.log("paste")
    tmux.keys(agent.pane, {"copy mode": "q", "draft": "C-u", "dialog": "2"}[obstacle])
    assert BODY in agent.wait_for_messages(1)[0]
    assert agent.escapes == 0


def test_a_call_that_breaks_a_rule_is_refused(agent, steer):
    watch = steer("condition: make step\nscope: tool:bash")
    agent.order("asking")
    assert watch.wait("intervention", outcome="interrupted")["tool"] == "bash"
    agent.wait_for_messages(1)
    assert (agent.escapes, agent.log("answer")) == (1, [])


def test_an_agent_that_does_not_stop_is_reported_and_gets_no_second_key(agent, steer):
    watch = steer()
    agent.order("stubborn")
    assert "did not stop" in break_rule(agent, watch)["reason"]
    watch.wait_for_warning("could not be stopped")
    assert agent.escapes == len(agent.log("message")) == 1


def test_a_request_that_the_interrupt_takes_back_goes_with_the_correction(product, agent, steer):
    watch = steer()
    product.run("send", agent.pane, "fix the tests", "--now", "--wait")
    agent.order("unanswered")
    break_rule(agent, watch)
    assert agent.log("message")[1].endswith("</system-interrupt>\n\nThe request to answer:\nfix the tests")


def test_a_match_that_does_not_interrupt_is_a_reminder_after_the_turn(agent, steer):
    watch = steer(interruptMode="tool-only")
    agent.say(VIOLATION)
    watch.wait("intervention", outcome="reminded")
    agent.say(f"Once more. {VIOLATION}")
    agent.fence(watch)
    assert not agent.log("paste")
    agent.rest(watch)
    assert agent.wait_for_messages(1)[0].startswith('<system-reminder reason="rule_violation"')
    assert (agent.escapes, outcomes(watch)) == (0, ["reminded"])


@pytest.mark.parametrize("mode", ["paused", "dry-run"])
def test_nothing_is_typed_or_used_up_while_typing_is_off(product, agent, steer, mode):
    watch = steer()
    product.request("typing", mode=mode)
    assert break_rule(agent, watch)["outcome"] == "withheld"
    assert [(key["is_key"], key["outcome"]) for key in watch.of("keystroke")] == [(True, mode), (False, mode)]
    assert not agent.log("key")
    product.request("typing", mode="on")
    assert break_rule(agent, watch, f"Again. {VIOLATION}")["outcome"] == "interrupted"


def test_a_trusted_project_can_switch_rules_on_later(product, agent):
    write_rule(agent.folder)
    product.run("trust", str(agent.folder))
    watch = product.watch()
    agent.work(watch)
    agent.say(VIOLATION)
    agent.fence(watch)
    agent.rest(watch)
    assert {rule["state"] for rule in product.request("stream_rules")["rules"]} == {"off"}
    switch_on(agent.folder)
    agent.work(watch)
    wait_for_rule(product, agent.pane)
    assert (
        break_rule(agent, watch, "Calling multi_tool_use.parallel now.")["rule"] == "multi-tool-use-parallel"
    )
    assert 'path="">' in agent.log("message")[0]
    assert outcomes(watch) == ["interrupted"]


def test_the_engine_stays_and_later_rules_reach_running_agents(product, sandbox, agent):
    product.configure({"ttsr": True})
    product.run("panes")
    pid = product.engine_pid()
    broken = write_rule(sandbox / "home", front="condition: '('")
    watch = product.watch()
    watch.wait_for_warning(f"{broken}:2: '(' is not a valid regex")
    write_rule(sandbox / "home")
    wait_for_rule(product, agent.pane)
    agent.work(watch)
    watch.process.kill()
    agent.say(VIOLATION)
    agent.wait_for_messages(1)
    assert product.engine_pid() == pid
    product.configure({"ttsr": False})
    wait_for(lambda: not product.paths.socket.exists(), 60)


def test_a_slow_condition_times_out_and_spares_the_others(agent, steer):
    write_rule(agent.folder, "slow", "condition: '(z|z)+\\1\\d'")
    watch = steer()
    break_rule(agent, watch, f"{'z' * 70}! {VIOLATION}")
    watch.wait_for_warning("Stream rule slow timed out")
    assert outcomes(watch) == ["interrupted"]
