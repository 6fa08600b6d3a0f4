"""Queues a few messages, so that the demo's Queue view has something to show."""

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
SAMPLE_MESSAGES = (
    ("mobile", "idle", "Write the release notes for 4.2.0"),
    ("api", "blocked", "Page the history by cursor:\n- 50 orders a page\n- newest first"),
    ("api", "blocked", "Then add the endpoint to the OpenAPI file"),
    ("web", "working", "Use the new Button component everywhere"),
)


def queue_sample_messages(paths: EnginePaths) -> None:
    while not (connection := connect_if_running(paths)):
        time.sleep(LOOK_AGAIN_SECONDS)
    left = list(SAMPLE_MESSAGES)
    with contextlib.suppress(EngineUnavailable, Refused, OSError), Client(connection) as client:
        while left:
            time.sleep(LOOK_AGAIN_SECONDS)
            states = {(p["name"], p["state"]) for p in client.call(ListPanes())["panes"] if p["agent"]}
            for sample in [sample for sample in left if sample[:2] in states]:
                client.call(SendMessage(target=sample[0], text=sample[2], source="demo"))
                left.remove(sample)
