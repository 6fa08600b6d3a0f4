from agentwire_tui.cli import complain
from agentwire_tui.paths import Places
from agentwire_tui.protocol.client import Client
from agentwire_tui.protocol.greeting import other_release
from agentwire_tui.protocol.launch import connect_or_start


def connect(places: Places) -> Client:
    """Asks for the status first, so that no order is left waiting for a suspended engine to wake."""
    client = Client(connect_or_start(places))
    status = client.request("status")
    if notice := other_release(status):
        complain(notice)
    if places.config_was_named and status["config"] != str(places.config):
        complain(f"the running engine uses {status['config']}; `agentwire-tui stop` ends it")
    return client
