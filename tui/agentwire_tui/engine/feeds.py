"""What panes print, for the parts that follow it. A part joins a feed only while it needs it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from agentwire_tui.engine.panes.pane import WatchedPane
    from agentwire_tui.engine.panes.pane_output import PaneOutput


@dataclass
class Feeds:
    # Redacted lines as triggers saw them, by number: a block of new ones, and a new text for one.
    lines: list[Callable[["PaneOutput", int, str], None]] = field(default_factory=list)
    revisions: list[Callable[["PaneOutput", int, str], None]] = field(default_factory=list)
    # A capture of the pane has been read.
    screens: list[Callable[["WatchedPane"], None]] = field(default_factory=list)
