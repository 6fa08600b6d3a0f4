"""Interrupts an agent whose output breaks a rule."""

from agentwire_tui.engine.part import Part


class StreamRules(Part):
    pass
