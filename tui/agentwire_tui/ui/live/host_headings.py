"""Draws the heading above each host's panes in the list, with the host's state."""

from collections.abc import Sequence

from textual.content import Content

from agentwire_tui.protocol.events import Pane
from agentwire_tui.protocol.host_names import THIS_HOST
from agentwire_tui.protocol.hosts import HostHealth
from agentwire_tui.ui.formatting import fit, paragraphs, plain
from agentwire_tui.ui.state.dashboard_state import DashboardState
from agentwire_tui.ui.theme import ALARM, FAINT, MUTED

_LEAST_NAME_WIDTH = 6


def heading_rows(
    state: DashboardState, name: str, panes: Sequence[Pane], width: int, reason_rows: int
) -> list[Content]:
    """Returns the heading of a host, or of the near panes for the empty name.

    Below it is why the host is not up, in at most `reason_rows` rows.
    """
    host = state.hosts.by_name.get(name)
    is_up = host is None or host["state"] == "up"
    status = _status(state, host, bool(panes)) if host else Content()
    if asking := sum(map(state.needs_user, panes)):
        status = Content.assemble((f"◆ {asking}", "bold $warning"), (" · " if status else "", FAINT), status)
    title = plain(name or THIS_HOST, "bold $primary" if is_up else f"bold {MUTED}")
    title = fit(title, min(title.cell_length, max(_LEAST_NAME_WIDTH, width - status.cell_length - 3)))
    status = status.pad_left(1) if status else status
    rule = "─" * (width - title.cell_length - status.cell_length - 1)
    heading = fit(Content.assemble(title, " ", (rule, "$foreground 18%"), status), width)
    return [heading, *(_reason(host, width, reason_rows) if host and not is_up else ())]


def _status(state: DashboardState, host: HostHealth, has_panes: bool) -> Content:
    age = state.hosts.age(host["host"])
    if host["state"] == "attention":
        return Content.styled(" ▲ attention ", ALARM)
    if host["state"] == "down":
        return Content.styled(f"down {age}", "bold $error")
    if host["state"] == "connecting":
        return Content.styled("connecting…", MUTED)
    note = "" if has_panes else "no panes · " if host["tmux_server"] else "no tmux · "
    return Content.assemble((note, FAINT), ("up", "$success"))


def _reason(host: HostHealth, width: int, most: int) -> list[Content]:
    style = "$error" if host["state"] == "attention" else f"italic {MUTED}"
    rows = paragraphs(host["reason"][: width * (most + 1)], width - 2, style) if host["reason"] else []
    if len(rows) > most > 0:
        rows[most - 1] = plain(fit(Content(" ").join(rows[most - 1 :]), width - 2).plain, style)
    return [row.pad_left(2) for row in rows[:most]]
