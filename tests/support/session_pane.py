"""A pane that passes for Claude Code: the test draws its screen, and writes its session file."""

import json
import re
import shlex
import uuid
from datetime import UTC, datetime

from tests.support.waiting import wait_for

WIDTH, HEIGHT = 100, 30


def agent_command(home, folder):
    """Returns a shell command whose process has Claude Code's name, and this home and folder."""
    script = f"cd {folder}; stty raw -echo; HOME={home} exec -a claude cat >/dev/null"
    return f"exec bash -c {shlex.quote(script)}"


def claude_frame(rows, working=False, draft="", size=(WIDTH, HEIGHT)):
    width, height = size
    box = ["─" * width, f"❯\xa0{draft}", "─" * width, "  esc to interrupt" if working else ""]
    above = ["", *rows][-(height - 6) :]
    return screen_frame([*above, *[""] * (height - 4 - len(above)), *box], f"{height - 2};{3 + len(draft)}")


def screen_frame(rows, cursor="1;1"):
    drawn = "".join(f"\x1b[{number}H\x1b[2K{row}" for number, row in enumerate(rows, 1))
    return f"\x1b[?1049h\x1b[?2026h{drawn}\x1b[J\x1b[{cursor}H\x1b[?2026l".encode()


class ClaudeFile:
    """Appends records as Claude Code writes them."""

    def __init__(self, home, folder):
        self.path = (
            home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(folder)) / f"{uuid.uuid4()}.jsonl"
        )
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.age = 0  # seconds, by which the next records are older than now

    def line(self, type, content, stop=None, **fields):
        written = datetime.fromtimestamp(datetime.now(UTC).timestamp() - self.age, UTC).isoformat()
        message = {"content": content, "model": "sonnet", "stop_reason": stop, "usage": {"input_tokens": 900}}
        record = {"type": type, "uuid": str(uuid.uuid4()), "timestamp": written, "message": message, **fields}
        return json.dumps(record).encode() + b"\n"

    def append(self, data):
        with self.path.open("ab") as file:
            file.write(data)

    def user(self, text):
        self.append(self.line("user", text))

    def reply(self, text, stop="end_turn"):
        self.append(self.line("assistant", [{"type": "text", "text": text}], stop))

    def call(self, name="Bash", id="call", **arguments):
        self.append(
            self.line(
                "assistant", [{"type": "tool_use", "id": id, "name": name, "input": arguments}], "tool_use"
            )
        )

    def result_line(self, text, id="call"):
        return self.line("user", [{"type": "tool_result", "tool_use_id": id, "content": text}])

    def result(self, text, id="call"):
        self.append(self.result_line(text, id))

    def limit(self, until):
        quota = {"status": "rejected", "resetsAt": until}
        self.append(
            self.line("assistant", "You've hit your limit", isApiErrorMessage=True, quotaLimits=quota)
        )


class SessionPane:
    def __init__(self, tmux, home, folder, name="api"):
        self.id = tmux.new_session(name, agent_command(home, folder), (WIDTH, HEIGHT))
        wait_for(lambda: tmux.show(self.id, "#{pane_current_command}") == "claude")
        self._tty = tmux.show(self.id, "#{pane_tty}")
        self.file, self.rows = ClaudeFile(home, folder), []
        self.draw()

    def write(self, data):
        with open(self._tty, "wb") as tty:  # noqa: PTH123
            tty.write(data)

    def draw(self, *rows, working=False, draft=""):
        self.rows += [row for new in rows for row in (new, "")]
        self.write(claude_frame(self.rows, working, draft))

    def send(self, text, working=True):
        """The user types a message, and the agent takes it."""
        self.draw(draft=text)
        self.file.user(text)
        self.draw(f"❯ {text}", working=working)
