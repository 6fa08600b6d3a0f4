"""The Triggers view and the lab with fixed contents. What they do is tested against the real engine."""

import re
from collections import Counter
from dataclasses import dataclass

from agentwire_tui.actions.preview import preview_all
from agentwire_tui.config.fields import BUILTIN_FIELDS, trigger_from_fields
from agentwire_tui.triggers.model import Match
from agentwire_tui.triggers.templates import MatchOrigin
from tests.ui.scenes import BUILD_LOG, TRIGGERS, Pasted, Scene
from tests.ui.scripted import NOW, event, where

CONFIG = "~/.agentwire/config.yaml"
FAILURE = r"error(?:\[(?P<code>E\d+)\])?: (?P<what>.+)"
FIELDS = BUILTIN_FIELDS | {
    "build_failed": {
        "pattern": FAILURE,
        "action": ["notify", "sound"],
        "title": "Build failed",
        "body": "{label}: {what}",
        "sound": "error",
        "examples": {"match": ["error: linker `cc` not found"], "no_match": ["0 errors, 2 warnings"]},
    },
    "tests_passed": {"pattern": TRIGGERS["tests_passed"], "template": "{0} tests pass"},
    "server_up": {"pattern": r"(?P<url>https?://localhost:\d+)", "action": "set", "variable": "dev_url"},
    "slow_request": {"pattern": r"(?P<ms>\d{4,}) ms", "action": "log"},
    "compiling": {"pattern": r"Compiling (\S+)", "mode": "persistent", "on": "disappear", "action": "sound"},
    "still_waiting": {
        "event": "blocked",
        "after": "2m",
        "action": "webhook",
        "url": "https://hooks.example.com/agents",
        "body": {"text": "{label} asks: {question}"},
    },
    "token_seen": {"pattern": TRIGGERS["token_seen"], "action": "notify", "enabled": False},
    "deploy": {"pattern": r"deployed (?P<build>\w+ to", "action": "channel"},
}
FIRED = {"say_command": (2, 187), "build_failed": (14, 12), "tests_passed": (63, 49), "server_up": (3, 410)}
FIRED |= {"slow_request": (1204, 251), "still_waiting": (1, 14)}
RULE = {
    "name": "no-todo",
    "path": "~/src/api/.opencode/rules/no-todo.md",
    "conditions": [r"(?i)\b(TODO|FIXME)\b", r"for now"],
    "scope": ["text", "tool:edit(*.py)"],
    "globs": [],
    "body": "Finish the work. Leave no note for later.",
    "state": "active",
    "problem": "",
    "panes": ["%1"],
}
ERRORS = [
    "error[E0308]: mismatched types",
    "error[E0599]: no method named `total` found for `Order`",
    "error: could not compile `billing` (lib)",
]
OUTPUT = {
    ("api", 1): [
        "● Update(orders.py)",
        "  # TODO: page by cursor",
        "error: cannot open orders.db",
        "● Retrying.",
    ],
    ("web", 3): [
        "vite v6.3 building…",
        "error: Could not resolve './Coupon'",
        "  at src/Checkout.tsx:4",
        "$ ",
    ],
    ("build", 5): [
        *(
            line
            for n in range(11)
            for line in ("   Compiling billing v0.4.2", ERRORS[n % 3], f" --> src/lib.rs:{n + 9}:5")
        ),
        *BUILD_LOG.splitlines(),
    ],
}
AGES = [0, 40, 75, 610, 640, 655, 700, 1480, 1500, 1560, 2300, 2890, 2930]
STARTERS = [
    ("rust_error", "Builds and tests", "A Rust compiler error", r"^error\[(?P<code>E\d+)\]: (?P<what>.+)"),
    ("pytest_failed", "Builds and tests", "A pytest run with failures", r"(?P<failed>\d+) failed"),
    ("traceback", "Crashes", "A Python traceback", r"^Traceback \(most recent call last\)"),
    ("password", "Prompts", "A program asks for a password", r"(?i)password( for \S+)?: ?$"),
    ("server_up", "Servers", "A dev server's URL", r"(?P<url>https?://localhost:\d+)"),
]


def listed(name, fields, line):
    hits, age = FIRED.get(name, (0, None))
    problems, enabled = trigger_from_fields(name, fields).problems, fields.get("enabled", True)
    builtin = name in BUILTIN_FIELDS
    return {
        "name": name,
        "room": None,
        "origin": "builtin" if builtin else "global",
        "version": "1",
        "fields": fields,
        "own": {} if builtin else fields,
        "inherited": {},
        "overridden_in": [],
        "enabled": enabled,
        "running": enabled and not problems,
        "muted": False,
        "problems": problems,
        "file": CONFIG,
        "line": None if builtin else line,
        "locked": None,
        "hits": hits,
        "last_fired": age and NOW - age,
    }


