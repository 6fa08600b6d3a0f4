"""Lists every request that the engine answers, for the generated docs and the tests."""

from types import ModuleType
from typing import Any

from agentwire_tui.protocol import (
    automation,
    chat,
    control,
    editing,
    hosts,
    jump,
    lab,
    link,
    link_chat,
    link_lead,
    link_messages,
    link_reports,
    link_triggers,
    panes,
    portal,
    queue,
    record,
    review,
    rules,
    scripting,
    turns,
    type_through,
)
from agentwire_tui.protocol.request import Request

# In the order of docs/reference/protocol.md, with its headings.
REQUEST_MODULES = {
    "The engine": control,
    "Panes, prompts and hits": panes,
    "Messages": queue,
    "Typing through": type_through,
    "Editing triggers": editing,
    "The lab": lab,
    "Automation": automation,
    "The portal": portal,
    "Stream rules and plans": rules,
    "Turns and presence": turns,
    "Review": review,
    "Scripts": scripting,
    "Recording a pane": record,
    "Chat": chat,
    "Hosts": hosts,
    "Between a hub and a host": link,
    "Leading on a host": link_lead,
    "A host's reports": link_reports,
    "Handing messages to a host": link_messages,
    "Chat and ports between a hub and a host": link_chat,
    "Triggers between a hub and a host": link_triggers,
    "Going to a far pane": jump,
}


def requests_in(module: ModuleType) -> list[type[Request[Any]]]:
    return [kind for kind in Request.__subclasses__() if kind.__module__ == module.__name__]


def declared_requests() -> list[type[Request[Any]]]:
    return [kind for module in REQUEST_MODULES.values() for kind in requests_in(module)]
