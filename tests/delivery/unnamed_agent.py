"""An agent that no profile knows: unnamed_agent.py LOG. It drops the first Enter after each paste.

`work` keeps it busy and `ask` opens a dialog over its conversation, each until the file LOG.go appears.
"""

import os
import re
import select
import sys
import tty
from pathlib import Path

from tests.agents.made_up_agents import FOOTER, agent_rows, as_output, with_floating_frame, without_caret


def main(log):
    tty.setraw(0)
    print("\x1b[?1049h\x1b[?2004h", end="")
    go, said, draft, doing, enters, shown = log.with_suffix(".go"), [], "", "", 0, None
    while doing != "bye":
        rows = agent_rows("frame", said, draft or None, FOOTER + " · esc to stop" * (doing == "work"))
        if doing == "ask":
            rows = without_caret(with_floating_frame(rows, " Something needs your word"))
        if rows != shown:
            print(as_output(shown := rows), end="", flush=True)
        if doing and go.exists():
            go.unlink()
            doing = ""
        keys = os.read(0, 4096).decode() if select.select([0], [], [], 0.05)[0] else ""
        for key in re.sub(r"\x1b\[20[01]~", "", keys):
            if key != "\r":
                draft += key
            elif (enters := enters + 1) % 2 == 0 or draft in ("work", "ask", "bye"):
                with log.open("a") as file:
                    print(f"{draft} while {doing}" if doing else draft, file=file)
                said += [f"> {draft}", ""]
                doing, draft, enters = draft if draft in ("work", "ask", "bye") else "", "", 0
    print("\x1b[?2004l\x1b[?1049l\x1b[?25h", end="", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
