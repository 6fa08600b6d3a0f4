"""An engine that can open nothing more."""

import resource
import sys

import pytest

from agentwire_tui.protocol.client import Client
from agentwire_tui.protocol.launch import connect_if_running


@pytest.mark.skipif(sys.platform != "linux", reason="sets the limits of a running process")
def test_a_new_client_waits_with_one_warning(product):
    watch, engine = product.watch(), product.engine_pid()
    soft, hard = resource.prlimit(engine, resource.RLIMIT_NOFILE)
    resource.prlimit(engine, resource.RLIMIT_NOFILE, (0, hard))
    try:
        connection = connect_if_running(product.places)
        watch.wait_for_warning("a new client has to wait")
    finally:
        resource.prlimit(engine, resource.RLIMIT_NOFILE, (soft, hard))
    with Client(connection) as client:
        assert client.request("status")["queued"] == 0
    assert product.places.log.read_text().count("a new client has to wait") == 1
