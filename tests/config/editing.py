"""The editor's commands on real files, with no engine."""

import textwrap

from agentwire_tui.config.load import load_config
from agentwire_tui.features.editor.catalog import TriggerCatalog
from agentwire_tui.features.editor.edits import EditPlanner
from agentwire_tui.features.editor.history import EditHistory


class Files:
    def __init__(self, folder, config=None, rooms=None):
        self.config, self.rooms = folder / "config.yaml", folder / "rooms.json"
        self.history = EditHistory()
        for path, content in ((self.config, config), (self.rooms, rooms)):
            if isinstance(content, str):
                content = textwrap.dedent(content).lstrip("\n").encode()
            if content is not None:
                path.write_bytes(content)

    @property
    def loaded(self):
        return load_config(self.config)

    def listed(self, name, room=None):
        return TriggerCatalog(self.loaded, room).listed(name)

    def do(self, command, *arguments, room=None):
        config = self.loaded
        return self.history.apply(config, getattr(EditPlanner(config, room), command)(*arguments))

    def change(self, name, room=None, **changes):
        seen = self.listed(name, room)
        return self.do("save", name, seen["fields"] | changes, seen["version"], None, room=room)

    def undo(self):
        return self.history.undo(self.loaded)
