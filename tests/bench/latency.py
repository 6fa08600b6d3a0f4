"""From a write in a pane to the event at a client, among ten panes and with 100 triggers."""

import contextlib
import os
import signal
import statistics
import subprocess
from functools import partial

from tests.bench import workload
from tests.bench.form import Comparison, alternate
from tests.bench.sides import ORCHESTRATOR_PYTHON, Naive, Orchestrator, Ours, Poller
from tests.bench.timeline import Write, play, screen_of, spinner
from tests.support.replay import RECORDINGS

RECORDED_DIALOG = RECORDINGS / "claude-ask-single-120x40.screen.txt"
PANES = 10
TRIGGERS = workload.triggers(99) | {"probe": r"probe \d+ is ready\."}
_GOLDEN = 0.6180339887
_SETTLE_SECONDS = 0.4


def _moments(count, gap):
    """They span a whole number of the poller's periods, and meet each phase of it equally often."""
    return [_SETTLE_SECONDS + gap * (number + 0.3 * (number * _GOLDEN % 1)) for number in range(count)]


def _milliseconds(side, writes, type="hit", field="text"):
    """Checks that the side reports each probe once."""
    marks = play(side, writes)
    delays = [1000 * (side.wait(type, **{field: mark})["received"] - at) for mark, at in marks.items()]
    found = [event[field] for event in side.of(type) if event.get("trigger", "probe") == "probe"]
    assert sorted(found) == sorted(marks), f"{side.name} found {found}"
    return delays


def _plain_probes(side, count):
    texts = [f"probe {number} is ready." for number in range(count)]
    return [
        Write(at, side.ttys[0], f"\x1b[32mok\x1b[0m {text}\n".encode(), text)
        for at, text in zip(_moments(count, 0.025), texts, strict=True)
    ]


def plain(kind, effort):
    with kind.watching(PANES, TRIGGERS) as side:
        return _milliseconds(side, _plain_probes(side, effort.pick(4, 60, 100)))


def beside_a_flood(kind, effort):
    with kind.watching(PANES, TRIGGERS) as side:
        log = side.product.sandbox / "flood.log"
        log.write_bytes(workload.log(effort.pick(0.1, 2, 2), 99).data)
        loop = f"while cat {log}; do :; done"
        with subprocess.Popen(["sh", "-c", loop], stdout=side.ttys[1], start_new_session=True) as flood:
            try:
                return _milliseconds(side, _plain_probes(side, effort.pick(4, 40, 60)))
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(flood.pid, signal.SIGKILL)


def painted(kind, effort, spinning=False):
    """Two recordings of Claude Code at work, into which replies are drawn as it draws them."""
    with kind.watching(PANES, TRIGGERS, [screen_of("claude-working")] * 2) as side:
        writes = []
        for number, at in enumerate(_moments(effort.pick(2, 20, 20), 0.175)):
            row = 9 + number // 2 * 2
            drawn = f"\x1b[H\r\x1b[{row}B● probe\x1b[1C{number}\x1b[1Cis\x1b[1Cready.\x1b[40;1H\x1b[38;3H"
            writes.append(Write(at, side.ttys[number % 2], drawn.encode(), f"probe {number} is ready."))
        for number, tty in enumerate(side.ttys[:2] if spinning else ()):
            writes += spinner("claude", tty, at, offset=number * 0.05)
        return _milliseconds(side, writes)


def scrolling(kind, effort):
    """Claude Code's screen is full, so that each new line moves all the others."""
    with kind.watching(PANES, TRIGGERS, [screen_of("claude-working")] * 2) as side:
        lines = [[f"Line {number} of the reply." for number in range(30)] for _ in range(2)]

        def frame(pane):
            rows = "".join(f"\r\n\x1b[K  {line}" for line in lines[pane][-30:])
            return f"\x1b[H{rows}\x1b[40;1H\x1b[38;3H".encode()

        writes = [Write(0, side.ttys[pane], frame(pane)) for pane in range(2)]
        for number, at in enumerate(_moments(effort.pick(2, 20, 20), 0.175)):
            lines[number % 2].append(text := f"probe {number} is ready.")
            writes.append(Write(at, side.ttys[number % 2], frame(number % 2), text))
        return _milliseconds(side, writes)


def dialog(kind, effort):
    """A recorded question of Claude Code's takes the place of its input box, once in each pane."""
    with kind.watching(PANES, TRIGGERS, [screen_of("claude-working")] * PANES) as side:
        rows = RECORDED_DIALOG.read_text().rstrip("\n").split("\n")
        frame = "".join(f"\x1b[{number}H{row}\x1b[K" for number, row in enumerate(rows, 1)) + "\x1b[J"
        writes = []
        for number, at in enumerate(_moments(effort.pick(2, PANES, PANES), 0.15)):
            question = f"Which database should service {number} use?"
            drawn = frame.replace("Which database should the service use?", question)
            writes.append(Write(at, side.ttys[number], drawn.encode(), question))
        if kind is not Orchestrator:
            return _milliseconds(side, writes, "prompt", "question")
        moments = enumerate(play(side, writes).values())
        return [1000 * (side.wait("waiting_user_answer", pane=f"%{n}")["received"] - at) for n, at in moments]


def measure(effort):
    def run(scene, *kinds):
        return alternate(effort.rounds, *(partial(scene, kind, effort) for kind in kinds))

    def medians(rounds):
        return [statistics.median(delays) for delays in rounds]

    ours, poller, naive = run(plain, Ours, Poller, Naive)
    yield Comparison("Line to hit, plain pane", "poller", "ms", medians(ours), medians(poller), 1 / 200)
    slowest = [statistics.quantiles(delays, n=100, method="inclusive")[-1] for delays in ours]
    yield Comparison(
        "Line to hit, plain pane, p99", "poller's median", "ms", slowest, medians(poller), 1 / 30
    )
    yield Comparison("Line to hit, plain pane", "naive watcher", "ms", medians(ours), medians(naive))
    for title, scene, times in (
        ("Line to hit, painted pane", painted, 150),
        ("Line to hit, painted pane with a spinner", partial(painted, spinning=True), 150),
        ("Line to hit, painted pane that scrolls", scrolling, None),
        ("Dialog to prompt event", dialog, 10),
        ("Line to hit while another pane floods", beside_a_flood, 10),
    ):
        yield Comparison(title, "poller", "ms", *map(medians, run(scene, Ours, Poller)), times and 1 / times)
    if ORCHESTRATOR_PYTHON:
        yield Comparison(
            "Dialog to prompt event", Orchestrator.name, "ms", *map(medians, run(dialog, Ours, Orchestrator))
        )
