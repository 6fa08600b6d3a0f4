"""A client of the lab, on the engine's socket."""

import itertools
import json
import socket
import threading

from agentwire_tui.protocol.launch import connect_if_running
from agentwire_tui.protocol.wire import encode, unwrap

FINAL = ("done", "timed_out", "failed")
ALL = {"kind": "all"}


def pane(target):
    return {"kind": "pane", "name": target}


def file(path):
    return {"kind": "file", "name": str(path)}


class LabClient:
    def __init__(self, product):
        self._connection = connect_if_running(product.paths)
        self._refs, self._searches = itertools.count(), itertools.count(1)
        self._replies, self.events, self.current = {}, [], 0
        self._news = threading.Condition()
        threading.Thread(target=self._read, daemon=True).start()

    def close(self):
        self._connection.shutdown(socket.SHUT_RDWR)
        self._connection.close()

    def request(self, name, **fields):
        ref = next(self._refs)
        self._connection.sendall(encode({"request": name, "ref": ref, **fields}))
        return unwrap(self._wait(lambda: self._replies.get(ref)))

    def start(self, source, pattern, **fields):
        number = next(self._searches)
        fields = {"pattern": pattern, "action": "log"} | fields
        reply = self.request("lab_search", search=number, source=source, fields=fields)
        self.current = self.current if reply["error"] else number
        return reply

    def results(self, condition=lambda results: results["state"] in FINAL):
        """The current search's first results of which the condition holds."""
        return self._wait(
            lambda: next((e for e in self.events if e["search"] == self.current and condition(e)), None)
        )

    def search(self, source, pattern, **fields):
        assert self.start(source, pattern, **fields)["error"] is None
        return self.results()

    def page(self, **fields):
        return self.request("lab_page", search=self.current, **fields)

    def lines(self, **fields):
        return self.request("lab_lines", search=self.current, **fields)

    def all_matches(self, source, pattern, **fields):
        """Oldest first."""
        results, matches = self.search(source, pattern, **fields), []
        assert results["state"] == "done", results["message"]
        while page := self.page(offset=len(matches), count=500)["matches"]:
            matches += page
        assert len(matches) == results["count"]
        return matches[::-1]

    def _wait(self, condition):
        with self._news:
            found = self._news.wait_for(condition, 60)
        assert found, str(self.events[-1:])[:2000]
        return found

    def _read(self):
        with self._connection.makefile("rb") as lines:
            for message in map(json.loads, lines):
                with self._news:
                    if message["type"] == "reply":
                        self._replies[message["ref"]] = message
                    else:
                        self.events.append(message)
                    self._news.notify_all()
