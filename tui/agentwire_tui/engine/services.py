"""What every watched pane works with."""

from collections.abc import Callable
from dataclasses import dataclass, field

from agentwire_tui.engine.audience import Audience
from agentwire_tui.engine.feeds import Feeds
from agentwire_tui.engine.hits import Hits
from agentwire_tui.engine.panes.captures import Captures
from agentwire_tui.engine.rules import Rules
from agentwire_tui.protocol.events import Prompt
from agentwire_tui.store.store import Store
from agentwire_tui.tmux.server import Tmux


@dataclass
class Services:
    tmux: Tmux
    rules: Rules
    audience: Audience
    store: Store
    hits: Hits
    captures: Captures
    list_panes_soon: Callable[[], None]
    call_for_attention: Callable[[Prompt], None]
    feeds: Feeds = field(default_factory=Feeds)
