"""Lists every pane of the server with one `list-panes`."""

import secrets
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from agentwire_tui.tmux.server import SERVER_IDENTITY, FormatTimedOut, Tmux

# Names and folders may hold any other separator, newlines included.
_FIELD, _END = (f"<{secrets.token_hex(4)}>" for _ in range(2))
# Nothing is nested in this, since a slow tmux 3.7 would leave that out.
_OUTLINE = (
    "#{pane_id} #{session_id} #{window_index}.#{pane_index} #{pane_width} #{pane_height} #{history_size} "
    "#{cursor_x} #{cursor_y} #{pane_pipe} #{pane_dead} "
    "#{window_active} #{window_zoomed_flag} #{pane_active} #{automatic-rename}"
    f"{_FIELD}#{{session_attached_list}}{_FIELD}#{{session_name}}{_FIELD}#{{window_name}}"
)
# tmux asks the system for these, pane by pane, which costs as much as all the rest.
_DETAILS = "".join(f"{_FIELD}#{{pane_{name}}}" for name in ("tty", "pid", "current_command", "current_path"))
_MOST_NAMED = 200


class PaneAddress(NamedTuple):
    """One place at which a pane shows. A linked window gives a pane several."""

    session_number: int
    session: str
    label: str

    @property
    def window(self) -> str:
        """Such as `api:0`. A wrapped agent outside tmux is its own window."""
        return self.label.rpartition(".")[0] if self.session_number >= 0 else self.label


class PaneName(NamedTuple):
    """What a pane is called."""

    text: str
    own: tuple[str, ...]  # the names that the user chose for it and for its window, if any


@dataclass
class ListedPane:
    """A pane, as tmux lists it."""

    id: str
    addresses: list[PaneAddress]  # a window can be linked into several sessions; the oldest comes first
    command: str
    folder: str
    size: tuple[int, int]
    progress: tuple[int, int, int]  # changes whenever the pane prints a line
    piped: bool
    dead: bool
    visible: bool  # an attached client shows it
    in_use: bool  # and that client's keys go to it
    tty: str = ""
    pid: int = 0  # of its first process
    window_name: str = ""  # empty while tmux names the window after its program
    naming: PaneName | None = None  # the engine fills it in

    @property
    def session(self) -> str:
        return self.addresses[0].session

    @property
    def label(self) -> str:
        return self.addresses[0].label

    @property
    def name(self) -> str:
        return self.naming.text if self.naming else self.label

    @property
    def mention(self) -> str:
        """How a message refers to it: by the user's name, or else by its label, which is never ambiguous."""
        return self.naming.text if self.naming and self.naming.own else self.label


class PaneListing(NamedTuple):
    """All the panes of one run of a tmux server, by id."""

    server: str | None  # its identity, which differs after a restart; None if there is no server
    panes: dict[str, ListedPane]


async def list_panes(tmux: Tmux) -> PaneListing:
    server, records = await _list(tmux, _DETAILS)
    return PaneListing(server, _parse(tmux, records, {}))


class QuickLister:
    """Lists the panes more cheaply, by assuming that a silent one has kept its command and folder."""

    def __init__(self, tmux: Tmux) -> None:
        self._tmux = tmux
        self._last: tuple[PaneListing, list[str]] | None = None

    async def list_panes(self, known: PaneListing, active: Collection[str]) -> PaneListing:
        """Lists the panes, with fresh details for the `active` ones only.

        Returns `known` itself if that came from the last call and nothing has changed.
        """
        if len(active) > _MOST_NAMED:
            return await list_panes(self._tmux)
        details = f"#{{?#{{m:* #{{pane_id}} *, {' '.join(active)} }},{_DETAILS},}}" if active else ""
        server, records = await _list(self._tmux, details)
        if server == known.server and self._last and self._last[0] is known and self._last[1] == records:
            return known
        if server != known.server or any(record.partition(" ")[0] not in known.panes for record in records):
            return await list_panes(self._tmux)
        self._last = PaneListing(server, _parse(self._tmux, records, known.panes)), records
        return self._last[0]


async def _list(tmux: Tmux, details: str) -> tuple[str | None, list[str]]:
    output = await tmux.run(
        ["list-panes", "-a", "-F", f"{_OUTLINE}{details}{_END}"], ["display-message", "-p", SERVER_IDENTITY]
    )
    *records, server = output.split(f"{_END}\n")
    # An empty line stands for a pane that is still there, and must not pass for one that has gone.
    if any(part.startswith("\n") for part in (*records, server)):
        raise FormatTimedOut
    return server.strip() if records else None, records


def _parse(tmux: Tmux, records: list[str], known: Mapping[str, ListedPane]) -> dict[str, ListedPane]:
    panes: dict[str, ListedPane] = {}
    for record in records:
        head, clients, session, window_name, *details = record.split(_FIELD)
        pane, session_id, place, *numbers, automatic = head.split()
        tty, pid, command, folder = details or (
            known[pane].tty,
            str(known[pane].pid),
            known[pane].command,
            known[pane].folder,
        )
        width, height, history, x, y, piped, dead, current, zoomed, active = map(int, numbers)
        address = PaneAddress(int(session_id[1:]), session, f"{session}:{place}")
        visible = bool(current and (active or not zoomed)) and tmux.has_user(clients)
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
            pid=int(pid or 0),
            window_name=window_name if automatic in ("0", "off") else "",
        )
        listed.addresses = sorted([*listed.addresses, address])
        listed.visible |= visible
        listed.in_use |= visible and bool(active)
    return panes
