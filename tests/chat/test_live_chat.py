"""The real Claude Code and the real SDKs."""

import pytest

from tests.chat.chatting import only_slack, only_telegram

pytestmark = pytest.mark.agents
STREAM = {"panes": "*", "batch_interval_s": 0.5, "max_messages_per_minute": 60}


def test_a_press_answers_and_a_reply_reaches_its_agent_once_across_a_restart(
    desk, service, product, start_agent
):
    api, web = start_agent("claude", session="api"), start_agent("claude", session="web")
    desk.start()
    api.submit("scenario ask-single")
    question = service.wait("Which database should the service use?")
    service.press(question, question.data("SQLite"))
    api.wait_for_log("tool_result", '"Which database should the service use\\?"="SQLite"')
    service.wait(f"✓ Answered on {service.name}: SQLite")

    web.submit("scenario shell")
    approval = service.wait("touch marker.txt")
    service.press(approval, approval.data("1. Yes"))
    web.wait_for_log("tool_result", "42")

    desk.stop()
    while_stopped = service.say("add an index too", reply_to=question)
    desk.resume().wait("delivery", status="delivered", timeout=60)
    product.kill_engine()
    desk.resume()
    service.deliver_again(while_stopped)
    service.say("that is all", reply_to=question)
    api.wait_for_log("user", "that is all")
    assert api.log("user") == ["scenario ask-single", "📱 add an index too", "📱 that is all"]
    assert web.log("user") == ["scenario shell"]


@only_telegram
def test_tabs_with_free_text_and_a_multi_select(desk, service, start_agent):
    agent = start_agent("claude")
    desk.start()
    agent.submit("scenario ask-tabs")
    service.say("DuckDB", reply_to=service.wait("Database (1 of 3)"))
    checks = service.wait("Which checks should run in CI?")
    for label in ("Lint", "Types", "Coverage", "Types"):
        service.press(checks, checks.data(label))
    service.until(
        lambda: [label for label in checks.buttons if "✅" in label] == ["✅ 1. Lint", "✅ 4. Coverage"]
    )
    service.press(checks, checks.data("Type something"))
    service.say("Spelling")
    deploy = service.wait("Where should it be deployed?")
    service.press(deploy, deploy.data("Bare metal"))
    review = service.wait("claude:0.0 asks · Demo\n")
    service.press(review, review.data("Submit answers"))
    agent.wait_for_log("tool_result", '"DuckDB".*"Lint, Coverage, Spelling".*"Bare metal"')


@only_slack
def test_a_reply_streams_and_its_plan_is_cancelled(desk, service, start_agent):
    text = "I have looked at the parser.\n\nHere is my plan:\n\n1. Read the failing test\n2. Fix the parser"
    agent = start_agent("claude", scenarios={"steps": [{"text": text, "pace": 0.1, "chunk": 7}]})
    desk.start(streaming=STREAM)
    agent.submit("scenario steps")
    service.wait("I have looked at the parser.")
    (plan,) = service.until(lambda: [message for message in service.messages if message.buttons])
    assert list(plan.buttons) == ["Execute", "Modify", "Cancel"]
    service.press(plan, plan.data("Cancel"))
    agent.wait_for_log("user", "(?i)plan")
    service.wait("✓ Cancelled")
    assert not [m for m in service.messages if "●" in m.text or m.text.endswith(("2.", "Fix", "Fix the"))]


@only_slack
def test_options_out_of_view_are_shown_on_request(desk, service, start_agent):
    labels = ("Kafka", "NATS", "SQS", "Rabbit")
    options = [{"label": label, "description": f"Sends through {label}"} for label in labels]
    question = {"question": "Which queue?", "header": "Queue", "options": options}
    agent = start_agent("gemini", size=(80, 24), scenarios={"queue": [{"ask": [question]}]})
    desk.start()
    agent.submit("scenario queue")
    message = service.wait("Which queue?")
    service.press(message, message.data("Show the other options"))
    service.until(lambda: "Show the other options" not in message.buttons)
    service.press(message, message.data("Rabbit"))
    agent.wait_for_log("tool_result", "Rabbit")
