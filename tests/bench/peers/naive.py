"""`pipe-pane`, strip, then a loop over the triggers for each line. Arguments: tmux's socket, the triggers."""

import json
import os
import re
import select
import subprocess
import sys
from pathlib import Path

ESCAPE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\r")


def report(**event):
    print(json.dumps(event), flush=True)


def main():
    tmux = ["tmux", "-S", sys.argv[1]]
    triggers = [(name, re.compile(text)) for name, text in json.loads(Path(sys.argv[2]).read_bytes()).items()]
    unfinished = {}
    for pane in subprocess.check_output([*tmux, "list-panes", "-a", "-F", "#{pane_id}"]).decode().split():
        fifo = f"{sys.argv[1]}.{pane[1:]}.fifo"
        os.mkfifo(fifo)
        subprocess.check_call([*tmux, "pipe-pane", "-t", pane, f"exec cat >{fifo}"])
        unfinished[os.open(fifo, os.O_RDONLY)] = b""
    report(type="ready")
    while True:
        for fd in select.select(unfinished, [], [])[0]:
            block, _, unfinished[fd] = (unfinished[fd] + os.read(fd, 1 << 16)).rpartition(b"\n")
            for line in ESCAPE.sub("", block.decode(errors="replace")).split("\n"):
                for name, pattern in triggers:
                    if match := pattern.search(line):
                        report(type="hit", trigger=name, text=match[0])


if __name__ == "__main__":
    main()
