import asyncio
import json
import time
from contextlib import closing
from email.utils import formatdate
from types import SimpleNamespace

import pytest

from agentwire_tui.actions import backlog
from agentwire_tui.actions.kinds import webhook
from agentwire_tui.actions.kinds.webhook import WebhookAction
from agentwire_tui.triggers.model import Match, Trigger
from agentwire_tui.triggers.templates import NO_ORIGIN
from tests.actions.portal_client import free_port
from tests.actions.receiver import Receiver
from tests.support.waiting import wait_for


def step(url, text="hit", **keys):
    match = Match(Trigger("hook", ".+"), 0, text, 0, len(text), text, (), {})
    action = WebhookAction(url=url, body="{0}", **keys)
    return action, action.prepare(match, NO_ORIGIN)


@pytest.fixture
async def hooks(monkeypatch):
    monkeypatch.setattr(webhook, "FIRST_PAUSE_SECONDS", 0.01)
    complaints = []
    hooks = webhook.WebhookSender(SimpleNamespace(report_failure=lambda _, cause: complaints.append(cause)))
    hooks.complaints = complaints
    yield hooks
    await hooks.close()


@pytest.mark.parametrize(
    ("statuses", "posts", "result"),
    [
        ([503, 429, 204], 3, (True, "HTTP 204")),
        ([500] * 9, 4, (False, "HTTP 500, after 4 tries")),
        ([404], 1, (False, "HTTP 404")),
    ],
)
async def test_only_what_may_pass_is_tried_again(hooks, receiver, statuses, posts, result):
    receiver.answers = [(status, {}) for status in statuses]
    assert await hooks.post(*step(receiver.url)) == result
    assert [post.body for post in receiver.posts] == [{"text": "hit"}] * posts
    assert len({post.headers["Idempotency-Key"] for post in receiver.posts}) == 1


@pytest.mark.parametrize("as_date", [False, True])
async def test_retry_after_is_waited_for_and_order_is_kept(hooks, receiver, as_date):
    until = int(time.time()) + 2
    receiver.answers = [(429, {"Retry-After": formatdate(until, usegmt=True) if as_date else "1"})]
    hooks.send(*step(receiver.url, "first"))
    hooks.send(*step(receiver.url, "second"))
    posts = await asyncio.to_thread(receiver.wait, 3)
    assert [post.body["text"] for post in posts] == ["first", "first", "second"]
    assert posts[1].time >= (until if as_date else posts[0].time + 1) - 0.05


@pytest.mark.parametrize(
    "header", ["", "soon", "-5", "²", "Thu, 01 Jan 1970 00:00:00 GMT", "1 Jan 99999 0:0"]
)
def test_a_useless_retry_after_asks_for_nothing(header):
    assert webhook.retry_after(header, time.time()) == 0


async def test_a_retry_after_beyond_the_limit_ends_it(hooks, receiver):
    receiver.answers = [(503, {"Retry-After": "9" * 400})]
    assert "more than 5 minutes" in (await hooks.post(*step(receiver.url))).text


async def test_a_redirect_is_not_followed(hooks, receiver):
    with closing(Receiver()) as elsewhere:
        receiver.answers = [(307, {"Location": elsewhere.url})]
        assert await hooks.post(*step(receiver.url)) == (
            False,
            "HTTP 307, a redirect, which is never followed",
        )
        assert not elsewhere.posts


async def test_a_silent_server_times_out_and_holds_up_no_other(hooks, receiver, monkeypatch):
    monkeypatch.setattr(backlog, "FINISH_SECONDS", 0.01)
    receiver.may_answer.clear()
    assert (
        await hooks.post(*step(receiver.url, timeout=0.1, retries=1))
    ).text == "no answer in 0.1 s, after 2 tries"
    for _ in range(backlog.LONGEST_BACKLOG + 2):
        hooks.send(*step(receiver.url, timeout=600))
    assert ["was dropped" in cause for cause in hooks.complaints] == [True, True]
    with closing(Receiver()) as other:
        hooks.send(*step(other.url))
        await asyncio.to_thread(other.wait, 1)
    await hooks.close()
    assert hooks.complaints.count("the engine stopped before it was done") >= backlog.LONGEST_BACKLOG


def test_the_hit_is_posted_and_no_secret_is_logged(product, printer, receiver):
    keys = {"pattern": r"failed (?P<what>\w+)", "action": "webhook", "retries": 0}
    keys["headers"] = {"authorization": "Bearer header-secret"}
    product.configure(
        up=keys | {"url": f"{receiver.url}/path-secret"},
        down=keys | {"url": f"http://127.0.0.1:{free_port()}/path-secret"},
        both=keys | {"url": receiver.url.replace("//", "//user:url-secret@")},
    )
    watch = product.watch()
    printer.print("failed é with password=pane-secret\n")
    post = wait_for(lambda: receiver.posts)[0]
    assert (post.path, post.headers["Authorization"]) == ("/path-secret", "Bearer header-secret")
    assert post.body.pop("timestamp").startswith(time.strftime("%Y-"))
    assert post.body == {
        "trigger": "up",
        "session": "job",
        "pane": printer.pane,
        "label": "job:0.0",
        "match": "failed é",
        "line": "failed é with password=[REDACTED]",
        "groups": ["é"],
        "named": {"what": "é"},
    }
    assert (
        watch.wait("warning", trigger="down")["message"] == "trigger down: webhook failed: connection refused"
    )
    watch.wait("warning", trigger="both")
    assert "-secret" not in json.dumps(watch.events) + product.paths.log.read_text()
