"""Plans in a running engine, on a scripted agent."""

import re

import pytest

from agentwire_tui.base.errors import Refused

STEPS = ["Read the test", "Fix the parser", "Run the suite"]
LIST = "\n".join(f"{number}. {step}" for number, step in enumerate(STEPS, 1))


def propose(agent, watch, text=f"Plan\n\n{LIST}"):
    count = len(watch.of("plan"))
    agent.work(watch)
    agent.say(text)
    agent.rest(watch)
    return watch.wait("plan", count + 1)


def decide(product, plan, decision, **more):
    return product.request("decide_plan", plan=plan["id"], decision=decision, **more)


def test_each_decision_does_its_own_and_only_once(product, agent):
    watch = product.watch()
    for decision in ("dismiss", "execute", "modify", "cancel"):
        plan = propose(agent, watch)
        assert (plan["title"], plan["steps"], plan["pane"]) == ("Plan", STEPS, agent.pane)
        if delivery := decide(product, plan, decision, text="Skip step 2")["delivery"]:
            watch.wait("delivery", id=delivery, status="delivered")
        assert watch.wait("plan_closed", id=plan["id"])["decision"] == decision
        with pytest.raises(Refused, match="no longer on offer; nothing was sent"):
            decide(product, plan, "execute")
    go, change, cancel = agent.log("message")
    assert (go, change[-11:], cancel[:16]) == ("Go ahead with the plan.", "Skip step 2", "Do not carry out")
    assert (len(watch.of("plan")), watch.of("prompt")) == (4, [])


def test_a_screenful_that_comes_at_once_is_part_of_the_plan(product, agent, tmux):
    def write_steps(numbers):
        agent.write("".join(f"\n  {number}. Update module {number}" for number in numbers))
        tmux.wait_for_screen(agent.pane, f"Update module {numbers[-1]}")
        product.run("panes")
        return re.findall(r"Update module \d+", tmux.screen(agent.pane))

    watch = product.watch()
    agent.work(watch)
    agent.say("Plan\n")
    drawn = [step for steps in (range(1, 4), range(4, 60), range(60, 70)) for step in write_steps(steps)]
    agent.rest(watch)
    assert watch.wait("plan")["steps"] == list(dict.fromkeys(drawn))


def test_a_bad_decision_leaves_the_offer_open(product, agent):
    watch = product.watch()
    plan = propose(agent, watch)
    for decision, text, cause in [
        ("modify", " ", "what to"),
        ("go", "", "one of"),
        ("modify", "x" * 70000, "KiB"),
    ]:
        with pytest.raises(Refused, match=cause):
            decide(product, plan, decision, text=text)
    assert product.watch().of("plan") == [plan]


def test_the_offer_closes_when_the_agent_moves_on_or_leaves(product, agent):
    watch = product.watch()
    for order in ("working", "say Never mind.", "exit"):
        plan = propose(agent, watch, f"Plan: before {order}\n{LIST}")
        agent.order(order)
        assert watch.wait("plan_closed", id=plan["id"])["decision"] is None
        with pytest.raises(Refused):
            decide(product, plan, "execute")
    assert not agent.log("paste")


def test_a_go_ahead_that_was_held_does_not_outlive_its_plan(product, tmux, agent):
    watch = product.watch()
    plan = propose(agent, watch)
    tmux.keys(agent.pane, "no")
    tmux.wait_for_screen(agent.pane, "❯\xa0no")
    delivery = decide(product, plan, "execute")["delivery"]
    watch.wait("delivery", id=delivery, status="held")
    agent.work(watch)
    watch.wait("delivery", id=delivery, status="cancelled")
    assert not agent.log("paste")


@pytest.mark.parametrize("typed", ["/clear", "/cle", "no"])
def test_a_go_ahead_is_not_typed_after_the_user_s_own_words(product, tmux, agent, typed):
    watch = product.watch()
    plan = propose(agent, watch)
    tmux.keys(agent.pane, typed)
    tmux.wait_for_screen(agent.pane, f"❯\xa0{typed}")
    delivery = decide(product, plan, "execute")["delivery"]
    watch.wait("delivery", id=delivery, status="held")
    tmux.keys(agent.pane, "Enter")
    watch.wait("delivery", id=delivery, status="cancelled")
    assert not agent.log("paste")


def test_summaries_and_plans_that_were_carried_out_are_not_offered(product, agent):
    watch = product.watch()
    for ending in (f"● Here is what I did:\n  {LIST}", "● Bash(make)\n  ⎿  ok", "● All tests pass."):
        agent.work(watch)
        agent.say(f"Plan\n{LIST}")
        agent.write("\n\n" + ending.replace("\n2", "\n  2").replace("\n3", "\n  3"))
        agent.rest(watch)
    assert propose(agent, watch, f"Here is my plan:\n{LIST}")["title"] == "Here is my plan"
    assert len(watch.of("plan")) == 1


def test_an_offer_survives_a_resize_and_the_engine_but_a_dismissal_is_final(product, tmux, agent):
    agent.say(f"Plan\n{LIST}")
    watch = product.watch()
    plan = watch.wait("plan")
    tmux.resize(agent.pane, 50, 30)
    agent.order("repaint")
    product.run("panes")
    decide(product, plan, "dismiss")
    product.run("stop")
    assert (len(watch.of("plan")), product.watch().of("plan")) == (1, [])


def test_plans_can_be_switched_off(product, agent):
    watch = product.watch()
    plan = propose(agent, watch)
    product.configure({"plans": "off"})
    watch.wait("plan_closed", id=plan["id"])
    assert product.watch().of("plan") == []
