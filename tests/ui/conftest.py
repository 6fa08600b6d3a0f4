import pytest
import yaml

from agentwire_tui.ui.app import AgentWireApp
from agentwire_tui.ui.engine_client import ReconnectingClient
from tests.support.printer import Printer
from tests.ui.driver import running


class Workshop:
    """A pane that prints, the real engine, and the dashboard in this process."""

    def __init__(self, product):
        self.product, self.printer = product, Printer(product.tmux, "build")

    def dashboard(self, size=(140, 40)):
        return running(AgentWireApp(ReconnectingClient(self.product.paths)), size)

    def saved(self, name):
        return yaml.safe_load(self.product.config.read_text())["triggers"].get(name)


@pytest.fixture
def workshop(product):
    return Workshop(product)
