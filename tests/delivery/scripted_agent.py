"""Run in a pane: an agent that looks like Claude Code, and logs what it is given.

Its folder holds `log`, and the FIFO `orders`, whose lines set its state: see `Agent.obey`.
"""

import codecs
import json
import os
import re
import select
import shutil
import sys
import termios
import time
import tty
from pathlib import Path

KEY = re.compile(r"\x1b\[200~(.*?)\x1b\[201~|(?!\x1b\[2)(.)", re.DOTALL)


class Agent:
    def __init__(self, folder):
        self.folder = folder
        self.transcript = [" Claude Code v2"]
        self.state, self.draft, self.suggestion, self.last_prompt = "idle", "", "", ""
        self.quirks = set()
        self.asked = 0

    def log(self, kind, text):
        with (self.folder / "log").open("a") as log:
            print(json.dumps([kind, text]), file=log)

    def obey(self, order):
        word, _, rest = order.partition(" ")
        if word in ("idle", "working", "asking", "strange"):
            self.state = word
            self.asked += word == "asking"
        elif word == "suggest":
            self.suggestion = rest
        elif word == "say":
            self.transcript += ["", f"● {rest}"]
        elif word == "exit":
            raise SystemExit
        else:
            self.quirks.add(word)
        self.paint()
        self.log("obeyed", order)

    def has_quirk(self, name):
        """Each acts once."""
        return name in self.quirks and not self.quirks.discard(name)

    def paste(self, text):
        self.log("paste", text := text.replace("\r", "\n"))
        if self.has_quirk("late"):
            time.sleep(10)
        if self.state != "asking":
            self.draft += text
        if self.has_quirk("ask-on-paste"):
            self.obey("asking")

    def press(self, key):
        self.log("key", key)
        if self.state == "asking":
            if key in "12\r" and not self.has_quirk("deaf"):
                self.log("answer", key)
                self.transcript += ["", f"● Ran step {self.asked}"]
                self.state = "idle"
                if self.has_quirk("ask-again"):
                    self.obey("asking")
        elif key == "\x1b" and self.state == "working":
            self.state, self.draft = "idle", self.last_prompt
        elif key == "\x15":
            self.draft = self.draft[: self.draft.rfind("\n") + 1]
        elif key == "\x7f":
            self.draft = self.draft[:-1]
        elif key != "\r":
            self.draft += key
        elif (text := self.draft or self.suggestion) and not self.has_quirk("deaf"):
            self.log("message", text)
            self.transcript += ["", "❯ " + text.partition("\n")[0][:60]]
            self.draft, self.suggestion, self.last_prompt = "", "", text

    def bottom(self, rule):
        if self.state == "strange":
            return ["  Pick a theme", "  ◦ dark", "  ◦ light", f"  Filter: {self.draft}"]
        if self.state == "asking":
            question = [" Bash command", "", f"   make step-{self.asked}", "", " Do you want to proceed?"]
            return [rule, *question, " ❯ 1. Yes", "   2. No", "", " esc to cancel"]
        shown = (
            f"[Pasted text #1 +{self.draft.count(chr(10))} lines]" if len(self.draft) > 800 else self.draft
        )
        box = "❯\xa0" + (shown.replace("\n", "\n  ") or f"\x1b[2m{self.suggestion}\x1b[0m")
        footer = "  esc to interrupt" if self.state == "working" else "  ? for shortcuts"
        return [rule, *box.split("\n"), rule, footer]

    def paint(self):
        width, height = shutil.get_terminal_size()
        rows = [*self.transcript, "", "", *self.bottom("─" * width)][-height:]
        print("\x1b[H" + "\x1b[K\r\n".join(row for row in rows).replace("─\x1b[K", "─") + "\x1b[J\r", end="")
        sys.stdout.flush()

    def run(self):
        orders, unread = os.open(self.folder / "orders", os.O_RDWR), ""
        decode = codecs.getincrementaldecoder("utf-8")().decode
        while True:
            self.paint()
            if orders in select.select([0, orders], [], [])[0]:
                for order in os.read(orders, 4096).decode().splitlines():
                    self.obey(order)
                continue
            if not (typed := os.read(0, 65536)):
                return
            unread += decode(typed)
            while key := KEY.match(unread):
                unread = unread[key.end() :]
                self.press(key[2]) if key[1] is None else self.paste(key[1])


if __name__ == "__main__":
    modes = termios.tcgetattr(0)
    tty.setraw(0)
    print("\x1b[?2004h\x1b[2J", end="")
    try:
        Agent(Path(sys.argv[1])).run()
    finally:
        print("\x1b[?2004l\r")
        termios.tcsetattr(0, termios.TCSANOW, modes)
