"""One machine's panes. All machines have the same names and ids, so that a mix-up finds a pane."""

import contextlib
import time
from dataclasses import dataclass, field

import psutil

from agentwire_tui.protocol.launch import connect_if_running
from agentwire_tui.protocol.wire import EngineLeft, EngineUnavailable
from tests.delivery.conftest import ScriptedAgent
from tests.soak.world import is_alive, tmux_settings
from tests.support.printer import Printer
from tests.support.raw_client import RawClient
from tests.support.waiting import wait_for

PATIENCE = 120
POSTED_EVERY, TYPED_EVERY = 5, 50  # lines


def number_of(line):
    return int(line.rstrip(".").rpartition("-")[2])


@dataclass
class Kill:
    """The end of an engine, placed by times and by how many lines its machine had printed."""

    kept_until: int  # no line before this may be lost
    time_before: float
    lines_before: int
    time_after: float
    lines_after: int
    lines_when_back: int = 0
    warnings: list[str] = field(default_factory=list)


class Machine:
    """`reader` gets messages and works, `asker` asks, and `typist` gets what a trigger types."""

    def __init__(self, name, product):
        self.name, self.product, self.tmux = name, product, product.tmux
        self.paths = product.paths
        self.suffix = "" if name == "near" else f"@{name}"
        self.folder = product.sandbox / "soak"
        self.folder.mkdir()
        self.reader, self.asker, self.typist = (
            ScriptedAgent(self.tmux, self.folder / name) for name in ("reader", "asker", "typist")
        )
        self.counter, self.times = Printer(self.tmux, "counter"), []  # when each line was printed
        self.tmux("set-hook", "-g", "after-rename-window", "set -g @renamed 1")
        self.tmux("set-buffer", "-b", "mine", "the user's own")
        self.settings = self.tmux_settings()
        self.kills, self.messages, self.answers, self.own_statuses = [], [], [], {}

    def id_of(self, pane):
        return pane.pane + self.suffix

    def line(self, number):
        return f"N-{self.name}-{number}."

    def print_line(self):
        """It is counted first, so that no engine can have seen a line that is not."""
        self.times.append(time.time())
        self.counter.print(self.line(len(self.times) - 1) + "\n")

    def tmux_settings(self):
        panes = [each.pane for each in (self.reader, self.asker, self.typist, self.counter)]
        sizes = self.tmux("list-panes", "-aF", "#{pane_id} #{pane_width}x#{pane_height} #{pane_in_mode}")
        return tmux_settings(self.tmux, panes) + sizes

    def connect(self):
        """Returns None if no engine listens. Its requests wait for as long as the engine is suspended."""
        with contextlib.suppress(EngineUnavailable):
            if connection := connect_if_running(self.paths):
                connection.settimeout(PATIENCE)
                return RawClient(connection)
        return None

    def request(self, name, /, **fields):
        with wait_for(self.connect, PATIENCE) as client:
            return client.request(name, **fields)

    def find_engine(self):
        self.engine = psutil.Process(self.request("status")["pid"])

    def kill_engine(self, kept_until=0):
        before = time.time(), len(self.times)
        self.engine.kill()
        wait_for(lambda: not is_alive(self.engine), PATIENCE)
        self.kills.append(Kill(kept_until, *before, time.time(), len(self.times)))

    def erase_leftovers(self):
        """As a person would, erases the text that a killed engine has left in an input box."""
        before = {agent: (agent.folder / "log").read_bytes() for agent in (self.reader, self.typist)}
        try:
            queue = self.request("queue")["deliveries"]
        except EngineLeft:
            return
        self.own_statuses |= {delivery["text"]: delivery["status"] for delivery in queue}
        for agent, log in before.items():
            its = [delivery for delivery in queue if delivery["pane"] == agent.pane]
            is_held = any(each["status"] == "held" and "draft" in each["reason"] for each in its)
            is_typed_into = any(each["status"] == "injecting" for each in its)
            has_draft = log.rfind(b'["paste"') > max(log.rfind(b'["message"'), log.rfind(b'"\\u0015"'))
            if is_held and has_draft and not is_typed_into:
                erased = agent.log("key").count("\x15")
                self.tmux.keys(agent.pane, "C-u")
                wait_for(lambda: agent.log("key").count("\x15") > erased, PATIENCE)  # noqa: B023
