"""The lab's screen, on a far pane's output."""

import re

import yaml

from agentwire_tui.ui.app import AgentWireApp
from agentwire_tui.ui.engine_client import ReconnectingClient
from tests.support.printer import Printer
from tests.ui.driver import running


async def test_a_trigger_is_made_from_a_far_hit_and_a_far_source_is_picked(product, tmux, far_host):
    far = far_host()
    near, job = Printer(tmux, "web"), Printer(far.tmux)
    far.configure(any="took")
    product.configure(tui={"hosts": {"build": far.settings | {"timeout": 120}}})
    far.fork_engine()
    watch = product.watch()
    watch.wait_for_pane(f"{job.pane}@build", timeout=60)
    watch.wait_for_pane(near.pane)
    job.print("step took 12 ms\n")
    near.show("step took 7 ms\n", "7 ms")
    watch.wait("hit", trigger="any")
    async with running(AgentWireApp(ReconnectingClient(product.paths))) as ui:
        await ui.sees("1 hit")
        await ui.press("tab", "t")
        await ui.sees("Matches in job:0.0@build", "1 match in", "✓ 1 example")
        ((_, effect),) = ui.app.screen.panels.selected["actions"]
        assert effect.endswith("job:0.0@build: step took 12 ms")
        await ui.press("ctrl+t")
        await ui.sees("✓ tried notify: shown")
        assert ui.app.screen.panels.draft._room.choices == ("all rooms", "web")

        await ui.press("ctrl+o")
        await ui.sees("all panes@build", "job@build  session")
        await ui.press("enter")
        await ui.sees("Matches in all panes", "2 matches in", "step took 7 ms")
        await ui.press("ctrl+s")
        await ui.sees("Saved step_took")
        far.cut_link()
        await ui.sees("1 match in", "▲ Not searched: build cannot be reached")
    saved = yaml.safe_load(product.config.read_text())["triggers"]["step_took"]
    assert re.search(saved["pattern"], "step took 977 ms").groups() == ("977 ms",)
