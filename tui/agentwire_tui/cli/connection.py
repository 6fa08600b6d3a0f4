from agentwire_tui.cli import complain
from agentwire_tui.paths import Places
from agentwire_tui.protocol.client import Client
from agentwire_tui.protocol.launch import connect_or_start


def connect(places: Places) -> Client:
    client = Client(connect_or_start(places))
    if places.config_was_named and (config := client.request("status")["config"]) != str(places.config):
        complain(f"the running engine uses {config}; `agentwire-tui stop` ends it")
    return client
