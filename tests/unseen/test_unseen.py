"""A finished turn stays `unseen` until the user has looked, and is in the feed of a later dashboard."""

import time

import pytest

from tests.support.made_up_secrets import made_up
from tests.support.tmux import PrivateTmux
from tests.support.waiting import wait_for
from tests.turns.conftest import Worker


@pytest.fixture
def terminal(tmux, sandbox):
    """Another tmux server, whose panes are the terminals of this one's clients."""
    outer = PrivateTmux(sandbox / "outer.sock")
    yield outer
    outer.kill()


def unseen(product):
    return sorted(pane["session"] for pane in product.request("panes")["panes"] if pane["unseen"])


def feed(product):
    return [(entry["session"], entry["summary"]) for entry in product.request("feed")["entries"]]


def test_a_turn_is_unseen_through_scripts_and_a_restart_until_it_is_marked(product, tmux, sandbox):
    api, web = Worker(tmux, sandbox / "api"), Worker(tmux, sandbox / "web")
    watch = product.watch()
    assert unseen(product) == []
    first = api.turn(watch, "one", "First.")
    watch.wait_for_pane(api.pane, unseen=True, state="idle")
    assert product.run("status").stdout == "✓ 1 done · 2 panes\n"

    api.begin(watch, "two")
    assert unseen(product) == []
    api.finish(f"The token is {made_up('ghp_<a36>')}")
    watch.wait("turn", count=2)
    product.request("seen", target="api", until=first["time"])
    product.request("explain", target="api")
    assert unseen(product) == ["api"]

    web.begin(watch, "three")
    product.run("stop")
    web.finish("Third.")
    watch = product.watch()
    assert watch.pane(api.pane)["unseen"]
    watch.wait_for_pane(web.pane, unseen=True)
    assert feed(product) == [
        ("api", "First."),
        ("api", "The token is [REDACTED]"),
        ("web", "Finished while no engine was running."),
    ]

    product.request("seen", target="api")
    product.request("forget", target="api")
    product.run("stop")
    product.watch()
    assert unseen(product) == ["web"]
    assert [session for session, _ in feed(product)] == ["web"]


def test_only_a_key_or_an_arrival_in_tmux_is_a_look(product, tmux, sandbox, terminal):
    api, web, docs = (Worker(tmux, sandbox / name) for name in ("api", "web", "docs"))
    product.configure({"recording": {"exclude": ["docs"]}})
    tmux("bind-key", "-n", "F5", "switch-client", "-t", "web")
    client = terminal.new_session("user", f"env -u TMUX tmux -S {tmux.socket} attach -t =api")
    attached_at = int(wait_for(lambda: tmux("list-clients", "-F", "#{client_activity}")))
    watch = product.watch()
    for worker in (api, web, docs):
        worker.turn(watch, "go", f"Done in {worker.pane}.")
    assert unseen(product) == ["api", "docs", "web"]
    assert [session for session, _ in feed(product)] == ["api", "web"]

    wait_for(lambda: time.time() > attached_at + 1)
    terminal.keys(client, "Left")
    watch.wait_for_pane(api.pane, unseen=False)
    assert unseen(product) == ["docs", "web"]
    terminal.keys(client, "F5")
    watch.wait_for_pane(web.pane, unseen=False)
    assert unseen(product) == ["docs"]


def test_a_prompt_is_in_the_feed_once_though_two_engines_find_it(product, tmux, sandbox):
    api = Worker(tmux, sandbox / "api")
    watch = product.watch()
    api.order("asking")
    prompt = watch.wait("prompt")
    product.run("stop")
    product.watch().wait("prompt")
    [entry] = product.request("feed")["entries"]
    assert (entry["kind"], entry["prompt_id"]) == ("prompt", prompt["id"])
    assert prompt["options"][0]["label"] in entry["text"]

    product.request("forget")
    product.run("stop")
    product.watch().wait("prompt")
    assert feed(product) == []


def test_forget_erases_a_turn_that_has_only_just_ended(product, tmux, sandbox):
    api = Worker(tmux, sandbox / "api")
    watch = product.watch()
    api.begin(watch, "one")
    api.finish("It is the okapi.")
    watch.wait_for_pane(api.pane, state="idle")
    product.request("forget", target="api")
    watch.wait("turn")
    assert feed(product) == []
