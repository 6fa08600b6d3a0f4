"""The declared requests, and how the router reads them."""

import importlib
import pkgutil
import subprocess
import sys

import pytest

from agentwire_tui import protocol
from agentwire_tui.base.errors import Refused
from agentwire_tui.cli.serve import build_engine
from agentwire_tui.config.load import load_config
from agentwire_tui.protocol.catalog import declared_requests
from agentwire_tui.protocol.control import Stop
from agentwire_tui.protocol.engine_lock import EngineLock
from agentwire_tui.protocol.queue import SendMessage
from agentwire_tui.protocol.request import Request
from agentwire_tui.protocol.router import Router, field_types, read_request


async def test_each_declared_request_has_a_handler(product):
    product.paths.create()
    engine = build_engine(product.paths, load_config(product.config), False, EngineLock(product.paths))
    try:
        assert set(engine.router.requests) == set(declared_requests())
    finally:
        engine.context.store.close()


def test_the_catalog_lists_every_request_of_the_engine():
    for module in pkgutil.iter_modules(protocol.__path__, "agentwire_tui.protocol."):
        importlib.import_module(module.name)
    of_wrappers = "agentwire_tui.protocol.wrapped"
    ours = {kind for kind in Request.__subclasses__() if kind.__module__.startswith(protocol.__name__)}
    assert {kind for kind in ours if not kind.__module__.startswith(of_wrappers)} == set(declared_requests())


@pytest.mark.parametrize("kind", declared_requests(), ids=lambda kind: kind.wire_name)
def test_each_field_is_checked(kind):
    for name in field_types(kind):
        with pytest.raises(Refused, match="must be"):
            read_request(kind, {name: object()})


def test_null_stands_for_the_default_and_unknown_fields_are_ignored():
    request = read_request(SendMessage, {"target": "api", "text": "hi", "when": None, "colour": "red"})
    assert (request.when, request.priority) == ("idle", 0)
    assert request.to_wire() == {"request": "send", "target": "api", "text": "hi"}


@pytest.mark.parametrize(
    ("fields", "refusal"),
    [
        ({"target": None}, "`target` must be text"),
        ({"priority": True}, "`priority` must be a whole number"),
        ({"force": 1}, "`force` must be true or false"),
        ({"when": "soon"}, "`when` must be one of idle, now, interrupt"),
    ],
)
def test_a_wrong_field_is_named(fields, refusal):
    with pytest.raises(Refused) as error:
        read_request(SendMessage, {"target": "api", "text": "hi"} | fields)
    assert str(error.value) == refusal


def test_a_request_takes_only_one_handler():
    router = Router(unknown=str)
    router.add(Stop, print)
    with pytest.raises(ValueError, match="has a handler already"):
        router.add(Stop, print)


def test_send_and_status_import_nothing_slow():
    program = "import sys, agentwire_tui.cli.send, agentwire_tui.cli.status; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert not {"typing", "asyncio", "dataclasses"} & set(loaded.stdout.split())
