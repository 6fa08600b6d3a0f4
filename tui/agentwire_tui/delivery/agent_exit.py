"""Tells whether a shell was left behind by an agent, and has not been used since.

Whoever writes to such a pane may still mean the agent, and the shell would run their words.
"""

import re
from collections import deque
from collections.abc import Sequence

from agentwire_tui.agents.profile import Profile
from agentwire_tui.agents.screen_state import ScreenState
from agentwire_tui.delivery.program_input import command_in
from agentwire_tui.delivery.programs import starts_conversation, without_interpreter
from agentwire_tui.delivery.snapshot import comparable
from agentwire_tui.text.screen import Screen

_ASSIGNMENT = re.compile(r"\w+=.*")
_MOST_FORCED_LINES = 50


class AgentExitDetector:
    """One for each terminal. It reads the screen, so it also knows of an exit that nobody watched."""

    def __init__(self) -> None:
        self._agent: str | None = None  # the last that was seen, until the user has used its shell
        self._lines_at_exit: list[str] | None = None  # the lines that showed when it had just gone
        self._forced_lines: deque[str] = deque(maxlen=_MOST_FORCED_LINES)

    def observe(self, screen: Screen, screen_state: ScreenState) -> None:
        """Takes each look at the terminal."""
        if screen_state.is_agent:
            self._agent, self._lines_at_exit = screen_state.agent or "the agent", None
            self._forced_lines.clear()
        elif self._agent and self._lines_at_exit is None:
            self._lines_at_exit = _lines_above_cursor(screen)

    def note_forced_text(self, text: str) -> None:
        """Notes a message that passed the hold. It is not the user's own use of the shell."""
        self._forced_lines.extend(filter(None, map(comparable, text.split("\n"))))

    def exited_agent(self, screen: Screen, profiles: Sequence[Profile]) -> str | None:
        """Returns the agent that has exited, if no command has been entered after it."""
        lines = _lines_above_cursor(screen)
        for index in reversed(range(len(lines))):
            if agent := _agent_that_drew(lines, index, profiles):
                return agent
            command = command_in(lines[index])
            if not command or comparable(command) in self._forced_lines:
                continue
            if self._showed_at_exit(lines, index, profiles):
                return self._agent
            self._agent = None
            return _agent_started_by(command, profiles)
        if self._lines_at_exit and self._lines_at_exit[-1] not in lines:
            self._agent = None  # a command has cleared the screen, or filled it
        return self._agent

    def _showed_at_exit(self, lines: list[str], index: int, profiles: Sequence[Profile]) -> bool:
        """Whether the command is the one that started the agent, which then left no trace."""
        at_exit = self._lines_at_exit or []
        if lines[index] not in at_exit or lines.count(lines[index]) > at_exit.count(lines[index]):
            return False
        # A quick user can enter one before our first look. The agent's last words are then right above it.
        for earlier in reversed(range(index)):
            if command_in(lines[earlier]):
                break
            if _agent_that_drew(lines, earlier, profiles):
                return False
        return True


def _lines_above_cursor(screen: Screen) -> list[str]:
    row = screen.top + screen.cursor[1]
    return [text for text in [text for first, text in screen.lines() if first <= row][:-1] if text]


def _agent_that_drew(lines: list[str], index: int, profiles: Sequence[Profile]) -> str | None:
    """Returns the agent that left this line behind: its farewell, or its input box if it was killed."""
    line, above = lines[index], lines[index - 1] if index else ""
    for profile in profiles:
        box = profile.input_box
        # A box with no prompt character looks like any line under a rule.
        is_box = (prompt := box.prompt.search(line)) and prompt[0].strip() and box.opening.search(above)
        if is_box or (profile.hints.farewell.search(line) and not _is_typed(line, profile)):
            return profile.agent
    return None


def _is_typed(line: str, profile: Profile) -> bool:
    """Whether the farewell's words are part of a command, as in `$ grep 'codex resume x'`."""
    return profile.hints.farewell.search(command_in(line)) is not None


def _agent_started_by(command: str, profiles: Sequence[Profile]) -> str | None:
    words = [word for word in re.split(r"&&|;", command)[-1].split() if not _ASSIGNMENT.fullmatch(word)]
    name, *arguments = without_interpreter(words) or [""]
    started = (profile.agent for profile in profiles if profile.hints.command.search(name))
    return next(started, None) if starts_conversation(arguments) else None
