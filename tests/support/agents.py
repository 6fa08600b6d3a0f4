"""The real agent CLIs of the rig, on a test's private tmux server."""

import json
import os
import re
from pathlib import Path

import pytest

from tests.rig.launch import RIG, launch
from tests.support.waiting import wait_for

CLIS = ("claude", "claude-old", "codex", "gemini")
START_TIMEOUT = 90
_READY = {"claude": "❯\xa0", "claude-old": "❯\xa0", "codex": "default ·", "gemini": "Type your message"}
_READY["codex-old"] = _READY["codex"]
_PROBE = "zq"


class Agent:
    def __init__(self, tmux, cli, session, state):
        self.tmux, self.cli, self.session, self.state = tmux, cli, session, state
        self.project = Path(json.loads((state / "spec.json").read_text())["project"])
        self.pane = tmux.show(f"={session}:", "#{pane_id}")

    def screen(self):
        return self.tmux.screen(self.pane)

    def wait_until_ready(self):
        """An agent draws its input box before it reads keys, so type until something shows."""
        self.tmux.wait_for_screen(self.pane, _READY[self.cli], START_TIMEOUT)
        probe = f"[❯›>]\\s[{_PROBE}]+"
        self.press_until(_PROBE, lambda: re.search(probe, self.screen()))
        self.press_until("C-u", lambda: not re.search(probe, self.screen()))

    def type(self, text):
        """Put text in the input box and leave it there."""
        before = self.screen()
        self.tmux(
            "set-buffer", "-b", "typed", "--", text, ";", "paste-buffer", "-pdb", "typed", "-t", self.pane
        )
        tail = "".join(text.split())[-12:]

        def shown(screen):
            return "".join(screen.split()).count(tail) + screen.count("[Pasted")

        wait_for(lambda: shown(self.screen()) > shown(before) or self._holds(tail), describe=self.screen)

    def submit(self, text):
        """Returns once the agent has taken the message, which a working agent only queues."""
        self.type(text)
        tail = "".join(text.split())[-12:]
        # An Enter that comes too soon after a paste is dropped, or taken for a line break.
        self.press_until("Enter", lambda: not self._holds(tail), settle=True)

    def log(self, kind):
        lines = (self.state / "log.jsonl").read_text().split("\n")[:-1]
        return [entry["text"] for entry in map(json.loads, lines) if entry["kind"] == kind]

    def wait_for_log(self, kind, pattern, timeout=30):
        """Returns the first text of that kind in which the pattern is found."""

        def found():
            return [text for text in self.log(kind) if re.search(pattern, text)]

        return wait_for(found, timeout, lambda: f"{self.log(kind)}\n{self.screen()}")[0]

    def _holds(self, tail):
        """Whether the input box has the text."""
        parts = re.split(r"(?m)^─+$", self.screen())
        box = parts[-1] if self.cli == "gemini" else parts[-2] if len(parts) > 2 else ""
        is_box = len(parts) > 1 and re.search(r"(?m)^(❯\xa0|› | > )", box)
        return bool(is_box) and (tail in "".join(box.split()) or "[Pasted" in box)

    def press_until(self, key, condition, settle=False):
        for _ in range(20):
            if settle:
                self._wait_briefly(self._unchanged_for(8))
            self.tmux.keys(self.pane, key)
            if self._wait_briefly(condition):
                return
        raise AssertionError(f"{self.cli} ignores {key}\n{self.screen()}")

    def _unchanged_for(self, looks):
        cursors = []

        def unchanged():
            cursors.append(self.tmux.show(self.pane, "#{cursor_x}"))
            return cursors[-looks:] == [cursors[-1]] * looks

        return unchanged

    def _wait_briefly(self, condition):
        try:
            return wait_for(condition, 3)
        except AssertionError:
            return False


def _processes_in(folder):
    def works_there(process):
        try:
            return (process / "cwd").readlink().is_relative_to(folder)
        except OSError:
            return False

    return [process.name for process in Path("/proc").glob("[0-9]*") if works_there(process)]


@pytest.fixture
def start_agent(tmux, sandbox):
    """`scenarios` adds to the rig's. An untrusted agent is returned at its trust dialog."""
    install = Path(os.environ.get("AGENTS") or RIG.parents[1] / ".agents")
    started = []

    def start(
        cli,
        size=(120, 40),
        session=None,
        trusted=True,
        args=(),
        scenarios=None,
        env=None,
        under=(),
        wait=True,
        coloured=False,
        beside=None,
        settings=None,
    ):
        if not (install / "bin" / cli).exists():
            pytest.fail(f"{cli} is not installed in {install}: run tests/run-agents")
        script = sandbox / f"scenarios-{len(started)}.json"
        script.write_text(json.dumps(json.loads((RIG / "scenarios.json").read_text()) | (scenarios or {})))
        session = session or cli
        if coloured:  # as in a real terminal, which answers when an agent asks for its colours
            tmux.new_session(f"colours-{session}", "cat")
            tmux("set-option", "-g", "window-style", "fg=#dddddd,bg=#101010")
            env = {"COLORTERM": "truecolor"} | (env or {})
        options = {"size": size, "trusted": trusted, "scenarios": script, "args": args, "env": env}
        options |= {"under": under, "beside": beside and beside.state, "settings": settings}
        agent = Agent(
            tmux, cli, session, launch(cli, install, tmux.socket, session, parent=sandbox, **options)
        )
        started.append(agent)
        if not wait:
            return agent
        if trusted:
            agent.wait_until_ready()
        else:
            tmux.wait_for_screen(agent.pane, "(?i)[❯›●] (1. )?(no, exit|yes, i trust|trust)", START_TIMEOUT)
        return agent

    yield start
    for agent in started:
        tmux("kill-pane", "-t", agent.pane, check=False)
    # Each mock ends what its agent left running, and must do so before the sandbox is removed.
    for agent in started:
        wait_for(lambda agent=agent: not _processes_in(agent.state))
