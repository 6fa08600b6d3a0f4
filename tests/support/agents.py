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
_PROBE = "zq"
_NO_RULE = r"(?:(?! *─).*\n)"
# The rig's own reading of each input box, which owes nothing to the product's. The group is the box's text.
_BOXES = {
    "claude": r"^─.*\n❯\xa0((?:.*\n)+?)─",
    "codex": r"^›(.*\n(?:(?!›).*\n)*)\Z",
    "gemini": rf"^─+\n{_NO_RULE}*? [>!*] ({_NO_RULE}+)\Z",
    "opencode": r"^((?: *┃.*\n)+) *╹",
    "kilo": r"^((?: *┃.*\n)+) *╹",
    "copilot": r"^(?:─+\n❯|╻▄+\n)((?:(?![─╹]).*\n)+)[─╹]",
    "qwen": rf"^─.*\n[>!*]({_NO_RULE}+)─",
    "pi": rf"^─.*\n({_NO_RULE}+)─.*\n{_NO_RULE}*\Z",
    "crush": r"^ +>(.*\n(?: *:::.*\n)+)",
    "cline": rf"^ *─+\n *❯({_NO_RULE}+) *─",
    "aider": r"^((?:\w*>.*\n)+)\Z",  # on a screen that is cut after the cursor's row
}
# What shows that an agent has finished loading, where its box comes sooner.
_LOADED = {"codex": "default ·", "gemini": "Type your message", "qwen": "Type your message", "pi": "mock"}
_FOLDED_PASTE = re.compile(r"(?i)\[paste")
_TIME_STAMP = re.compile(r"\A<current_datetime>.*\s*")  # Copilot CLI puts it before each message


def _squeezed(text):
    """The text without white space and the edges of a box, so that it is the same however it wraps."""
    return re.sub(r"[\s┃>\u200b]|:::", "", text)


class Agent:
    def __init__(self, tmux, cli, session, state):
        self.tmux, self.cli, self.session, self.state = tmux, cli, session, state
        self.project = Path(json.loads((state / "spec.json").read_text())["project"])
        self.pane = tmux.show(f"={session}:", "#{pane_id}")

    def screen(self):
        return self.tmux.screen(self.pane)

    def box(self):
        """The squeezed text of the input box, or None if no whole box is drawn."""
        name, screen = self.cli.partition("-")[0], self.screen()
        if name == "aider":  # its old prompts stay on the screen
            rows = int(self.tmux.show(self.pane, "#{cursor_y}")) + 1
            screen = "".join(screen.splitlines(keepends=True)[:rows])
        found = re.findall(_BOXES[name], screen, re.MULTILINE)
        return _squeezed(found[-1]) if found else None

    def wait_until_ready(self):
        """An agent draws its input box before it reads keys, so type until something shows."""
        self.tmux.wait_for_screen(self.pane, _LOADED.get(self.cli.partition("-")[0], ""), START_TIMEOUT)
        wait_for(lambda: self.box() is not None, START_TIMEOUT, self.screen)
        probe = re.compile(f"[{_PROBE}]")
        self.press_until(_PROBE, lambda: probe.match(self.box() or ""))
        self.press_until("C-u", lambda: (box := self.box()) is not None and not probe.match(box))

    def type(self, text):
        """Put text in the input box and leave it there."""
        before = self.screen()
        self.tmux(
            "set-buffer", "-b", "typed", "--", text, ";", "paste-buffer", "-pdb", "typed", "-t", self.pane
        )

        def shown(screen):
            return _squeezed(screen).count(_squeezed(text)[-12:]) + len(_FOLDED_PASTE.findall(screen))

        wait_for(lambda: shown(self.screen()) > shown(before) or self._holds(text), describe=self.screen)

    def submit(self, text):
        """Returns once the agent has taken the message, which a working agent only queues.

        An Enter that comes too soon after a paste is dropped, or taken for a line break. Another is pressed
        only while the box shows the text, because in a dialog it would approve.
        """
        tail = _squeezed(text)[-12:]

        def received():
            return sum(tail in _squeezed(message) for message in self.log("user"))

        before = received()
        self.type(text)
        # A command reaches no model, and may put a menu in the box's place or end the agent.
        without_text = (False, None) if text.startswith("/") else (False,)
        has_left_box = _steadily(lambda: self._holds(text) in without_text)

        def taken():
            return received() > before or has_left_box()

        for attempt in range(20):
            self._wait_briefly(self._unchanged_for(8))
            if not attempt or (self._holds(text) and received() == before):
                self.tmux.keys(self.pane, "Enter")
            if self._wait_briefly(taken):
                return
        raise AssertionError(f"{self.cli} does not take {text!r}\n{self.screen()}")

    def log(self, kind):
        lines = (self.state / "log.jsonl").read_text().split("\n")[:-1]
        entries = map(json.loads, lines)
        return [_TIME_STAMP.sub("", entry["text"]) for entry in entries if entry["kind"] == kind]

    def wait_for_log(self, kind, pattern, timeout=30):
        """Returns the first text of that kind in which the pattern is found."""

        def found():
            return [text for text in self.log(kind) if re.search(pattern, text)]

        return wait_for(found, timeout, lambda: f"{self.log(kind)}\n{self.screen()}")[0]

    def _holds(self, text):
        """Whether the input box has the text, or None if no whole box is drawn."""
        box, text = self.box(), _squeezed(text)
        if box is None:
            return None
        return text[-12:] in box or box.startswith(text[:12]) or bool(_FOLDED_PASTE.search(box))

    def press_until(self, key, condition):
        for _ in range(20):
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


def _steadily(condition, looks=5):
    """True once the condition has held for so many looks in a row: one capture can be half drawn."""
    results = []

    def steady():
        results.append(condition())
        return len(results) >= looks and all(results[-looks:])

    return steady


def _processes_in(folder):
    def works_there(process):
        try:
            return (process / "cwd").readlink().is_relative_to(folder)
        except OSError:
            return False

    return [process.name for process in Path("/proc").glob("[0-9]*") if works_there(process)]


@pytest.fixture
def start_agent(tmux, sandbox):
    """`scenarios` adds to the rig's. An untrusted agent is returned at its trust dialog.

    `tmux` chooses another server, such as a far host's.
    """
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
        tmux=tmux,
    ):
        if not (install / "bin" / cli).exists():
            pytest.fail(f"{cli} is not installed in {install}: run tests/run-agents")
        script = sandbox / f"scenarios-{len(started)}.json"
        script.write_text(json.dumps(json.loads((RIG / "scenarios.json").read_text()) | (scenarios or {})))
        session = session or cli.replace(".", "_")  # as tmux would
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
            tmux.wait_for_screen(agent.pane, "(?i)[❯›●] (1. )?(no, exit|yes|trust)", START_TIMEOUT)
        return agent

    yield start
    for agent in started:
        agent.tmux("kill-pane", "-t", agent.pane, check=False)
    # Each mock ends what its agent left running, and must do so before the sandbox is removed.
    for agent in started:
        wait_for(lambda agent=agent: not _processes_in(agent.state))
