"""Says what the general reader went by, where no pattern of a profile decided."""

from collections.abc import Iterator

from agentwire_tui.agents.dialog_on_screen import DialogOnScreen
from agentwire_tui.agents.explain.citing import Citer
from agentwire_tui.agents.screen_state import ScreenState


def general_state_evidence(
    screen_state: ScreenState, cite: Citer, has_box: bool, has_sign: bool
) -> Iterator[str]:
    """Yields how the input box and the work were found, unless a pattern has given them."""
    if screen_state.box and not has_box:
        yield f"the general reader finds an input box at {cite.row(screen_state.box.row)}"


def general_dialog_evidence(on_screen: DialogOnScreen, cite: Citer) -> Iterator[str]:
    yield f"the general reader finds a list of options in {cite.rows(on_screen.rows)}"
