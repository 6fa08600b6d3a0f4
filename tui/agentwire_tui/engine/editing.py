"""Lists, saves and reloads triggers."""

from agentwire_tui.engine.part import Part


class Editing(Part):
    pass
