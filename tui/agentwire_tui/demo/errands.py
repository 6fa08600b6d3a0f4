"""The messages that the demo queues by itself, so that the Queue view has something to show."""

import contextlib
import time

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.protocol.client import Client
from agentwire_tui.protocol.launch import connect_if_running
from agentwire_tui.protocol.panes import ListPanes
from agentwire_tui.protocol.queue import SendMessage
from agentwire_tui.protocol.wire import EngineUnavailable

LOOK_AGAIN_SECONDS = 0.5
# Each is queued once its agent is in that state.
ERRANDS = (
    ("mobile", "idle", "Write the release notes for 4.2.0"),
    ("api", "blocked", "Page the history by cursor:\n- 50 orders a page\n- newest first"),
    ("api", "blocked", "Then add the endpoint to the OpenAPI file"),
    ("web", "working", "Use the new Button component everywhere"),
)


def run_errands(paths: EnginePaths) -> None:
    while not (connection := connect_if_running(paths)):
        time.sleep(LOOK_AGAIN_SECONDS)
    left = list(ERRANDS)
    with contextlib.suppress(EngineUnavailable, Refused, OSError), Client(connection) as client:
        while left:
            time.sleep(LOOK_AGAIN_SECONDS)
            states = {(p["session"], p["state"]) for p in client.call(ListPanes())["panes"] if p["agent"]}
            for errand in [errand for errand in left if errand[:2] in states]:
                client.call(SendMessage(target=errand[0], text=errand[2], source="demo"))
                left.remove(errand)
