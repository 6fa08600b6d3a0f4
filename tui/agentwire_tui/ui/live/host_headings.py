"""Draws the heading above each host's panes in the list, with the host's state."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from textual.content import Content

from agentwire_tui.protocol.events import Pane
from agentwire_tui.protocol.host_names import THIS_HOST
from agentwire_tui.protocol.hosts import HostState
from agentwire_tui.ui.formatting import fit, paragraphs, plain
from agentwire_tui.ui.state.dashboard_state import DashboardState
from agentwire_tui.ui.theme import ALARM, FAINT, MUTED

_LEAST_NAME_WIDTH = 6


class Heading(NamedTuple):
    """All that a heading says."""

    name: str
    asking: int
    state: HostState | None = None  # None for the near panes
    age: str = ""
    reason: str = ""
    lack: str = ""  # why a host that is up has no panes


def heading_of(state: DashboardState, name: str, panes: Sequence[Pane]) -> Heading:
    """Returns the heading of a host, or of the near panes for the empty name."""
    asking = sum(map(state.needs_user, panes))
    if (host := state.hosts.by_name.get(name)) is None:
        return Heading(name or THIS_HOST, asking)
    lack = "" if panes else "no panes" if host["tmux_server"] else "no tmux"
    return Heading(name, asking, host["state"], state.hosts.age(name), host["reason"], lack)


@lru_cache(maxsize=1024)
def heading_rows(heading: Heading, width: int, reason_rows: int) -> list[Content]:
    """Returns the heading's row, and below it why the host is not up, in at most `reason_rows` rows."""
    is_up, status = heading.state in (None, "up"), _status(heading)
    if heading.asking:
        asking = (f"◆ {heading.asking}", "bold $warning")
        status = Content.assemble(asking, (" · " if status else "", FAINT), status)
    title = plain(heading.name, "bold $primary" if is_up else f"bold {MUTED}")
    title = fit(title, min(title.cell_length, max(_LEAST_NAME_WIDTH, width - status.cell_length - 3)))
    status = status.pad_left(1) if status else status
    rule = "─" * (width - title.cell_length - status.cell_length - 1)
    row = fit(Content.assemble(title, " ", (rule, "$foreground 18%"), status), width)
    return [row] if is_up or not heading.reason else [row, *_reason(heading, width, reason_rows)]


def _status(heading: Heading) -> Content:
    match heading.state:
        case "attention":
            return Content.styled(" ▲ attention ", ALARM)
        case "down":
            return Content.styled(f"down {heading.age}", "bold $error")
        case "connecting":
            return Content.styled("connecting…", MUTED)
        case "up":
            return Content.assemble((f"{heading.lack} · " if heading.lack else "", FAINT), ("up", "$success"))
    return Content()


def _reason(heading: Heading, width: int, most: int) -> list[Content]:
    style = "$error" if heading.state == "attention" else f"italic {MUTED}"
    rows = paragraphs(heading.reason[: width * (most + 1)], width - 2, style)
    if len(rows) > most > 0:
        rows[most - 1] = plain(fit(Content(" ").join(rows[most - 1 :]), width - 2).plain, style)
    return [row.pad_left(2) for row in rows[:most]]
