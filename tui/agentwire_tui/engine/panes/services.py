"""Gives each watched pane the parts of the engine that it uses."""

from collections.abc import Callable
from dataclasses import dataclass, field

from agentwire_tui.desktop.desktop import Desktop
from agentwire_tui.engine.active_config import ActiveConfig
from agentwire_tui.engine.event_bus import EventBus
from agentwire_tui.engine.faults import FaultGuard
from agentwire_tui.engine.hits import HitReporter
from agentwire_tui.engine.panes.captures import Captures
from agentwire_tui.engine.panes.left_out import LeftOut
from agentwire_tui.protocol.events import Prompt
from agentwire_tui.store.store import Store
from agentwire_tui.tmux.server import Tmux


@dataclass(frozen=True)
class PaneServices:
    """The parts of the engine that every pane uses."""

    tmux: Tmux
    active_config: ActiveConfig
    events: EventBus
    store: Store
    hits: HitReporter
    desktop: Desktop
    faults: FaultGuard
    captures: Captures
    list_panes_soon: Callable[[], None]
    call_for_attention: Callable[[Prompt], None]
    left_out: LeftOut = field(default_factory=LeftOut)
