"""Gets a line editor out of vi's normal mode before a paste.

In that mode readline takes the letters of a paste for editing keys: `k` recalls a command, and a line break
then runs it. Nothing shows the mode, so every editor that may be in it gets keys that suit all its modes.
"""

from agentwire_tui.delivery.program_input import input_state, last_prompt
from agentwire_tui.delivery.snapshot import TerminalSnapshot

INSERT_MODE_KEYS = "i BSpace"  # on an empty line they begin insert mode, or else cancel each other out
_TAKE_PASTES_IN_ANY_MODE = ("zsh", "fish")


def may_be_in_vi_normal_mode(snapshot: TerminalSnapshot) -> bool:
    """Whether a line editor that may be readline shows an empty prompt."""
    if snapshot.screen_state.is_agent or snapshot.screen_state.dialog or input_state(snapshot) != "ready":
        return False
    if snapshot.modes.edits_line:
        return snapshot.command not in _TAKE_PASTES_IN_ANY_MODE
    return snapshot.modes.relays and (last_prompt(snapshot) or "").startswith("shell")
