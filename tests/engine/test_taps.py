"""A tap that is closed before tmux has started its `cat`."""

import asyncio
from unittest.mock import Mock

import pytest

from agentwire_tui.tmux.server import SERVER_IDENTITY, Tmux
from agentwire_tui.tmux.tap import Tap
from tests.support.waiting import wait_for


@pytest.mark.parametrize("was_started", [True, False])
async def test_it_frees_the_pane_and_leaves_no_file(tmux, sandbox, was_started):
    pane, folder = tmux.new_session("job", "cat"), sandbox / "taps"
    folder.mkdir()
    tap = Tap(folder, tmux.show(pane, SERVER_IDENTITY), pane)
    command = tap.command
    if was_started:
        tap.start(Mock())
    tap.close()
    await Tmux(tmux.socket).run(command)
    await asyncio.to_thread(wait_for, lambda: tmux.show(pane, "#{pane_pipe}") == "0")
    assert list(folder.iterdir()) == []