class ScriptedLab:
    """Answers the lab's and the editor's requests from the tables above."""

    def __init__(self, engine):
        self.engine, self.matches = engine, []
        triggers = [listed(name, fields, 7 * n - 11) for n, (name, fields) in enumerate(FIELDS.items())]
        listing = {"room": None, "file": CONFIG, "error": None, "triggers": triggers, "rooms": ["api"]}
        starters = [
            {"name": name, "group": group, "description": about, "fields": {"pattern": pattern}}
            | dict.fromkeys(("added", "enabled"), name in FIELDS)
            for name, group, about, pattern in STARTERS
        ]
        engine.replies |= {
            "triggers": lambda room: listing | {"undo": None},
            "stream_rules": lambda: {"enabled": True, "rules": [RULE]},
            "starters": lambda room: {"starters": starters},
            "check_trigger": lambda name, fields: {"problems": trigger_from_fields(name, fields).problems},
            "lab_search": self.search,
            "lab_lines": self.lines,
            "lab_sources": self.sources,
        }

    def sources(self):
        named = [("all", "all panes", 48_211), ("session", "api", 9_120), ("pane", "api:0.0", 9_120)]
        named += [("pane", "build:0.0", 31_007), ("recording", "mobile:0.0", 8_084)]
        return {
            "sources": [
                {"source": {"kind": kind, "name": label}, "label": label, "lines": lines}
                | {"live": kind != "recording", "last": NOW - 7200}
                for kind, label, lines in named
            ]
        }

    def lines(self, **_):
        matches = [match for match in self.matches if match["session"] == "build"]
        return {
            "recording": "build",
            "label": "build:0.0",
            "first": 0,
            "from_session": [],
            "lines": OUTPUT["build", 5],
            "matches": matches,
        }

    def search(self, search, source, name, fields):
        try:
            pattern = re.compile(fields["pattern"])
        except re.error as error:
            return {
                "error": {"field": "pattern", "message": error.msg, "column": error.pos},
                "group_names": [],
            }
        trigger = trigger_from_fields(name, fields).trigger
        self.matches = sorted(
            self.found(pattern, trigger) if trigger else (), key=lambda match: -match["time"]
        )
        steps = Counter(int((match["time"] - NOW + 3600) // 30) for match in self.matches)
        examples = [
            {
                "line": line,
                "must_match": key == "match",
                "passed": bool(pattern.search(line)) == (key == "match"),
            }
            for key, lines in fields.get("examples", {}).items()
            for line in lines
        ]
        panes = Counter(match["label"] for match in self.matches).most_common()
        results = {
            "search": search,
            "state": "done",
            "message": "",
            "count": len(self.matches),
            "seconds": 0.012,
            "lines": 48_211,
            "total_lines": 48_211,
            "matches": self.matches,
            "examples": examples,
            "panes": [
                {"recording": "", "pane": "", "label": label, "count": count} for label, count in panes
            ],
            "sparkline": {
                "axis": "time",
                "start": NOW - 3600,
                "end": NOW,
                "counts": [steps[n] for n in range(120)],
            },
        }
        self.engine.send(event("lab_results", warnings=[], **results))
        names = {number: name for name, number in pattern.groupindex.items()}
        return {"error": None, "group_names": [names.get(n + 1) for n in range(pattern.groups)]}

    def found(self, pattern, trigger):
        for (name, number), lines in OUTPUT.items():
            for index, line in enumerate(lines):
                if not (found := pattern.search(line)):
                    continue
                match = Match(trigger, 0, line, *found.span(), found[0], found.groups(), found.groupdict())
                shown = preview_all(match, MatchOrigin(**where(name, number)))
                edge = "disappear" if trigger.persistent and index % 2 else "appear"
                age = AGES[max(0, 38 - index) // 3] if name == "build" else 250 * number
                yield {
                    **where(name, number),
                    "id": f"{name}{index}",
                    "recording": name,
                    "line_number": index,
                    "time": NOW - 12 - age,
                    "edge": edge,
                    "source": "screen",
                    "fires": edge == trigger.on,
                    "line": line,
                    "text": found[0],
                    "start": found.start(),
                    "end": found.end(),
                    "groups": found.groups(),
                    "named": match.named,
                    "spans": [span if span[0] >= 0 else None for span in found.regs[1:]],
                    "before": lines[max(0, index - 2) : index],
                    "after": lines[index + 1 : index + 3],
                    "actions": [(each.kind, " · ".join(value for _, value in each.rows)) for each in shown],
                }


@dataclass
class LabScene(Scene):
    def app(self):
        app = super().app()
        ScriptedLab(app.services.engine)
        return app


def opened(name):
    return ["f2", *["down"] * [*FIELDS, RULE["name"]].index(name), "enter"]


SCENES = {
    "triggers": LabScene(["f2", "down", "down"]),
    "triggers-broken": LabScene(["f2", "end", "up"]),
    "starters": LabScene(["f2", "S"]),
    "lab": LabScene(opened("build_failed")),
    "lab-error": LabScene([*opened("build_failed"), Pasted(" (in")]),
    "lab-form": LabScene([*opened("build_failed"), "tab", *["down"] * 5]),
    "lab-output": LabScene([*opened("build_failed"), "shift+tab", "enter"]),
    "lab-edges": LabScene(opened("compiling")),
    "lab-event": LabScene([*opened("still_waiting"), *["down"] * 6]),
    "lab-rule": LabScene(opened("no-todo")),
    "lab-sources": LabScene([*opened("build_failed"), "ctrl+o"]),
    "lab-pick": LabScene([*["down"] * 4, "t"]),
    "search": LabScene(["f", Pasted(r"(\w+)\.rs:(\d+)")]),
}
