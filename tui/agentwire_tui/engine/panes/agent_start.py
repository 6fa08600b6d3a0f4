"""Holds a pane's hits after an agent's banner, since what follows may be a conversation that it resumes.

Until its input box is drawn, an agent's output looks like any program's.
"""

import asyncio

from agentwire_tui.engine.active_config import ActiveConfig
from agentwire_tui.watching.lines.scanner import Scanner

# An agent draws its banner at the start of its output, and its input box within this time.
_BANNER_CHARACTERS, _STARTING_SECONDS = 4096, 2.0


def hold_if_agent_starts(scanner: Scanner, config: ActiveConfig, text: str) -> None:
    """Takes plain text before it is searched. If no agent follows its banner, the hits fire a little late."""
    held = scanner.held
    if held.holds_plain or not config.has_banner(text[:_BANNER_CHARACTERS]):
        return
    held.hold_plain(first := scanner.next_number)

    def give_up() -> None:
        if held.holds_plain and held.first_line == first:
            scanner.release_held(scanner.next_number)

    asyncio.get_running_loop().call_later(_STARTING_SECONDS, give_up)
