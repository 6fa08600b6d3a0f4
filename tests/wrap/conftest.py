import os
import sys

import pytest

from tests.delivery import scripted_agent
from tests.delivery.conftest import ScriptedAgent
from tests.delivery.queueing import Queue
from tests.support.wrapped import Wrapped


class Script(ScriptedAgent):
    """The scripted agent's orders and log, for a test that starts it by itself."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        os.mkfifo(folder / "orders")
        (folder / "log").touch()
        self.program = [sys.executable, scripted_agent.__file__, folder]


@pytest.fixture
def wrap(product):
    """Starts a program under the wrapper. A string is Python source."""
    started = []

    def start(program, *flags, name="api", terminal=True):
        program = [sys.executable, "-uISc", program] if isinstance(program, str) else program
        started.append(Wrapped(product, name, program, flags, terminal))
        return started[-1]

    yield start
    for wrapped in started:
        wrapped.clean_up()


@pytest.fixture
def wrap_agent(wrap, sandbox):
    def start(*flags, name="api", **options):
        script = Script(sandbox / name)
        wrapped = wrap(script.program, *flags, name=name, **options)
        wrapped.wait_for_output("for shortcuts")
        return wrapped, script

    return start


@pytest.fixture
def queue(product):
    return Queue(product)
