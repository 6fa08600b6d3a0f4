"""How many lines fire that each show for one frame of 5 ms."""

from functools import partial

from tests.bench.form import Comparison
from tests.bench.latency import PANES, TRIGGERS
from tests.bench.sides import Ours
from tests.bench.timeline import Write, play, screen_of

_FRAME_SECONDS = 0.005
_LAST = "probe 9999 is ready."
SCENES = {
    "a full-screen program": (b"\x1b[?1049h\x1b[Hjobs\x1b[9;1Hq to quit", "\x1b[5;1H\x1b[2K{}"),
    "Claude Code": (screen_of("claude-working"), "\x1b[H\r\x1b[9B\x1b[K● {}\x1b[40;1H\x1b[38;3H"),
}


def lines_found(screen, frame, count):
    texts = [f"probe {number} is ready." for number in range(count)]
    with Ours.watching(PANES, TRIGGERS, [screen]) as side:
        write = partial(Write, tty=side.ttys[0])
        frames = enumerate(frame.format(text).encode() for text in [*texts, _LAST])
        play(side, [write(0.4 + number * _FRAME_SECONDS, data=data) for number, data in frames])
        side.wait("hit", text=_LAST)
        found = [hit["text"] for hit in side.of("hit")][:-1]
    assert len(set(found)) == len(found), found
    return len(found)


def measure(effort):
    count = effort.pick(10, 100, 100)
    for name, (screen, frame) in SCENES.items():
        found = [lines_found(screen, frame, count) for _ in range(effort.rounds)]
        yield Comparison(
            f"Lines that show for one frame, in {name}",
            "all",
            "lines",
            found,
            [count] * len(found),
            at_least=1,
        )
