"""A full-screen program that asks with buttons: painted_agent.py LOG MANNER. It logs each key that it gets.

The manners are `arrows`, `tab` (only Tab moves), `frozen` (nothing does), `unmarked`, `letters`, and
`question`, a list whose last row takes text.
"""

import os
import select
import sys
import time
import tty
from pathlib import Path

LABELS = ("Allow", "Allow always", "Deny")
NAMES = {
    "\x1b[B": "Down",
    "\x7f": "BSpace",
    "\x1b[C": "Right",
    "\x1b[D": "Left",
    "\t": "Tab",
    "\x1b[Z": "BTab",
    "\r": "Enter",
}


def dialog(manner, marked, seconds, typed):
    if manner == "question":
        rows = ["Redis", "SQLite", f"{typed}|" if typed else "Type a response..."]
        return [
            "Which store?",
            *(f"\x1b[36m> {row}\x1b[0m" if n == marked else f"  {row}" for n, row in enumerate(rows)),
        ]
    if manner == "letters":
        return ["$ make deploy", "Allow this command? (y/n)", "", "model · 3k tokens"]
    fills = ["7" if index == marked and manner != "unmarked" else "0" for index in range(len(LABELS))]
    buttons = "  ".join(f"\x1b[{fill}m {label} \x1b[0m" for fill, label in zip(fills, LABELS, strict=True))
    return ["─" * 60, f" Permission required ({seconds:.0f}s)", " $ make deploy", "", f" {buttons}"]


def main(log, manner):
    tty.setraw(0)
    marked, began, outcome, typed = 0, time.monotonic(), None, ""
    steps = {"arrows": {"Right": 1, "Left": -1}, "tab": {"Tab": 1, "BTab": -1}, "question": {"Down": 1}}.get(
        manner, {}
    )
    os.write(1, b"\x1b[?1049h\x1b[?25l")
    while True:
        seconds = time.monotonic() - began
        spinner = "⠋⠙⠹⠸"[int(seconds * 10) % 4]
        rows = (
            [f"You chose {outcome}."]
            if outcome
            else [f"{spinner} Deploying", *dialog(manner, marked, seconds, typed)]
        )
        os.write(1, ("\x1b[H" + "\x1b[K\r\n".join(rows) + "\x1b[J").encode())
        if not select.select([0], [], [], None if outcome else 0.1)[0]:
            continue
        key = os.read(0, 1024).decode()
        key = NAMES.get(key, key)
        with Path(log).open("a") as file:
            print(key, file=file)
        marked = (marked + steps.get(key, 0)) % len(LABELS)
        if manner == "question" and (typed or key[0] not in "123"):  # or the digit chooses
            outcome = typed.strip() if key == "Enter" else None
            typed = typed[:-1] if key == "BSpace" else typed if key in NAMES.values() else typed + key
            continue
        outcome = outcome or {"Enter": LABELS[marked], "y": "Yes", "n": "No"}.get(key)


if __name__ == "__main__":
    main(*sys.argv[1:])
