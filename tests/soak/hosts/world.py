"""A hub, its hosts behind real sshds, and a record of all that happened on them."""

import contextlib
import json
import random
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import psutil

from agentwire_tui.protocol.engine_lock import is_locked
from tests.soak.hosts.errands import ERRANDS, print_lines
from tests.soak.hosts.machine import PATIENCE, POSTED_EVERY, Machine, number_of
from tests.soak.world import is_alive
from tests.support.subscriber import Subscriber
from tests.support.waiting import wait_for

TIMEOUT = 1.5  # of a link. A busy machine makes it end unplanned, which is just one more fault.


def sessions_of(listener):
    """Returns sshd's own processes. An engine that a bridge has started is a descendant too."""
    found = []
    for process in listener.children(recursive=True):
        with contextlib.suppress(psutil.Error):
            if process.name().startswith("sshd"):
                found.append(process)
    return found


class Webhook(HTTPServer):
    """Keeps the time and the matched text of each post."""

    def __init__(self):
        self.posts = posts = []

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                with contextlib.suppress(ValueError, OSError):  # the hub may be killed in the middle
                    body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)))
                    posts.append((time.time(), body["match"]))
                    self.wfile.write(b"HTTP/1.0 204 No Content\r\n\r\n")

        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/"
        threading.Thread(target=self.serve_forever, daemon=True).start()


