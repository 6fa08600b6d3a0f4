"""An engine that can open nothing more."""

import contextlib
import resource
import sys

import pytest

from agentwire_tui.base.errors import Refused
from agentwire_tui.protocol.launch import connect_if_running
from tests.support.printer import Printer
from tests.support.raw_client import RawClient

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="sets the limits of a running process")


@contextlib.contextmanager
def no_descriptors(engine):
    soft, hard = resource.prlimit(engine, resource.RLIMIT_NOFILE)
    resource.prlimit(engine, resource.RLIMIT_NOFILE, (0, hard))
    try:
        yield
    finally:
        resource.prlimit(engine, resource.RLIMIT_NOFILE, (soft, hard))


def test_a_new_client_waits_with_one_warning(product):
    watch = product.watch()
    with no_descriptors(product.engine_pid()):
        connection = connect_if_running(product.paths)
        watch.wait_for_warning("a new client has to wait")
    with RawClient(connection) as client:
        assert client.request("status")["queued"] == 0
    assert product.paths.log.read_text().count("a new client has to wait") == 1


def test_a_request_is_refused_with_the_cause(product, tmux):
    printer, watch = Printer(tmux), product.watch()
    with RawClient(connect_if_running(product.paths)) as client:
        client.request("status")
        with no_descriptors(product.engine_pid()):
            with pytest.raises(Refused, match="Too many open files"):
                client.request("send", target=printer.pane, text="hello")
            watch.wait_for_warning("Too many open files")
        assert client.request("status")["queued"] == 0
    watch.fence(printer)
    assert printer.keys == ""
