"""A text from a chat is never routed to a namesake on another host."""

import pytest

from agentwire_tui.features.chat.inbound.routing import RouteCandidate, RoutingMemory, Unroutable, route
from agentwire_tui.features.chat.message import PaneRef

HOSTS = {"build": None, "lab": "lab cannot be reached: no route"}
NEAR, FAR = "s/%1", "t/%1@build"
PANES = [
    RouteCandidate(NEAR, "api:0.0", True),
    RouteCandidate("s/%2", "me@build:0.0", True),
    RouteCandidate(FAR, "api:0.0@build", True, host="build"),
    RouteCandidate("t/%2@build", "my-agent:0.0@build", True, name="auth@build", host="build"),
    RouteCandidate("t/%3@build", "sh:0.0@build", False, host="build"),
    RouteCandidate("t/%4@build", "left:0.0@build", False, had_agent=True, host="build"),
]


async def routed(text, about=None, model=None, **memory):
    async def addressee(labels, text):
        return (model, text) if model else None

    chosen = await route(
        text, about and PaneRef(about, "it"), PANES, RoutingMemory(**memory), addressee, HOSTS
    )
    return chosen.pane.recording, chosen.text


@pytest.mark.parametrize(
    ("text", "known", "expected"),
    [
        ("[api] go", {"routed": FAR}, (NEAR, "go")),
        ("[api@local] go", {}, (NEAR, "go")),
        ("[API@Build] go", {"routed": NEAR}, (FAR, "go")),
        ("[auth@build] go", {}, ("t/%2@build", "go")),
        ("[me@build] go", {}, ("s/%2", "go")),
        ("[sh:0.0@build] make", {}, ("t/%3@build", "make")),
        ("[api@build] go", {"about": FAR}, (FAR, "go")),
        ("go", {"announced": FAR}, (FAR, "go")),
        ("api on build, go", {"model": "api:0.0@build"}, (FAR, "api on build, go")),
        ("auth, go", {"model": "auth@build"}, ("t/%2@build", "auth, go")),
    ],
)
async def test_a_text_reaches_the_pane_on_the_host_that_is_meant(text, known, expected):
    assert await routed(text, **known) == expected


@pytest.mark.parametrize(
    ("text", "known", "reason"),
    [
        ("[auth] go", {}, r"on this tmux server has \[auth\] in it.* one of: \[auth@build\]$"),
        ("[sh@build] make", {}, "no agent's name or label has"),
        ("[left:0.0@build] go", {}, "has exited"),
        ("[api@lab] go", {}, "lab cannot be reached"),
        ("[api@build] go", {"about": NEAR}, "that is a reply to api:0.0, but"),
        ("go", {"about": "earlier/%1@build"}, "has gone"),
        ("go", {"about": "u/%1@lab"}, "lab cannot be reached"),
        ("go", {"routed": "u/%1@lab", "announced": NEAR}, "lab cannot be reached"),
        ("go", {}, "not clear which agent"),
        ("api, fix the build", {"model": "api:0.0@build"}, "several hosts"),
        ("api on build, go", {"model": "api:0.0"}, "several hosts"),
    ],
)
async def test_a_text_that_might_reach_another_is_refused(text, known, reason):
    with pytest.raises(Unroutable, match=reason):
        await routed(text, **known)
