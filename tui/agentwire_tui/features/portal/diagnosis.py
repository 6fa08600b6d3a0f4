"""Tells `check` and `doctor` about the portal."""

from argparse import Namespace
from collections.abc import Iterable

from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.config.load import Config
from agentwire_tui.features.finding import Finding, ask_running_engine
from agentwire_tui.features.portal.access import token_file
from agentwire_tui.protocol.portal import GetPortal


def check(paths: EnginePaths, config: Config) -> Iterable[Finding]:
    portal = config.settings.portal
    if portal.enabled and not portal.is_local:
        text = f"the portal on {portal.address} can be reached from other machines, and is not encrypted"
        yield Finding("note", "portal", text)


def doctor(paths: EnginePaths, config: Config, arguments: Namespace) -> Iterable[Finding]:
    yield from check(paths, config)
    portal = config.settings.portal
    if not portal.enabled:
        return
    state = ask_running_engine(paths, GetPortal())
    if state and state["problem"]:
        yield Finding("FAIL", "portal", state["problem"])
    elif state and (hub := state.get("hub")):
        yield Finding("ok", "portal", f"left to the hub {hub}, where these sessions are rooms too")
    else:
        when = "open" if state and state["open"] else "opens with the engine"
        token = "tui.portal.token" if portal.token else token_file(paths)
        yield Finding("ok", "portal", f"{when} at ws://{portal.address}/ws/ROOM; the token is in {token}")
