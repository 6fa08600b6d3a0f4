"""The delivery tests' agent, with an echo, wrapping and an Escape like Claude Code's."""

import json
import os
import runpy
import shutil
import signal
import sys
import textwrap
import tty
from pathlib import Path

Base = runpy.run_path(str(Path(__file__).parents[1] / "delivery/scripted_agent.py"))["Agent"]


class Agent(Base):
    def obey(self, order):
        word, _, rest = order.partition(" ")
        if word == "write":
            first, *others = json.loads(rest).split("\n")
            self.transcript[-1] += first
            self.transcript += others
        super().obey(order)

    def press(self, key):
        if key == "\x1b" and not self.has_quirk("unanswered"):
            self.log("key", key)
            if self.state in ("working", "asking") and not self.has_quirk("stubborn"):
                self.transcript += ["  ⎿  Interrupted · What should Claude do instead?"]
                self.state = "idle"
            return
        typed = self.draft
        super().press(key)
        if key == "\r" and typed and not self.draft:
            self.transcript[-1:] = ("❯ " + typed.replace("\n", "\n  ")).split("\n")
            if typed == "/cle":  # Enter completes it
                self.transcript = self.transcript[:1]

    def bottom(self, rule):
        rows = super().bottom(rule)
        return [part for row in rows for part in (wrapped(row, len(rule)) if len(row) > len(rule) else [row])]

    def paint(self):
        lines, width = self.transcript, shutil.get_terminal_size().columns
        self.transcript = [row for line in lines for row in wrapped(line, width)]
        super().paint()
        self.transcript = lines


def wrapped(line, width):
    return textwrap.wrap(line, width - 1, subsequent_indent="  ", break_on_hyphens=False) or [""]


if __name__ == "__main__":
    for name in ("COLUMNS", "LINES"):
        os.environ.pop(name, None)
    tty.setraw(0)
    print("\x1b[?1049h\x1b[?2004h", end="")
    agent = Agent(Path(sys.argv[1]))
    signal.signal(signal.SIGWINCH, lambda *_: (agent.folder / "orders").write_text("repaint\n"))
    try:
        agent.run()
    finally:
        print("\x1b[?1049l\x1b[?2004l\r")
