"""The cheap listing that runs every second, held to the full one."""

from agentwire_tui.tmux.listing import QuickLister, list_panes
from agentwire_tui.tmux.server import Tmux
from tests.support.waiting import wait_for


async def test_a_quick_listing_sees_all_but_a_silent_panes_command(tmux):
    panes = [tmux.new_session(f"s, {n}}}", "read go; exec sleep 99") for n in range(11)]
    server = Tmux(tmux.socket)
    lister, full = QuickLister(server), await list_panes(server)
    known = await lister.list_panes(full, [])
    assert await lister.list_panes(known, []) is known

    for pane in (panes[1], panes[10]):
        tmux.keys(pane, "Enter")
        wait_for(lambda pane=pane: tmux.show(pane, "#{pane_current_command}") == "sleep")
    tmux("rename-session", "-t", panes[2], "renamed")
    known = await lister.list_panes(known, [panes[10]])
    assert [id for id, listed in known.panes.items() if listed.command == "sleep"] == [panes[10]]
    assert known.panes[panes[2]].session == "renamed"
    assert await lister.list_panes(known, panes) == await list_panes(server)

    born = tmux.new_session("born", "exec sleep 99")
    assert (await lister.list_panes(known, [])).panes[born].tty == tmux.show(born, "#{pane_tty}")
