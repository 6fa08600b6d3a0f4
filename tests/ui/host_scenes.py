"""Scenes with hosts, and builders for the events of far panes."""

from dataclasses import dataclass, field

from agentwire_tui.ui.app import AgentWireApp
from tests.ui import scenes
from tests.ui.scripted import (
    NOW,
    READY,
    ScriptedEngine,
    delivery,
    event,
    feed_entry,
    hit,
    overview,
    pane,
)


def host(name, state="up", reason="", age=None, **fields):
    usual = {"ssh": [name], "version": "0.3.0", "tmux_server": f"{name}-1", "removed": False}
    heard = None if age is None else NOW - age
    return event("host", host=name, state=state, reason=reason, last_heard=heard, **usual | fields)


def on(name, near, server=None):
    """Returns an event of a near pane as it is for the same pane on a host."""
    far = near | {key: f"{near[key]}@{name}" for key in ("pane", "session", "label", "name") if key in near}
    if "recording" in near:
        far["recording"] = f"{server or f'{name}-1'}/{far['pane']}"
    return far | ({"host": name} if near["type"] == "pane" else {})


TIMED_OUT = "the connection timed out"
NEW_KEY = "its host key has changed; if you expect that, run: ssh-keygen -R staging"
TRAINING = [
    "\x1b[32m●\x1b[0m \x1b[1mBash\x1b[0m(python train.py --resume)",
    *(f"  epoch {n}/40  loss \x1b[33m{0.9 / n:.4f}\x1b[0m" for n in range(9, 13)),
    "",
    "\x1b[38;5;174m✻ Watching the loss…\x1b[0m",
]
NEAR = [
    pane("web", 3, "claude", "working", 52, branch="checkout", title="Validate the checkout form"),
    pane("server", 6, None, command="node"),
]
ON_BUILD = [
    pane("api", 1, "claude", "blocked", 134, branch="order-history", **scenes.API_FACTS),
    pane("docs", 4, "gemini", "idle", 187, unseen=True, title="Write the upgrade guide"),
    pane("ci", 5, None, command="cargo"),
    scenes.QUESTION,
]
ON_GPU = [
    pane("train", 1, "claude", "working", 900, title="Tune the ranking model"),
    pane("eval", 2, "codex", "idle", 2000, title="Compare the two runs"),
    delivery("eval", 2, "m1", "Plot both curves", "held", "gpu is down", age=100),
]
HISTORY = [
    on("gpu", hit("train", 1, "tests_passed", "=== 12 passed in 3.10s ===", "12 passed", 700)),
    feed_entry("web", 3, "The checkout form validates each field.", age=600),
    on(
        "build",
        hit("ci", 5, "build_failed", "error[E0432]: unresolved import", "error[E0432]", 420, late=True),
    ),
    on("build", feed_entry("docs", 4, "The upgrade guide is in docs/upgrading.md.", age=187, late=True)),
    on("build", feed_entry("api", 1, scenes.QUESTION["question"], "prompt", age=134)),
    hit("web", 3, "tests_passed", "Tests  131 passed (131) in 3.52s", "131 passed", 49),
]


@dataclass
class HostScene(scenes.Scene):
    later: list = field(default_factory=list)

    def app(self):
        printed = [40, 0, 900, 2500, 40, 3000, 90, 400]
        events = [
            overview(scenes.TRIGGERS, auto_popup=False),
            *NEAR,
            host("build"),
            host("gpu", "down", TIMED_OUT, age=260),
            host("staging", "attention", NEW_KEY),
            *(on("build", each) for each in ON_BUILD),
            *(on("gpu", each) for each in ON_GPU),
            event("preview", pane="%1@gpu", rows=TRAINING),
            READY,
            *(
                event("activity", time=NOW - 15 + 2 * step, panes={"%5@build": size, "%6": size // 20})
                for step, size in enumerate(printed)
            ),
            *self.later,
        ]
        engine = ScriptedEngine(events, HISTORY)
        engine.screens["%1@build"] = scenes.API_SCREEN
        return AgentWireApp(engine, lambda: NOW)


SCENES = {
    "hosts": HostScene(["n"]),
    "hosts-down": HostScene(["end"]),
    "hosts-popup": HostScene(["down", "down", "enter"], later=[host("build", "down", TIMED_OUT, age=25)]),
}
