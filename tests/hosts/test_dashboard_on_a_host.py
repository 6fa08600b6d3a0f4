"""The dashboard on a real hub, whose own tmux server is not running, with a real host."""

from agentwire_tui.ui.app import AgentWireApp
from agentwire_tui.ui.engine_client import ReconnectingClient
from tests.ui.driver import running


async def test_a_far_pane_is_previewed_again_after_its_link_was_down(product, far_host):
    far = far_host()
    first, second = far.tmux.new_session("first"), far.tmux.new_session("second")
    far.tmux.type_line(first, "echo one-$((1+1))")
    far.tmux.type_line(second, "echo two-$((1+1))")
    product.configure(tui={"hosts": {"build": far.settings | {"timeout": 120}}})
    far.fork_engine()
    product.watch()
    async with running(AgentWireApp(ReconnectingClient(product.paths)), (100, 30)) as ui:
        await ui.sees("one-2", "second")
        ui.burst("down", "up", "down")
        await ui.sees("two-2")
        far.cut_link()
        await ui.sees("last heard", "two-2")
        far.tmux.type_line(second, "echo back-$((1+1))")
        far.mend_link()
        await ui.sees("back-2")
        assert "last heard" not in ui.screen
