"""A dashboard's usual way: one `capture-pane` a pane every 500 ms. Arguments: tmux's socket, the triggers."""

import json
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

PERIOD = 0.5
TMUX = shutil.which("tmux")
MENU = re.compile(r"^ *(\S.*\?) *\n\s*❯ 1\. ", re.MULTILINE)


def tmux(*arguments):
    done = subprocess.run([TMUX, "-u", "-S", sys.argv[1], *arguments], capture_output=True)
    return done.stdout.decode(errors="replace")


def report(**event):
    print(json.dumps(event), flush=True)


def search(before, screen, triggers):
    """Only lines that the last capture did not have."""
    for line in (Counter(screen.split("\n")) - Counter(before.split("\n"))).elements():
        for name, pattern in triggers:
            if match := pattern.search(line):
                report(type="hit", trigger=name, text=match[0])
    if (menu := MENU.search(screen)) and menu[0] not in before:
        report(type="prompt", question=menu[1])


def main():
    triggers = [(name, re.compile(text)) for name, text in json.loads(Path(sys.argv[2]).read_bytes()).items()]
    screens = {}
    while True:
        began, first = time.monotonic(), not screens
        for pane in tmux("list-panes", "-a", "-F", "#{pane_id}").split():
            screen = tmux("capture-pane", "-pJ", "-t", pane)
            if pane in screens and screen != screens[pane]:
                search(screens[pane], screen, triggers)
            screens[pane] = screen
        report(type="ready" if first else "polled")
        time.sleep(max(0, began + PERIOD - time.monotonic()))


if __name__ == "__main__":
    main()
