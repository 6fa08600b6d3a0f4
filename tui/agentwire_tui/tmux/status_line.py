"""Redraws the status lines that show `agentwire-tui status`."""

from agentwire_tui.tmux.server import Tmux

SEGMENT_GLOB = "*agentwire?tui* status*"


async def redraw_segments(tmux: Tmux) -> None:
    has_segment = f"#{{m:{SEGMENT_GLOB},#{{status-left}}#{{status-right}}}}"
    listed = await tmux.run(["list-clients", "-F", f"#{{client_control_mode}}{has_segment} #{{client_name}}"])
    if clients := [line.removeprefix("01 ") for line in listed.splitlines() if line.startswith("01 ")]:
        await tmux.run(*(["refresh-client", "-S", "-t", client] for client in clients))
