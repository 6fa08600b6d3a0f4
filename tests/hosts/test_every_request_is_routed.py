"""A request that can name something on a host must be routed, or be listed here with the reason."""

import asyncio

from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.cli.serve import build_engine
from agentwire_tui.config.load import load_config
from agentwire_tui.protocol.catalog import declared_requests
from agentwire_tui.protocol.engine_lock import EngineLock
from agentwire_tui.protocol.router import Router, field_types

NAMING_FIELDS = {"target", "targets", "pane", "panes", "recording", "recordings", "id"}
NEAR_ONLY = {
    "turn": "an agent's hook reports to the engine of its own tmux server",
    "select_pane": "a hub sends it to a host, for `jump`",
    "post_for_host": "it is posted by the engine that gets it",
}


def test_each_request_that_names_a_pane_or_a_message_is_routed(sandbox, monkeypatch):
    routed, wrap = set(), Router.wrap

    def noting(router, kind, wrapper):
        routed.add(kind.wire_name)
        wrap(router, kind, wrapper)

    async def build():
        paths = EnginePaths(sandbox / "tmux.sock")
        paths.create()
        build_engine(paths, load_config(paths.config), True, EngineLock(paths)).context.store.close()

    monkeypatch.setattr(Router, "wrap", noting)
    asyncio.run(build())
    naming = {
        kind.wire_name
        for kind in declared_requests()
        if NAMING_FIELDS & field_types(kind).keys() and ".link" not in kind.__module__  # a hub's own
    }
    assert naming - routed == NEAR_ONLY.keys()
