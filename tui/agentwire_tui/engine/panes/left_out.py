"""Lets features leave out text that reaches the engine another way, and would otherwise count twice."""

from collections.abc import Callable
from dataclasses import dataclass, field

from agentwire_tui.text.screen import Screen
from agentwire_tui.tmux.listing import ListedPane
from agentwire_tui.watching.frame_reader import Program


@dataclass(frozen=True)
class LeftOut:
    """Each function is asked often, so it must be quick."""

    panes: list[Callable[[ListedPane], bool]] = field(default_factory=list)  # not watched at all
    # Ignored, as an editor's is. The first argument is the pane's id.
    screens: list[Callable[[str, Screen, Program], bool]] = field(default_factory=list)
