"""Finds the ends of an agent's turns in its screens."""

from itertools import takewhile
from typing import NamedTuple

from agentwire_tui.agents.output import OutputLine, opens_message, output_lines
from agentwire_tui.agents.output_blocks import split_blocks
from agentwire_tui.agents.profile import Profile
from agentwire_tui.agents.screen_state import ScreenState
from agentwire_tui.text.screen import Screen
from agentwire_tui.watching.frame import Frame

_LAST_LINES = 2  # in which an agent says that it was interrupted


class TurnEnd(NamedTuple):
    """The last exchange of a turn that has ended."""

    prompt: str
    answer: str
    claimed: bool  # a hook has reported it
    may_be_resumed: bool = False  # it is the first since the agent's start or a slash command


class _Exchange(NamedTuple):
    """The user's last message, if it is in view, and the last block that answers it."""

    message: str
    answer: list[str]
    is_only_a_note: bool  # under the message, with no block of the agent's own


class _VisibleConversation:
    """The part of the conversation that one screen shows."""

    def __init__(self, screen: Screen, screen_state: ScreenState, profile: Profile) -> None:
        self.profile, self._screen, self._screen_state = profile, screen, screen_state

    def messages(self) -> list[str]:
        """Returns the first line of each message that the user has sent."""
        return [line.text for line in self._lines() if self._opens_message(line)]

    def last_exchange(self) -> _Exchange:
        lines = self._lines()
        start = max((index for index, line in enumerate(lines) if self._opens_message(line)), default=None)
        lines = lines[start:]
        asked = [] if start is None else takewhile(lambda line: line.role == "echo", lines)
        answer = [line for line in lines if line.role == "output"]
        bullet, rows = self.profile.transcript.bullet, self._screen.rows
        blocks = [
            i for i, line in enumerate(answer) if rows[line.row][0] != " " and bullet.search(rows[line.row])
        ]
        if not blocks:
            answer, blocks = self._prose_and_notices(answer, lines)
        return _Exchange(
            "\n".join(line.text.strip() for line in asked),
            [line.text.strip() for line in answer[max(blocks, default=0) :]],
            is_only_a_note=start is not None and not blocks,
        )

    def _prose_and_notices(
        self, answer: list[OutputLine], lines: list[OutputLine]
    ) -> tuple[list[OutputLine], list[int]]:
        """Returns the last prose and any note of an interrupt, and where that starts, for unmarked blocks."""
        blocks = split_blocks(self.profile, lines) if self.profile.blocks else []
        prose = [block.lines for block in blocks if block.head and block.head.shape.kind == "text"]
        if not prose:
            return answer, []
        stopped = self.profile.transcript.interrupted.search
        later = [line for line in lines[prose[-1].stop :] if stopped(line.text)]
        return [*lines[prose[-1].start : prose[-1].stop], *later], [0]

    def _lines(self) -> list[OutputLine]:
        return output_lines(self._screen, self._screen_state) or []

    def _opens_message(self, line: OutputLine) -> bool:
        return line.role == "echo" and opens_message(self.profile.transcript, self._screen, line)


