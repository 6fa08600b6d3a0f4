"""A scripted model server. The prompt "scenario NAME" plays that scenario; any other gets "Noted."."""

import json
import re
import threading
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.rig.tools import tool_call
from tests.rig.wire import APIS, Item, Json, Thought

# Each mock has a network namespace of its own. With one port, two agents can share a home and its config.
PORT = 8642
# Text that a CLI adds to the user's side of the conversation by itself.
CONTEXT = re.compile(
    r"\s*(<(system[-_]reminder|environment_(context|details)|session_context|turn_aborted)>"
    r"|\[Request interrupted)"
)


class Mock(ThreadingHTTPServer):
    def __init__(self, cli: str, scenarios: Path, state: Path, project: Path) -> None:
        super().__init__(("127.0.0.1", PORT), Handler)
        self.cli, self.scenarios, self.state, self.project = cli, scenarios, state, project
        self.seen: set[tuple[Item, int]] = set()
        self.lock = threading.Lock()

    def log(self, kind: str, text: str) -> None:
        with self.lock, (self.state / "log.jsonl").open("a") as log:
            print(json.dumps({"time": time.time(), "kind": kind, "text": text}, ensure_ascii=False), file=log)

    def log_new(self, items: list[Item]) -> None:
        """Every request repeats the whole conversation: log the nth copy of a text only once."""
        for position, item in enumerate(items):
            key = (item, items[:position].count(item))
            if item.kind != "assistant" and key not in self.seen:
                self.seen.add(key)
                self.log(
                    "context" if item.kind == "user" and CONTEXT.match(item.text) else item.kind, item.text
                )

    def next_step(self, items: list[Item]) -> Json:
        """The newest prompt names the scenario; each tool result since then is one step."""
        done = 0
        for item in reversed(items):
            if item.kind == "tool_result":
                done += 1
            elif item.kind == "user" and not CONTEXT.match(item.text):
                names = re.findall(r"\bscenario ([\w-]+)", item.text.partition("</system-interrupt>")[0])
                steps = json.loads(self.scenarios.read_text()).get(names[-1], []) if names else []
                return steps[done] if done < len(steps) else {"text": "Done." if steps else "Noted."}
        return {"text": "Noted."}


def is_main(cli: str, body: Json) -> bool:
    """False for side requests (titles, summaries), which are neither scripted nor logged."""
    if cli == "codex":
        return "format" not in body.get("text", {})
    return cli == "aider" or bool(body.get("tools"))


def paced(step: Json) -> Iterator[str]:
    time.sleep(step.get("wait", 0))
    for thought in step.get("think", ()):
        yield Thought(thought)
        time.sleep(step.get("pace", 0))
    text, size = step.get("text", ""), step.get("chunk", 12)
    for start in range(0, len(text), size):
        yield text[start : start + size]
        time.sleep(step.get("pace", 0))


class Handler(BaseHTTPRequestHandler):
    server: Mock

    def log_message(self, format: str, *args: object) -> None:
        """Stay silent: the CLI owns the terminal."""

    def do_POST(self) -> None:
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        path, mock = self.path.partition("?")[0], self.server
        api = next((api for end, api in APIS.items() if path.endswith(end)), None)
        if api is None:
            mock.log("unserved", path)
            self.send_error(404)
            return
        body = json.loads(raw)
        step: Json = {"text": '{"title": "Demo"}' if mock.cli in ("claude", "codex") else "Demo"}
        if main := is_main(mock.cli, body):
            (mock.state / "last-request.json").write_text(raw)
            items = list(api.items(body))
            if mock.cli == "aider":  # it appends its editing rules to the newest prompt
                items = [
                    Item(i.kind, i.text.partition("\n\n# *SEARCH/REPLACE block* Rules:")[0]) for i in items
                ]
            mock.log_new(items)
            step = mock.next_step(items)
        if mock.cli == "aider" and "shell" in step:  # it has no tools, and offers to run a fenced block
            step = {**step, "text": f"{step.get('text', '')}\n\n```bash\n{step['shell']}\n```\n"}
        if "limit" in step:
            self._refuse(*api.usage_limit(int(time.time() + step["limit"])))
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        outcome = "reply_done"
        try:
            for event in api.events(paced(step), tool_call(mock.cli, step, mock.project, raw)):
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
            self.wfile.write(api.end.encode())
        except ConnectionError:
            outcome = "reply_aborted"
        if main:
            mock.log(outcome, "")

    def _refuse(self, headers: dict[str, str], error: Json) -> None:
        self.send_response(429)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(error).encode())
