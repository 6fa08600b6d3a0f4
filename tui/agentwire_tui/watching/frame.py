"""What a `PaneReader` yields for each picture that a pane has shown."""

from dataclasses import dataclass
from typing import NamedTuple

from agentwire_tui.agents.output import OutputLine
from agentwire_tui.agents.screen_state import ScreenState
from agentwire_tui.text.screen import Screen


class FrameLine(NamedTuple):
    """One line of an agent's conversation, as a frame shows it."""

    shown: OutputLine
    identity: int | None  # it stays as the line moves or grows; None once the line is in the history
    is_new: bool  # the agent has just printed it, or the user has just sent it
    is_echo: bool  # the user's own words
    number: int | None  # in the recording


@dataclass(frozen=True)
class Frame:
    """One picture of a pane, and what it says."""

    screen: Screen
    screen_state: ScreenState  # of this picture alone, which may be half drawn
    # None if the picture is no agent's, or was left out of the transcript: a menu, an old page, half a frame.
    conversation: tuple[FrameLine, ...] | None = None
