"""A link that can lose one request or its reply, as when a network goes at the worst moment."""

import sys

from tests.support.waiting import wait_for

_RELAY = """
import os, subprocess, sys, threading
order, gate, *command = sys.argv[1:]
bridge = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
is_deaf = False
def pass_requests():
    global is_deaf
    for line in sys.stdin.buffer:
        name, lost = open(order).read().split() if os.path.exists(order) else ("", "")
        if name and f'"request": "{name}"'.encode() in line:
            is_deaf = True
            open(gate, "w").close()
            os.unlink(order)
            if lost == "request":
                continue
        bridge.stdin.write(line)
        bridge.stdin.flush()
    os._exit(0)
threading.Thread(target=pass_requests, daemon=True).start()
for line in bridge.stdout:
    if not is_deaf:
        sys.stdout.buffer.write(line)
        sys.stdout.buffer.flush()
os._exit(0)
"""


class LossyLink:
    """A hub and one host. After a loss the link is silent, and no other opens until `mend`."""

    def __init__(self, hub, far):
        self.hub, self.far, self._order = hub, far, far.sandbox / "lose"
        (script := far.sandbox / "relay.py").write_text(_RELAY)
        relay = [sys.executable, "-IS", str(script), str(self._order), str(far.gate)]
        self.settings = far.settings | {"command": [*relay, *far.settings["command"]], "timeout": 120}
        hub.configure({"hosts": {"build": self.settings}})

    def start(self):
        """Starts the hub, as one that stays."""
        self.far.fork_engine()
        watch = self.hub.watch()
        self.hub.request("stay")
        return watch

    def lose(self, name, what):
        """`what` is `request` or `reply`."""
        self._order.with_suffix(".new").write_text(f"{name} {what}")
        self._order.with_suffix(".new").rename(self._order)

    def wait_for_loss(self):
        wait_for(lambda: not self._order.exists(), 60)

    def cut(self):
        self.far.cut_link()
        wait_for(lambda: self.hub.request("status")["hosts_not_up"], 60)

    def wait_until_up(self):
        wait_for(lambda: self.hub.request("hosts")["hosts"][0]["state"] == "up", 90)

    def mend(self):
        self.far.fork_engine()
        self.far.mend_link()
        self.wait_until_up()

    def wait_until_known(self, *panes):
        """Returns once the hub has all that the host has said of these panes so far."""
        self.wait_until_up()
        for pane in panes * 2:  # the host describes a pane just after a reply that follows its change
            self.hub.request("explain", target=pane)
