"""Says what the general reader went by, where no pattern of a profile decided."""

from collections.abc import Iterator

from agentwire_tui.agents.explain.citing import Citer
from agentwire_tui.agents.general.box import GeneralBox
from agentwire_tui.agents.screen_state import ScreenState


def general_state_evidence(screen_state: ScreenState, cite: Citer) -> Iterator[str]:
    box, found = screen_state.box, screen_state.look.found
    if isinstance(box, GeneralBox):
        yield f"the general reader finds an input box {box.evidence}, at {cite.row(box.row)}"
        if screen_state.state == "unknown":
            yield "something else may have the keys, as the box is covered or has no cursor"
    if screen_state.work_sign:
        yield f"the general reader finds {screen_state.work_sign}"
    if screen_state.may_need_you and found:
        yield f"the general reader finds {found.evidence}"


def general_dialog_evidence(screen_state: ScreenState, cite: Citer) -> Iterator[str]:
    if live := screen_state.live:
        yield f"in {cite.rows(live.rows)}, the general reader finds {live.evidence}"
    elif on_screen := screen_state.on_screen:
        yield f"in {cite.rows(on_screen.rows)}, the general reader finds a question over a numbered list"
