"""Loads the starter pack: triggers that most people want, to be copied into their own config."""

from functools import cache
from pathlib import Path

from agentwire_tui.config.fields import fields_of
from agentwire_tui.configfile.files import parse_yaml
from agentwire_tui.features.editor.catalog import TriggerCatalog
from agentwire_tui.protocol.editing import Starter

_FILE = Path(__file__).with_name("starters.yaml")


@cache
def starters() -> dict[str, Starter]:
    found = {}
    for group in parse_yaml(_FILE.read_text(encoding="utf-8"), str(_FILE)).as_map():
        for name, _, node in group.node.as_map():
            fields = fields_of(node)
            description = fields.pop("description")
            found[name] = Starter(
                name=name, group=group.key, description=description, fields=fields, added=False, enabled=False
            )
    return found


def starters_in(catalog: TriggerCatalog) -> list[Starter]:
    listed = {name: catalog.listed(found) for name in starters() if (found := catalog.find(name))}
    return [
        {**starter, "added": name in listed, "enabled": name in listed and listed[name]["enabled"]}
        for name, starter in starters().items()
    ]
