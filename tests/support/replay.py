"""Lists the recordings, and plays one into a pane. Run as a script, this file is the player."""

import json
import os
import re
import shlex
import signal
import sys
import time
import tty
from functools import cache
from pathlib import Path

RECORDINGS = Path(__file__).resolve().parents[1] / "recordings"
NAMES = sorted(cast.stem for cast in RECORDINGS.glob("*.cast"))
IS_LONG_TIER = os.environ.get("RECORDINGS") == "all"


def label(name):
    return json.loads((RECORDINGS / f"{name}.json").read_text())


def cast(name):
    """Returns a recording's first size, and its events as (seconds, kind, text)."""
    header, *events = map(json.loads, filter(None, (RECORDINGS / f"{name}.cast").read_text().split("\n")))
    return (header["width"], header["height"]), events


@cache
def sample(*cases):
    """For a costly test: the smallest recording of each case and version of a CLI, or all in the long tier.

    A recording with a resize is only for tests in memory.
    """
    plain = [name for name in NAMES if '"r", "' not in (RECORDINGS / f"{name}.cast").read_text()]
    if IS_LONG_TIER:
        return plain
    chosen = {}
    for name in sorted(plain, key=lambda name: (RECORDINGS / f"{name}.cast").stat().st_size):
        for case in (case for case in cases if re.search(rf"(?<!-ask)-{case}-", name)):
            chosen.setdefault((name.partition("-")[0], label(name)["version"], case), name)
    return sorted({*chosen.values()})


class Replay:
    """`name` is a recording's name or a cast's path. With `hold`, nothing is printed before `go()`.

    `speed` 1 keeps the original timing and None plays everything at once. The pane stays open afterwards.
    """

    def __init__(self, tmux, name, speed=None, hold=False, session=None):
        self.tmux = tmux
        self.cast = name if isinstance(name, Path) else RECORDINGS / f"{name}.cast"
        header = json.loads(self.cast.read_text().partition("\n")[0])
        session = session or self.cast.stem
        self._go, self._done = (tmux.socket.with_name(f"{session}.{end}") for end in ("go", "done"))
        self._done.unlink(missing_ok=True)
        self._go.unlink(missing_ok=True)
        if not hold:
            self.go()
        player = [sys.executable, "-IS", __file__, self.cast, speed or "inf", self._go, self._done]
        command = "exec " + shlex.join(map(str, player))
        self.pane = tmux.new_session(session, command, (header["width"], header["height"]))

    def go(self):
        self._go.touch()

    def finished(self):
        """Whether everything is played and, for a labelled recording, tmux shows its last screen."""
        expected = self.cast.with_suffix(".screen.txt")
        if not self._done.exists():
            return False
        return not expected.exists() or self.tmux.screen(self.pane) == expected.read_text()

    def wait(self, timeout=60):
        from tests.support.waiting import wait_for  # not on the player's path

        wait_for(self.finished, timeout, lambda: self.tmux.screen(self.pane))
        return self


def _play(cast, speed, go, done):
    tty.setraw(0)
    events = [json.loads(line) for line in Path(cast).read_text(encoding="utf-8").split("\n")[1:] if line]
    while not Path(go).exists():
        time.sleep(0.01)
    start = time.monotonic()
    for moment, _, text in events:
        time.sleep(max(0, start + moment / float(speed) - time.monotonic()))
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()
    Path(done).touch()
    signal.pause()


if __name__ == "__main__":
    _play(*sys.argv[1:])
