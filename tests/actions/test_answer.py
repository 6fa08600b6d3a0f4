"""The `answer` action and bare answers, in a running engine."""

from tests.chat.chatting import CLEAR, approval
from tests.delivery.conftest import ScriptedAgent
from tests.delivery.queueing import Queue
from tests.lab.asking import ALL, LabClient
from tests.support.printer import Printer
from tests.support.waiting import wait_for

ALLOW = {"event": "blocked", "if_command": "make step-[1235]", "action": "answer", "choice": "allow"}


def test_answer_obeys_if_command_dry_run_and_pause_and_the_lab_finds_its_prompts(product, tmux, sandbox):
    agent = ScriptedAgent(tmux, sandbox / "api")
    product.configure(approve=ALLOW, refuse=ALLOW | {"if_command": "make step-6", "choice": "deny"})
    watch = product.watch()
    for number, mode in enumerate(("dry-run", "paused"), 1):
        product.request("typing", mode=mode)
        agent.order("asking")
        watch.wait("keystroke", outcome=mode, keys="allow", cause=f"make step-{number}")
    product.request("typing", mode="on")
    agent.order("asking")
    watch.wait("keystroke", outcome="typed", keys="1", cause="make step-3")
    Queue(product).drain()

    agent.order("asking")
    watch.wait("prompt", command="make step-4")
    for if_command, ok in (("make step", False), (r"make step-\d", True)):
        fields = ALLOW | {"if_command": if_command}
        (outcome,) = product.request("try_trigger", fields=fields, target="api")["outcomes"]
        assert outcome["ok"] == ok
    assert "  │ make step-4\n" in product.run("prompts").stdout
    assert agent.log("key") == ["1"]
    agent.order("ask-again")
    agent.order("asking")
    wait_for(lambda: agent.log("key") == ["1", "1", "2"], describe=watch.describe)

    agent.order("say make step-1")
    lab = LabClient(product)
    fields = ALLOW | {"if_command": "make step-[14]|step-2"}
    found = lab.all_matches(ALL, "", **fields)
    lab.close()
    assert [match["text"] for match in found] == ["make step-1", "make step-4"]
    assert "allow, this once" in found[0]["actions"][0][1]


def test_a_bare_answer_reaches_only_the_question_that_was_matched(product, tmux, sandbox):
    agent, shell = ScriptedAgent(tmux, sandbox / "api"), tmux.new_session("sh")
    tmux.wait_for_screen(shell, r"\$")
    recipe = {"pattern": r"^\s*npm test$", "action": "send_keys", "keys": "Yes"}
    product.configure(approve_tests=recipe, go_on=recipe | {"pattern": r"Shall I go on\?", "keys": "y"})
    watch = product.watch()
    agent.order("say npm test\nsay Shall I also delete the old migrations?")
    watch.wait_for_warning("Yes is a bare answer, and it matched no prompt or closing question in api")
    tmux.type_line(shell, "echo npm test")
    watch.wait_for_warning("Yes is a bare answer, and it matched no prompt or closing question in sh")
    assert watch.of("delivery") == []
    agent.order("say Shall I go on?")
    watch.wait("delivery", status="delivered")
    assert agent.log("message") == ["y"]


def test_a_trigger_says_why_it_leaves_a_wrapped_command_to_the_user(product, tmux):
    printer = Printer(tmux)
    product.configure(approve=ALLOW | {"if_command": r"pytest( tests/\w+)+"})
    watch = product.watch()
    printer.print(approval("pytest" + " tests/unit" * 10 + "\n   tests/live"))
    warning = watch.wait_for_warning("trigger approve left the prompt in job:0.0 to you")
    assert "wider pane" in warning["message"]
    assert (watch.of("hit"), printer.keys) == ([], "")


def test_the_loop_breaker_stops_answers_to_the_same_prompt_over_and_over(product, tmux):
    printer = Printer(tmux)
    product.configure(approve=ALLOW)
    watch = product.watch()

    def is_stopped():
        return any("loop breaker stopped trigger approve" in each["message"] for each in watch.of("warning"))

    for answers in range(26):
        printer.print(approval("make step-1"))
        wait_for(lambda given=answers: len(printer.keys) > given or is_stopped(), 60, watch.describe)
        if is_stopped():
            break
        printer.print(CLEAR)
        watch.wait("delivery", answers + 1, status="delivered")
    assert is_stopped()
    assert printer.keys == "1" * 25
