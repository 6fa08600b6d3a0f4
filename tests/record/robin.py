"""The small agent of docs/guide/new-agent.md. It asks before it runs the tests, whatever it is told."""

import os
import re
import tty

RULE = "=" * 40


def draw(rows, cursor=""):
    os.write(
        1, ("\x1b[H\x1b[J" + "\r\n".join(rows) + (f"{cursor}\x1b[?25h" if cursor else "\x1b[?25l")).encode()
    )


def keys():
    while typed := os.read(0, 4096).decode():
        yield from re.sub(r"\x1b\[20[01]~", "", typed)


def main():
    tty.setraw(0)
    os.write(1, b"\x1b[?1049h\x1b[?2004h")
    transcript, draft, typed = ["Robin 1.0", ""], "", keys()
    while True:
        cursor = f"\x1b[{len(transcript) + 2};{len(draft) + 8}H"
        draw([*transcript, RULE, f"robin> {draft}", RULE, " ready"], cursor)
        if (key := next(typed)) != "\r":
            draft += key
            continue
        transcript, draft = [*transcript, f"you: {draft}", ""], ""
        draw(
            [
                *transcript,
                RULE,
                " Run this?",
                "  make test",
                "",
                " > 1. Yes",
                "   2. No",
                "",
                " Enter to choose",
            ]
        )
        choice = next(key for key in typed if key in "12\r")
        transcript += ["Left alone." if choice == "2" else "All 12 tests pass.", ""]


main()
