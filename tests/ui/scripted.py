"""An engine that says what a test tells it to, and builders for its events."""

import asyncio
import inspect
from pathlib import Path

NOW = 1_767_276_180.0  # 14:03:00 UTC


class ScriptedEngine:
    def __init__(self, events=(), history=()):
        self.events, self.history = list(events), list(history)
        self.requests = []
        # By request: a function of its fields, which may be async or raise.
        self.replies = {
            "queue": lambda: {"deliveries": []},
            "composer": lambda: {"draft": None, "history": []},
            "forecast": forecasts({}),
            "changes": lambda **_: {"repository": None, "count": 0, "files": []},
        }
        self.screens = {}
        self.listener = None

    async def run(self, listener):
        self.listener = listener
        self.send(*self.events)
        listener.history_loaded(self.history)

    def send(self, *events):
        for event in events:
            self.listener.event_received(event)

    def start(self):
        self.requests.append({"request": "start"})

    async def call(self, typed):
        fields = typed.to_wire()
        request = fields.pop("request")
        self.requests.append({"request": request, **fields})
        if request == "preview" and fields["target"] in self.screens:
            self.send(event("preview", pane=fields["target"], rows=self.screens[fields["target"]]))
        reply = self.replies.get(request, lambda **_: {"first": 0, "lines": []})(**fields)
        return await reply if inspect.isawaitable(reply) else reply

    def asked(self, name):
        return [
            {k: v for k, v in each.items() if k != "request"}
            for each in self.requests
            if each["request"] == name
        ]


def forecasts(reasons):
    def reply(targets, **_):
        return {
            "forecasts": [{"target": t, "waits": t in reasons, "reason": reasons.get(t, "")} for t in targets]
        }

    return reply


async def until(condition, describe=lambda: "", timeout=20):
    deadline = asyncio.get_running_loop().time() + timeout
    while not (result := condition()):
        assert asyncio.get_running_loop().time() < deadline, f"still not true\n{describe()}"
        await asyncio.sleep(0.02)
    return result


def event(kind, /, **fields):
    return {"type": kind, "time": NOW, **fields}


def where(name, number):
    return {"pane": f"%{number}", "session": name, "label": f"{name}:0.0", "name": name}


def pane(name, number, agent="claude", state="idle", age=60, **fields):
    usual = {"command": agent or "bash", "folder": f"~/src/{name}", "branch": "main"}
    usual |= {"watching": "tap", "muted": False, "unseen": False}
    usual["may_need_you"] = False
    usual |= dict.fromkeys(("title", "model", "context", "limited", "limited_until"))
    return event("pane", agent=agent, state=state, since=NOW - age, **where(name, number) | usual | fields)


def hit(name, number, trigger, line, text=None, age=0, **fields):
    text = text or line
    usual = {"groups": [], "named": {}, "edge": "appear", "recording": name, "line_number": 0, "muted": False}
    usual["source"] = "screen"
    found = {"trigger": trigger, "line": line, "text": text, "start": line.index(text), "time": NOW - age}
    return event("hit", **where(name, number), **found, **usual | fields)


def feed_entry(name, number, summary, kind="turn", age=0, **fields):
    usual = {
        "agent": "claude",
        "recording": f"first/%{number}",
        "text": summary,
        "asked": "",
        "time": NOW - age,
    }
    usual |= {"summary": summary, "prompt_id": summary if kind == "prompt" else None}
    return event("feed_entry", kind=kind, **where(name, number) | usual | fields)


def delivery(name, number, id, text, status="queued", reason="", age=0, **fields):
    usual = {"priority": 0, "when": "idle", "position": 0, "forceable": False, "source": "user"}
    message = {"id": id, "text": text, "status": status, "reason": reason, "created": NOW - age}
    return event("delivery", **where(name, number), **message, **usual | fields)


def option(number, label, description="", free_text=False, checked=False):
    return {
        "number": number,
        "label": label,
        "description": description,
        "free_text": free_text,
        "checked": checked,
    }


def prompt(name, number, question="Which one?", options=("Yes", "No"), **fields):
    options = [option(n, o) if isinstance(o, str) else o for n, o in enumerate(options, 1)]
    usual = {"id": question, "agent": "claude", "kind": "question", "header": None, "detail": ""}
    usual |= {"command": None, "multi": False, "more": False, "tabs": []}
    return event("prompt", **where(name, number), question=question, options=options, **usual | fields)


def closed(opened):
    return event("prompt_closed", id=opened["id"], pane=opened["pane"])


def warning(message):
    return event("warning", message=message, pane=None, trigger=None)


def tabs(*labels, current):
    return [
        {"label": label, "answered": i < current, "current": i == current} for i, label in enumerate(labels)
    ]


def overview(triggers=None, muted=(), **fields):
    summaries = [
        {
            "name": name,
            "pattern": pattern,
            "mode": "transient",
            "actions": ["log"],
            "enabled": True,
            "muted": name in muted,
        }
        for name, pattern in (triggers or {"say_command": "say", "ask_question": "☐"}).items()
    ]
    usual = {
        "tmux_running": True,
        "tmux_socket": "/tmp/tmux-1000/default",
        "tmux_server": "first",
        "aliases": {},
        "variables": {},
        "auto_popup": True,
        "stays": False,
        "stays_unasked": False,
    }
    return event(
        "overview", config=str(Path.home() / ".agentwire/config.yaml"), triggers=summaries, **usual | fields
    )


READY = event("ready", panes=0)