class World:
    def __init__(self, product, far_hosts, seed):
        self.seed, self.random = seed, random.Random(seed)
        self.near = Machine("near", product)
        self.hosts = [Machine(name, far) for name, far in far_hosts.items()]
        self.machines = [self.near, *self.hosts]
        self.watches, self.history, self.processes, self.statuses = [], [], set(), {}
        self._errands, self._errands_end, self._errors = [], threading.Event(), []

    def __enter__(self):
        self.webhook = Webhook()
        return self

    def __exit__(self, *_):
        self._errands_end.set()
        self.webhook.shutdown()
        self.webhook.server_close()
        for watch in self.watches:
            watch.close()

    def start(self):
        self.near.product.configure(
            {"hosts": {host.name: host.product.settings | {"timeout": TIMEOUT} for host in self.hosts}},
            number=r"N-\w+-\d+\.",
            posting={
                "pattern": r"N-\w+-\d*[05]\.",
                "action": {"action": "webhook", "url": self.webhook.url, "retries": 0, "timeout": PATIENCE},
            },
            typing={
                "pattern": r"N-(\w+-(?:0|\d*[05]0))\.",
                "action": {"action": "send_keys", "keys": "Typed for {0}", "target": "typist"},
            },
        )
        self.near.asker.order("asking")  # for an answer that goes astray
        for host in self.hosts:
            host.product.fork_engine()
        self.start_hub()
        self.near.request("stay")
        self.wait_until_up()
        for machine in self.machines:
            machine.find_engine()
            self.watch.wait_for_pane(machine.id_of(machine.counter), PATIENCE)
            for agent in (machine.reader, machine.asker, machine.typist):
                self.watch.wait_for_pane(machine.id_of(agent), PATIENCE, agent="claude")
            self._begin(print_lines, machine, pause=(0.1, 0.3) if machine is self.near else (0.02, 0.16))
        for host in self.hosts:
            for errand in ERRANDS:
                self._begin(errand, host, pause=(0.2, 1.8))
        self.recover()

    def start_hub(self):
        hub = self.near.product
        # The threads of a killed engine may hold these for a moment.
        wait_for(lambda: not is_locked(hub.paths.lock) and not hub.is_listening(), PATIENCE)
        self.watches.append(Subscriber(hub))
        self.near.find_engine()

    @property
    def watch(self):
        return self.watches[-1]

    def events(self, type, **fields):
        return [event for watch in self.watches for event in watch.of(type, **fields)]

    def last(self, types, **fields):
        """Returns the present hub's last such event, or None."""
        events = reversed(self.watch.events)
        return next((e for e in events if e["type"] in types and fields.items() <= e.items()), None)

    def last_prompt(self, pane):
        """A prompt that stays open while its engine restarts gets its new serial in a `prompt_changed`."""
        events = (e for e in reversed(self.watch.events) if e["type"] in ("prompt", "prompt_changed"))
        return next((each for e in events if (each := e.get("prompt", e))["pane"] == pane), None)

    def is_up(self, host):
        return (self.last(("host",), host=host.name) or {}).get("state") == "up"

    def wait(self, condition):
        return wait_for(condition, PATIENCE, lambda: f"{self._errors}\n{self.watch.describe()}")

    def wait_until_up(self):
        """Asking for the hosts cuts a pause short, which grows when one link after another ends."""
        self.wait(lambda: all(each["state"] == "up" for each in self.near.request("hosts")["hosts"]))

    def link_of(self, host):
        """Waits until the host's link is one ssh and one bridge, and returns its processes by their roles."""

        def find():
            port = str(host.product.sshd.port)
            with contextlib.suppress(psutil.Error):
                ssh = [each for each in self.near.engine.children() if port in each.cmdline()]
                listener = psutil.Process(host.product.sshd.process.pid)
                below = listener.children(recursive=True)
                self.processes.update(ssh, below)
                bridge = [each for each in filter(is_alive, below) if each.cmdline()[-1:] == ["bridge"]]
                if len(ssh) == len(bridge) == 1 and self.is_up(host):
                    return {"ssh": ssh, "session": sessions_of(listener), "bridge": bridge}
            self.near.request("hosts")
            return None

        return self.wait(find)

    def recover(self):
        """Returns once every machine's newest line is a hit here."""
        for machine in self.machines:
            self._wait_for_line(machine, len(machine.times) - 1)
        for machine in self.machines:
            machine.find_engine()
            machine.erase_leftovers()
            self.processes.update([machine.engine], machine.engine.children(recursive=True))
            if machine.kills and not machine.kills[-1].lines_when_back:
                machine.kills[-1].lines_when_back = len(machine.times)
        self._note_statuses()
        assert not self._errors, self._errors

    def finish(self):
        for host in self.hosts:
            self._wait_for_one_of_everything(host)
        self._errands_end.set()
        for errand in self._errands:
            errand.join(PATIENCE)
        for machine in self.machines:  # so that the last post meets no fault
            for _ in range(POSTED_EVERY):
                machine.print_line()
        self.recover()
        self._wait_tidying(lambda: not any(machine.request("status")["queued"] for machine in self.machines))
        for machine in self.machines:
            last = machine.line((len(machine.times) - 1) // POSTED_EVERY * POSTED_EVERY)
            self.wait(lambda last=last: any(text == last for _, text in reversed(self.webhook.posts)))
        for host in self.hosts:
            host.own_feed = host.request("feed")["entries"]
            self._pass_a_fence(host)
            self.link_of(host)
        self.stored_hits = self.near.request("hits", limit=1_000_000)["hits"]
        self.stored_feed = self.near.request("feed")["entries"]
        self._note_statuses()
        for machine in self.machines:
            machine.product.run("stop")

    def survivors(self):
        """Returns the processes that were part of an engine or a link, or that name an engine's socket."""
        sockets = [str(machine.tmux.socket) for machine in self.machines]
        lines = ((each, " ".join(each.info["cmdline"] or ())) for each in psutil.process_iter(["cmdline"]))
        ours = {each for each, line in lines if "agentwire_tui" in line and any(s in line for s in sockets)}
        return [process for process in self.processes | ours if is_alive(process)]

    def _wait_for_line(self, machine, number):
        def has_come():
            if not all(map(self.is_up, self.hosts)):
                self.near.request("hosts")
            hit = self.last(("hit",), trigger="number", pane=machine.id_of(machine.counter))
            return hit and number_of(hit["text"]) >= number

        self.wait(has_come)

    def _pass_a_fence(self, host):
        """Returns once all that the host has reported so far is here."""
        host.counter.print("FENCE-0.\n")
        self.wait(lambda: self.last(("hit",), trigger="fence", pane=host.id_of(host.counter)))

    def _note_statuses(self):
        """The queue drops old messages, and a new hub may finish one before it has a subscriber."""
        for delivery in self.near.request("queue")["deliveries"]:
            self.statuses[delivery["id"]] = delivery

    def _wait_tidying(self, condition):
        def is_met():
            for machine in self.machines:
                machine.erase_leftovers()
            self.wait_until_up()
            return condition()

        self.wait(is_met)

    def _wait_for_one_of_everything(self, host):
        """So that no verdict holds only because nothing has happened."""
        self._wait_tidying(lambda: host.reader.log("message"))
        self._wait_tidying(lambda: host.typist.log("message"))
        self._wait_tidying(lambda: any(answer.outcome == "done" for answer in host.answers))
        self._wait_tidying(lambda: self.events("turn", pane=host.id_of(host.reader)))

    def _begin(self, errand, machine, pause):
        choose = random.Random(f"{self.seed} {errand.__name__} {machine.name}")

        def repeat():
            try:
                while not self._errands_end.wait(choose.uniform(*pause)):
                    errand(self, machine, choose)
            except Exception as error:
                self._errors.append(error)
                raise

        self._errands.append(threading.Thread(target=repeat, daemon=True))
        self._errands[-1].start()
