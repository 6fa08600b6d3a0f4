"""Finished turns, presence and replies."""

from agentwire_tui.engine.part import Part


class Away(Part):
    pass
