from functools import partial

import pytest

from agentwire_tui.config.away import AwaySettings
from agentwire_tui.features.chat.inbound.routing import (
    RouteCandidate,
    RoutingMemory,
    Unroutable,
    find_addressee,
    route,
)
from agentwire_tui.features.chat.message import PaneRef
from agentwire_tui.features.turns.model_runner import ModelRunner
from tests.turns.test_announcing import recorder

PANES = [
    RouteCandidate("s/%1", "api-2:0.0", True),
    RouteCandidate("s/%2", "api:0.0", True),
    RouteCandidate("s/%3", "My-Agent:0.0", True),
    RouteCandidate("s/%4", "build:0.0", False),
    RouteCandidate("s/%5", "left:0.0", False, had_agent=True),
]


async def nobody(labels, text):
    return None


async def routed(text, about=None, panes=PANES, addressee=nobody, **memory):
    chosen = await route(text, about, panes, RoutingMemory(**memory), addressee)
    return chosen.pane.label, chosen.text


@pytest.mark.parametrize(
    ("text", "known", "expected"),
    [
        ("[x] go", {"about": PaneRef("s/%2", ""), "routed": "s/%1"}, ("api:0.0", "[x] go")),
        ("[api] go", {"about": PaneRef("s/%2", "")}, ("api:0.0", "go")),
        (" [API] go", {"routed": "s/%3"}, ("api:0.0", "go")),
        ("[i-2]go", {}, ("api-2:0.0", "go")),
        ("[build:0.0] make", {}, ("build:0.0", "make")),
        ("go", {"routed": "s/%1", "announced": "s/%2"}, ("api-2:0.0", "go")),
        ("go", {"routed": "earlier/%1", "announced": "s/%2"}, ("api:0.0", "go")),
        ("go", {"routed": "s/%4", "announced": "s/%5"}, ("My-Agent:0.0", "go")),
    ],
)
async def test_the_steps_in_order(text, known, expected):
    assert await routed(text, **known) == expected


@pytest.mark.parametrize(
    ("text", "known", "cause"),
    [
        ("[web] go", {"routed": "s/%1"}, r"\[web\]"),
        ("[build] make", {}, r"\[build\]"),
        ("[left:0.0] go", {}, "has exited"),
        ("go", {"about": PaneRef("s/%5", "")}, "has exited"),
        ("go", {"about": PaneRef("earlier/%2", "api:0.0")}, "has gone"),
        ("go", {"panes": PANES[:2]}, r"one of: \[api-2:0.0\], \[api:0.0\]"),
        ("go", {"panes": PANES[3:], "routed": "s/%4"}, "No agent is running"),
    ],
)
async def test_refusals(text, known, cause):
    with pytest.raises(Unroutable, match=cause):
        await routed(text, **known)


@pytest.mark.parametrize(
    ("says", "expected"),
    [
        ("api-2:0.0\nrun it", ("api-2:0.0", "run it")),
        ("api-2:0.0\ndelete it", ("api-2:0.0", "api 2, run it")),
        ("build:0.0\nrun it", ("api:0.0", "api 2, run it")),
        ("none", ("api:0.0", "api 2, run it")),
    ],
)
async def test_the_ai_cli_may_name_an_agent_but_not_change_the_words(sandbox, says, expected):
    model = ModelRunner(AwaySettings(ai_cli=recorder(sandbox / "claude", says)), sandbox, pytest.fail)
    assert await routed("api 2, run it", addressee=partial(find_addressee, model), routed="s/%2") == expected


async def test_a_tag_may_be_the_user_s_name_for_an_agent():
    panes = [
        RouteCandidate("s/%1", "work:0.0", True, name="oauth"),
        RouteCandidate("s/%2", "work:1.0", True, name="auth"),
        RouteCandidate("s/%3", "work:2.0", True, name="work"),
        RouteCandidate("s/%4", "work:3.0", True, name="auth] x"),
        RouteCandidate("s/%5", "work:4.0", False, name="oau"),
        RouteCandidate("s/%6", "work:5.0", False, had_agent=True, name="oa"),
    ]
    for tag, window in (("auth", 1), ("AUTH", 1), ("work", 2), ("auth] x", 3), ("work:4.0", 4)):
        assert await routed(f"[{tag}] go", panes=panes) == (f"work:{window}.0", "go")
    for tag, refusal in (("oau", r"runs no agent.*\[work:4.0\]"), ("oa", "the agent in oa has exited")):
        with pytest.raises(Unroutable, match=refusal):
            await routed(f"[{tag}] go", panes=panes)
