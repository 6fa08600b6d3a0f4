"""Offers the plans that agents print."""

from agentwire_tui.engine.part import Part


class Plans(Part):
    pass
