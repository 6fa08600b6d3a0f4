"""A host that the test plays itself: its `bridge` is a relay to a socket of the test's."""

import contextlib
import json
import socket
import sys
import threading
import time

import pytest

from tests.support.waiting import wait_for

_RELAY = """
import os, socket, sys, threading
link = socket.socket(socket.AF_UNIX)
link.connect(sys.argv[1])
def pass_requests():
    while data := os.read(0, 65536):
        link.sendall(data)
    os._exit(0)
threading.Thread(target=pass_requests, daemon=True).start()
while data := link.recv(65536):
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()
os._exit(0)
"""
_CAPABILITIES = [
    "link",
    "link_follow",
    "ping",
    "forward",
    "client_left",
    "read",
    "answer",
    "queue",
    "preview",
]


def event(type, **fields):
    return {"type": type, "time": time.time(), **fields}


def pane(id="%1", **fields):
    names = {"pane": id, "session": "job", "label": "job:0.0", "name": f"job{id}", "recording": f"1-1/{id}"}
    state = {"state": "idle", "since": 1e9, "command": "sh", "folder": "/", "watching": "tap"}
    return event("pane", **names, **state, muted=False, unseen=False, may_need_you=False) | fields


def prompt(pane="%1", **fields):
    yes = {"number": 1, "label": "Yes", "description": "", "free_text": False, "checked": False}
    names = {"id": "a1", "serial": 1, "pane": pane, "session": "job", "label": "job:0.0", "name": "job"}
    texts = {"kind": "question", "question": "Go on?", "detail": ""}
    return event("prompt", **names, **texts, multi=False, options=[yes], more=False, tabs=[]) | fields


def delivery(id="m1", **fields):
    names = {"id": id, "pane": "%1", "session": "job", "label": "job:0.0", "name": "job", "source": "user"}
    place = {"priority": 0, "when": "idle", "created": 1e9, "position": 0, "forceable": False}
    return event("delivery", **names, **place, text="hello", status="queued", reason="") | fields


def hit(**fields):
    names = {"pane": "%1", "session": "job", "label": "job:0.0", "trigger": "t", "recording": "1-1/%1"}
    match = {"text": "b", "line": "abc", "start": 1, "groups": [], "named": {}, "line_number": 0}
    return event("hit", **names, **match, edge="appear", muted=False, source="screen") | fields


def warning(message, **fields):
    return event("warning", message=message, pane=None, trigger=None) | fields


def overview(server="1-1"):
    tmux = {"tmux_running": True, "tmux_socket": "", "tmux_server": server}
    switches = {"auto_popup": True, "stays": True, "stays_unasked": False}
    return event("overview", **tmux, **switches, config="", triggers=[], aliases={}, variables={})


class StandInHost:
    """Greets, opens the link and answers heartbeats. `answers` has what it does for each request."""

    def __init__(self, path):
        self.path, self.requests, self.links = path, [], 0
        self.banner, self.clock_ahead, self.capabilities = b"", 0, list(_CAPABILITIES)
        self.present = [overview(), pane()]
        self.answers = {
            "link": lambda sent: self.reply(
                sent, version="9.9", capabilities=self.capabilities, clock=self.now
            ),
            "link_follow": self._describe,
            "ping": lambda sent: self.reply(sent, clock=self.now),
        }
        path.with_suffix(".py").write_text(_RELAY)
        self._link, self._sending = None, threading.RLock()
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(str(path))
        self._listener.listen()
        threading.Thread(target=self._accept, daemon=True).start()

    @property
    def settings(self):
        command = [sys.executable, "-IS", f"{self.path}.py", str(self.path)]
        return {"socket": f"{self.path}.tmux", "command": command}

    @property
    def now(self):
        return time.time() + self.clock_ahead

    def send(self, *messages):
        """Sends objects as lines, and bytes as they are."""
        data = b"".join(m if isinstance(m, bytes) else json.dumps(m).encode() + b"\n" for m in messages)
        with self._sending, contextlib.suppress(OSError):
            self._link.sendall(data)

    def reply(self, request, **fields):
        self.send({"type": "reply", "ref": request["ref"], "ok": True} | fields)

    def forwarded(self, name, count=1):
        """Waits for this many forwarded requests of that name, and returns the last one's envelope."""

        def found():
            return [one for one in list(self.requests) if one.get("sent", {}).get("request") == name]

        return wait_for(lambda: found()[count - 1 :])[0]

    def hang_up(self):
        with contextlib.suppress(OSError, AttributeError):
            self._link.shutdown(socket.SHUT_RDWR)

    def close(self):
        """Ends the link, and takes no other."""
        self.path.unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.hang_up()

    def _describe(self, request):
        self.reply(request)
        self.send(*self.present, event("ready", panes=0))

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=(self._listener.accept()[0],), daemon=True).start()

    def _serve(self, link):
        with contextlib.suppress(OSError), link, link.makefile("rb") as lines:
            self._link, self.links = link, self.links + 1
            self.send(self.banner, b"\n", {"type": "bridge"})
            for request in map(json.loads, lines):
                self.requests.append(request)
                self.answers.get(request["request"], lambda request: None)(request)


@pytest.fixture
def stand_in(sandbox):
    """Makes a `StandInHost`."""
    made = []

    def make():
        made.append(StandInHost(sandbox / f"stand-in-{len(made)}"))
        return made[-1]

    yield make
    for host in made:
        host.close()
