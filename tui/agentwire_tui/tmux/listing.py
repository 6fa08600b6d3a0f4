"""Every pane of the server, from one `list-panes`."""

import secrets
from dataclasses import dataclass
from typing import NamedTuple

from agentwire_tui.tmux.server import SERVER_IDENTITY, Tmux

# Names and folders may hold any other separator, newlines included.
_FIELD, _END = (f"<{secrets.token_hex(4)}>" for _ in range(2))
_FORMAT = (
    _FIELD.join(
        (
            f"{SERVER_IDENTITY} #{{pane_id}} #{{session_id}} #{{window_index}}.#{{pane_index}} "
            "#{pane_width} #{pane_height} #{history_size} "
            "#{cursor_x} #{cursor_y} #{pane_pipe} #{pane_dead} "
            "#{session_attached} #{window_active} #{window_zoomed_flag} #{pane_active}",
            "#{pane_tty}",
            "#{session_name}",
            "#{pane_current_command}",
            "#{pane_current_path}",
        )
    )
    + _END
)


class Address(NamedTuple):
    session_number: int
    session: str
    label: str


@dataclass
class ListedPane:
    id: str
    addresses: list[Address]  # a window can be linked into several sessions; the oldest comes first
    command: str
    folder: str
    size: tuple[int, int]
    progress: tuple[int, int, int]  # changes whenever the pane prints a line
    piped: bool
    dead: bool
    visible: bool  # an attached client shows it
    in_use: bool  # and that client's keys go to it
    tty: str = ""

    @property
    def session(self) -> str:
        return self.addresses[0].session

    @property
    def label(self) -> str:
        return self.addresses[0].label


class Listing(NamedTuple):
    server: str | None  # differs after a restart
    panes: dict[str, ListedPane]


async def list_panes(tmux: Tmux) -> Listing:
    server = None
    panes: dict[str, ListedPane] = {}
    for record in (await tmux.run(["list-panes", "-a", "-F", _FORMAT])).split(f"{_END}\n")[:-1]:
        head, tty, session, command, folder = record.split(_FIELD)
        server, pane, session_id, place, *numbers = head.split()
        width, height, history, x, y, piped, dead, attached, current, zoomed, active = map(int, numbers)
        address = Address(int(session_id[1:]), session, f"{session}:{place}")
        visible = bool(attached and current and (active or not zoomed))
        listed = panes[pane] = panes.get(pane) or ListedPane(
            id=pane,
            addresses=[],
            command=command,
            folder=folder,
            size=(width, height),
            progress=(history, x, y),
            piped=bool(piped),
            dead=bool(dead),
            visible=False,
            in_use=False,
            tty=tty,
        )
        listed.addresses = sorted([*listed.addresses, address])
        listed.visible |= visible
        listed.in_use |= visible and bool(active)
    return Listing(server, panes)
