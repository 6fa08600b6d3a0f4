"""The `send_keys` action and its loop breaker."""

import pytest

from agentwire_tui.delivery.loop_breaker import LoopBreaker
from tests.support.waiting import wait_for


def sends(pattern, keys, **more):
    return {"pattern": pattern, "action": "send_keys", "keys": keys, **more}


def cat(tmux, session):
    pane = tmux.new_session(session, "echo ready; exec cat")
    tmux.wait_for_screen(pane, "ready")
    return pane


def test_a_trigger_that_types_its_own_pattern_is_stopped(product, tmux, queue):
    product.configure(parrot=sends("again", "again\n"))
    pane = cat(tmux, "cat")
    watch = product.watch()
    queue.send(pane, "again", force=True)
    assert watch.wait_for_warning("loop breaker", 90)["trigger"] == "parrot"
    queue.drain()
    typed = len(watch.of("delivery", source="trigger:parrot", status="injecting"))
    queue.wait(queue.send(pane, "again FENCE-1.", force=True), "delivered")
    watch.wait("hit", trigger="fence")
    queue.wait(queue.send(pane, "last", force=True), "delivered")
    assert len(watch.of("delivery", source="trigger:parrot", status="injecting")) == typed <= 6
    product.request("mute", trigger="parrot", muted=False)
    queue.send(pane, "again", force=True)
    watch.wait("delivery", count=typed + 1, source="trigger:parrot", status="injecting")


def test_two_triggers_that_ping_pong_are_both_named(product, tmux, queue):
    product.configure(serve=sends("ping", "pong", target="b"), reply=sends("pong", "ping", target="a"))
    cat(tmux, "a"), cat(tmux, "b")
    watch = product.watch()
    queue.send("a", "ping", force=True)
    for name, other in (("serve", "reply"), ("reply", "serve")):
        assert other in watch.wait("warning", trigger=name, timeout=120)["message"]
    queue.drain()


def test_a_trigger_answers_each_dialog_that_it_matched_with_no_spare_enter(product, agent, queue):
    product.configure(approve=sends(r"make step-[12]|(?<=make )step-1", "1\n"))
    watch = product.watch()
    agent.order("ask-again")
    agent.order("asking")
    wait_for(lambda: agent.log("answer") == ["1", "1"], 40, queue.describe)
    queue.drain()
    agent.order("asking")
    watch.wait("prompt", detail="make step-3")
    assert agent.log("key") == ["1", "1"]


@pytest.mark.parametrize(("pattern", "answers"), [(r"make step-1$", ["1"]), (r"make step$", [])])
def test_a_printed_command_answers_only_a_dialog_that_the_pattern_fits(
    product, agent, queue, pattern, answers
):
    product.configure(approve=sends(pattern, "1"))
    watch = product.watch()
    agent.order(f"say Bash: {pattern[:-1]}\nasking")
    if answers:
        queue.wait(watch.wait("delivery")["id"], "delivered")
    else:
        watch.wait_for_warning("bare answer")
    assert agent.log("answer") == answers


def test_the_answer_is_dropped_if_another_dialog_has_come(product, tmux, agent, queue):
    product.configure(approve=sends("make step-1", "1"))
    watch = product.watch()
    tmux("copy-mode", "-t", agent.pane)
    agent.order("asking")
    id = watch.wait("delivery", status="held")["id"]
    agent.order("asking")
    queue.wait(id, "failed", "nothing was sent")
    assert agent.log("key") == []


def test_a_match_in_the_output_answers_no_dialog_and_captures_stay_text(product, agent, queue):
    product.configure(relay=sends(r"(?s)say (C-c.*Enter)", "{0}", mode="persistent"))
    watch = product.watch()
    agent.order("working")
    agent.order("say say C-c")
    agent.order("say Enter")
    id = watch.wait("delivery")["id"]
    agent.order("asking")
    queue.wait(id, "held", "asking for permission")
    agent.order("idle")
    queue.wait(id, "delivered")
    assert [text.split() for text in agent.log("message")] == [["C-c", "●", "Enter"]]
    assert "\n" not in agent.log("message")[0]
    assert agent.log("key") == ["\r"]


def test_a_trigger_answers_the_line_that_asks(product, tmux, queue):
    product.configure(agree=sends(r"\[y/N\]", "y\n"), go_on=sends("Press Enter", ""))
    pane = tmux.new_session("sh")
    tmux.wait_for_screen(pane, r"\$")
    product.watch()
    questions = "read -rp 'One? [y/N] ' a; read -rp 'Two? [y/N] ' b; read -rp 'Press Enter ' c"
    queue.send("sh", questions + '; echo "got <$a$b$c>"')
    tmux.wait_for_screen(pane, "got <yy>", 60)
    queue.drain()
    assert [delivery["status"] for delivery in queue.all()] == ["delivered"] * 4


def play(seconds, outside_every=None, replies=0, line="failed", asks=False):
    """One trigger on a pretend clock: `replies` hits follow each message. Returns when it was stopped."""
    now, key, waiting, hits = 0.0, ("trigger", "pane"), 0, [0.0]
    breaker = LoopBreaker(lambda: now)
    for tick in range(seconds * 10):
        now = tick / 10
        if outside_every and tick % int(outside_every * 10) == 0:
            hits.append(now)
        while hits and min(hits) <= now:
            hits.remove(min(hits))
            if breaker.note_hit(key, line.format(tick), "failed", asks):
                return now
            waiting = min(waiting + 1, 200)
        if waiting and tick % 5 == 0 and not breaker.is_paused(key):
            waiting -= 1
            breaker.note_typed(key, "try once more")
            hits += [now + 0.2] * replies
    return None


@pytest.mark.parametrize("line", ["failed", "failed at {}"])
@pytest.mark.parametrize("every", [0.1, 0.5, 1, 7, 60])
def test_a_trigger_that_is_merely_busy_is_never_stopped(every, line):
    assert play(8000 if every > 1 else 600, outside_every=every, line=line) is None


@pytest.mark.parametrize("line", ["failed", "failed at {}"])
@pytest.mark.parametrize("replies", [1, 3])
def test_a_program_that_answers_with_the_pattern_is_a_loop(replies, line):
    assert play(90, replies=replies, line=line) is not None


def test_only_the_same_question_over_and_over_is_a_loop():
    assert play(300, replies=1, line="file {} failed; skip it? [y/N]", asks=True) is None
    assert play(300, replies=1, line="failed; try again? [y/N]", asks=True) is not None
