"""What more profiles cost panes that have no agent, against the same engine with only three."""

import shutil
import statistics
import sys
from functools import partial
from typing import NamedTuple

from agentwire_tui.agents.profile_values import BUNDLED_FOLDER
from tests.bench.form import Comparison, alternate
from tests.bench.latency import TRIGGERS
from tests.bench.sides import Ours, cpu_seconds
from tests.bench.timeline import Write, play

THREE = ("claude", "codex", "gemini")
BUNDLED, MANY = len(list(BUNDLED_FOLDER.glob("*.yaml"))), 50
_PANES, _ROWS, _FRAME_SECONDS = 4, 30, 0.02
_WITH_OTHER_BUNDLED_FOLDER = """
import pathlib, sys
from agentwire_tui.cli import importing, main
with importing():
    from agentwire_tui.agents import profile_values
profile_values.BUNDLED_FOLDER = pathlib.Path(sys.argv.pop(1))
sys.exit(main())
"""


class Cost(NamedTuple):
    delay: float
    cpu: float
    start: float


def users_profile(number):
    """Like the manual's example, which has no hints, so that its shapes alone must rule it out."""
    return f"""
agent: agent{number}
input_box: {{opening: '^=====', prompt: '^agent{number}> ?', closing: '^=====', footer: '^ '}}
working: {{footer: thinking}}
menus: {{top: '^=====', cursor: '>', footer: '^ Enter to choose, {number} to'}}
dialogs: [{{kind: permission, body: '(?P<question>Run this.)', footer: Enter to choose}}]
"""


def with_profiles(count):
    class WithProfiles(Ours):
        def start(self):
            bundled, own = self.product.sandbox / "bundled", self.product.config.with_name("profiles")
            bundled.mkdir()
            own.mkdir()
            for file in BUNDLED_FOLDER.glob("*.yaml"):
                if count > len(THREE) or file.stem in THREE:
                    shutil.copy(file, bundled)
            for number in range(count - BUNDLED):
                (own / f"agent{number}.yaml").write_text(users_profile(number))
            flags = ["-S", str(self.product.tmux.socket)]
            self.product.command = [sys.executable, "-c", _WITH_OTHER_BUNDLED_FOLDER, str(bundled), *flags]
            super().start()

    return WithProfiles


def frame(number):
    """A table of jobs in which every row changes, as in `top`."""
    rows = [
        f"  {number + row:6} build  {(number * row) % 97:3}%  worker --shard {row}" for row in range(_ROWS)
    ]
    rows[number % _ROWS] = f"  probe {number} is ready."
    return ("\x1b[H" + "".join(f"{row}\x1b[K\r\n" for row in rows) + " q to quit").encode()


def cost(count, frames):
    with with_profiles(count).watching(_PANES, TRIGGERS, [b"\x1b[?1049h\x1b[H jobs"] * _PANES) as side:
        engine = side.processes()[:1]
        start = cpu_seconds(engine)
        writes = [
            Write(0.4 + at * _FRAME_SECONDS, side.ttys[at % _PANES], frame(at), f"probe {at} is ready.")
            for at in range(frames)
        ]
        marks = play(side, writes)
        delays = [side.wait("hit", text=mark)["received"] - at for mark, at in marks.items()]
        assert not any(event["agent"] for event in side.of("pane"))
        used = cpu_seconds(engine) - start
        return Cost(1000 * statistics.median(delays), 1000 * used / frames, 1000 * start)


def measure(effort):
    counts = effort.pick([MANY], [BUNDLED, MANY], [BUNDLED, MANY])
    sides = (partial(cost, count, effort.pick(_PANES, 200, 400)) for count in (len(THREE), *counts))
    few, *others = alternate(effort.rounds, *sides)

    def compare(measure, costs, field, at_most=None):
        ours, theirs = ([getattr(one, field) for one in side] for side in (costs, few))
        return Comparison(measure, f"{len(THREE)} profiles", "ms", ours, theirs, at_most)

    for count, costs in zip(counts, others, strict=True):
        yield compare(f"Line to hit, painted pane with no agent, {count} profiles", costs, "delay", 1.1)
        yield compare(f"CPU for a frame with no agent, {count} profiles", costs, "cpu", 1.1)
        yield compare(f"CPU to start, {count} profiles", costs, "start")
