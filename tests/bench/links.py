"""The bytes that cross one link, in both directions and before ssh has wrapped them."""

import json
import time

from tests.bench.far_sides import BUSY_PANES, Hub, triggers_for
from tests.bench.form import Comparison
from tests.support.tapped_link import TappedLink


def kilobytes_a_minute(hub, link, seconds, writes=()):
    before, began = link.bytes_carried, time.monotonic()
    hub.follow(writes)
    hub.rest(began + seconds - time.monotonic())
    size = max(link.bytes_carried - before, 1)  # the shortest run may fall between two heartbeats
    return [size / 1000 * 60 / (time.monotonic() - began)]


def panes_whose_screens_crossed(link):
    events = (json.loads(line).get("event", {}) for line in link.to_hub.split("\n")[:-1] if '"rows"' in line)
    return {event.get("pane") for event in events}


def measure(effort):
    panes, seconds = effort.pick(BUSY_PANES, 50, 50), effort.pick(0.5, 4, 6)
    with Hub.with_hosts(1, panes, triggers_for(effort)) as hub:
        (far,) = hub.fars
        link = TappedLink(far.product)
        far.settings = link.settings
        with hub.linked_to([far]):
            hub.rest(effort.pick(0, 3, 3))
            idle = kilobytes_a_minute(hub, link, effort.pick(0.1, 20, 60))
            yield Comparison(f"Idle link, {panes} panes", "limit", "KB/min", idle, [1], at_most=1)

            def busy():
                writes = [write for write in far.work(seconds) if not write.mark]
                return kilobytes_a_minute(hub, link, seconds, writes)

            unseen = busy()
            assert not panes_whose_screens_crossed(link)
            hub.preview(f"%0@{far.name}")
            previewed = busy()
            assert panes_whose_screens_crossed(link) == {"%0"}
            title = f"Link with {BUSY_PANES} busy panes, no preview"
            yield Comparison(title, "one previewed", "KB/min", unseen, previewed)
