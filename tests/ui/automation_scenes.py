"""The Automation view, an offered plan and the themes, on the busy day of the other scenes."""

from dataclasses import dataclass

from agentwire_tui.config.themes import read_theme, theme_files
from tests.ui.scenes import Scene
from tests.ui.scripted import NOW, event, where

PLAN_TEXT = """Here's my plan:

1. Add a `cursor` parameter to the orders endpoint, and keep `page` working for clients that still send it.
2. Index orders by (created_at, id).
3. Update the upgrade guide.
4. Run the API tests.

Shall I go ahead?"""
PLAN = event(
    "plan", **where("docs", 4), id="p1", agent="gemini", title="Here's my plan:", steps=[], text=PLAN_TEXT
) | {"time": NOW - 40}


def keystroke(name, number, keys, source, cause, age, outcome="typed", is_key=False):
    fields = {"keys": keys, "source": source, "cause": cause, "outcome": outcome, "is_key": is_key}
    return event("keystroke", **where(name, number), recording=name, **fields) | {"time": NOW - age}


def intervention(outcome, reason, age):
    found = {
        "source": "tool",
        "tool": "edit",
        "text": "time.sleep(",
        "line": "    time.sleep(2)  # let it start",
    }
    rule = {"rule": "no-sleep", "path": "~/src/web/.claude/rules/no-sleep.md", "attempt": 1, "delivery": None}
    told = {"id": outcome, "outcome": outcome, "reason": reason, "time": NOW - age}
    return event("intervention", **where("web", 3), recording="web", **found, **rule) | told


KEYSTROKES = [
    keystroke("build", 5, "y", "trigger:overwrite", "Overwrite target/config.toml? [y/N]", 420, "dry-run"),
    keystroke("server", 6, "rs", "trigger:restart", "app crashed - waiting for file changes", 300),
    keystroke(
        "server", 6, "Enter", "trigger:restart", "app crashed - waiting for file changes", 299, is_key=True
    ),
    keystroke("web", 3, "Escape", "rule:no-sleep", "    time.sleep(2)  # let it start", 61, is_key=True),
]
INTERVENTIONS = [intervention("interrupted", "stopped the agent, and queued the correction", 60)]
TURN = {
    "agent": "gemini",
    "summary": "The upgrade guide is ready.",
    "prompt": "Write the guide",
    "question": "",
}
RULE = {"scope": ["text"], "globs": [], "state": "untrusted", "problem": "", "panes": []}
CLONE = {
    "folder": "~/src/web",
    "panes": ["%3"],
    "rules": [
        RULE
        | {
            "name": "no-sleep",
            "path": "~/src/web/.claude/rules/no-sleep.md",
            "conditions": [r"time\.sleep\("],
        }
        | {"scope": ["text", "tool:edit(*.py)"], "body": "Wait on an event instead."},
        RULE
        | {"name": "setup", "path": "~/src/web/.opencode/rules/setup.md", "conditions": [r"\btests?\b"]}
        | {"body": "Before you run any test, run ./scripts/bootstrap.sh.\n\nThere is no need to ask first."},
    ],
}
UNTRUSTED = event("stream_rules", enabled=False, rules=[], untrusted=[CLONE])
STANDING = [
    event("typing", mode="on"),
    event("presence", state="away", reason="the screen is locked", mode="auto"),
    event("channel", channel="telegram", state="up", detail="@orders_bot", waiting=0),
    event("channel", channel="slack", state="down", detail="the connection was refused", waiting=3),
    event("stream_rules", enabled=True, rules=[{"state": "active"}] * 3, untrusted=[]),
    event("automation", variables=[{"name": "port", "value": "5173", "where": "web"}], switches=[]),
    event("turn", **where("docs", 4), **TURN) | {"time": NOW - 180},
    PLAN,
]


@dataclass
class Automated(Scene):
    theme: str = "agentwire"

    def app(self):
        app = super().app()
        app.services.engine.replies["keystrokes"] = lambda limit: {
            "keystrokes": KEYSTROKES * bool(self.later)
        }
        app.services.engine.replies["interventions"] = lambda limit: {
            "interventions": INTERVENTIONS * bool(self.later)
        }
        app.services.appearance.show(read_theme(theme_files(None)[self.theme], []))
        return app


SCENES = {
    "automation": Automated(["f4"], later=STANDING),
    "automation-empty": Automated(["f4"]),
    "plan": Automated(["o"], later=STANDING),
    "plan-modify": Automated(["o", "m", *"Skip the index"], later=STANDING),
    "consent": Automated(["C"], later=[UNTRUSTED]),
    "themes": Automated(["T"], theme="paper"),
    "terminal-theme": Automated(theme="terminal"),
}