class TurnTracker:
    """Follows one agent's screens. A turn has a start (a message, or signs of work), new output, and then
    rest.

    Rest may be a flicker. It ends the turn once the next message follows, or the caller finds that it lasts.
    """

    def __init__(self, joined_late: bool) -> None:
        self._joined_late = self._conversing = joined_late  # what an agent prints as it starts is no turn
        self._state = ""
        self.rests_since = 0.0
        self._prompt: str | None = None
        # The last idle screen, if no output has followed it.
        self._idle_screen: _VisibleConversation | None = None
        self._worked = self._printed = self._claimed = False
        self.messages_seen = 0
        self._may_be_resumed, self._typed_command = not joined_late, False
        self._last_exchange: tuple[str, list[str]] | None = None  # of the turn before

    @property
    def in_turn(self) -> bool:
        return self._worked or self._prompt is not None

    @property
    def prompt(self) -> str:
        """The first line of the message that began the current turn, if that was seen."""
        return self._prompt or ""

    @property
    def resting(self) -> bool:
        return self._idle_screen is not None and self._state == "idle"

    def claim(self) -> None:
        """Notes that a hook has reported the current turn, so that its end is not reported again."""
        self._claimed = self.in_turn

    def observe(self, frame: Frame, now: float) -> TurnEnd | None:
        """Takes the next frame. Returns the turn before, if a new message shows that it has ended."""
        screen_state = frame.screen_state
        before, self._state = self._state, screen_state.state
        if screen_state.profile is None or screen_state.is_unfamiliar:
            return None
        shown, ending = _VisibleConversation(frame.screen, screen_state, screen_state.profile), None
        news = [line for line in frame.conversation or () if line.is_new]
        works = screen_state.state != "idle" and not (
            screen_state.dialog and screen_state.dialog.kind == "trust"
        )
        if not before:
            self._printed = works and self._joined_late
        if screen_state.draft:
            self._conversing = True
            self._typed_command = bool(screen_state.profile.sending.command.search(screen_state.draft))
            self._may_be_resumed |= self._typed_command
        if any(line.is_echo for line in news):
            self._conversing, messages = True, shown.messages()
            sent = [index for index, line in enumerate(news) if line.is_echo and line.shown.text in messages]
            # Several at once, or one that comes with the input box, are a conversation that is resumed.
            if sent and (works or (len(sent) == 1 and before not in ("", "unknown"))):
                ending = self.end() if self._idle_screen else None
                prompt, news = news[sent[-1]].shown.text.strip(), news[sent[-1] :]
                # A hook's claim was for the message before, even if no rest was seen between the two.
                self._claimed &= self._prompt in (None, prompt)
                self.messages_seen += self._prompt != prompt
                self._prompt = prompt
        self._worked |= works
        if self.in_turn and any(not line.is_echo for line in news):
            self._printed, self._idle_screen = True, None
        # A draft can hide every sign of work, and a view that is scrolled back hides the end.
        if (
            screen_state.state == "idle"
            and not screen_state.scrolled
            and (self._worked or not screen_state.draft)
        ):
            if self._idle_screen is None or before != "idle":
                self.rests_since = now
            self._idle_screen = shown if self._printed or self._worked else None
        elif screen_state.dialog:
            self._idle_screen = None
        return ending

    def end(self) -> TurnEnd | None:
        """Ends the turn and returns it, or None if it was interrupted, empty or a slash command."""
        rest, prompt, worked, claimed = self._idle_screen, self._prompt, self._worked, self._claimed
        answered = self._printed and self._conversing
        self._prompt = self._idle_screen = None
        self._worked = self._printed = self._claimed = False
        if not (rest and answered):
            return None
        asked, answer, is_only_a_note = rest.last_exchange()
        prompt = asked or prompt or ""
        if not _is_complete(answer, rest.profile):
            return None
        # A command such as /rename can show a moment of work.
        if (is_only_a_note or not worked) and rest.profile.sending.command.search(prompt):
            return None
        # An agent may draw its conversation again as it carries out a command, such as /exit.
        if self._typed_command and self._last_exchange == (asked, answer):
            return None
        may_be_resumed, self._may_be_resumed = self._may_be_resumed, False
        self._last_exchange = asked, answer
        return TurnEnd(prompt, "\n".join(answer), claimed, may_be_resumed)


def last_turn_in(frame: Frame) -> TurnEnd | None:
    """Returns the turn whose end an idle agent shows, for one that has ended while nothing watched."""
    screen_state, profile = frame.screen_state, frame.screen_state.profile
    if profile is None or screen_state.state != "idle" or screen_state.scrolled:
        return None
    asked, answer, _ = _VisibleConversation(frame.screen, screen_state, profile).last_exchange()
    is_greeting = not asked and profile.hints.banner.search("\n".join(frame.screen.rows))
    if is_greeting or profile.sending.command.search(asked) or not _is_complete(answer, profile):
        return None
    return TurnEnd(asked, "\n".join(answer), claimed=False)


def _is_complete(answer: list[str], profile: Profile) -> bool:
    return bool(answer) and not any(map(profile.transcript.interrupted.search, answer[-_LAST_LINES:]))
