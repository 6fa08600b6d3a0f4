"""The lab's searches."""

from agentwire_tui.engine.part import Part


class Lab(Part):
    pass
