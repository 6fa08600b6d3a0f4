"""Timers, variables, and triggers on events."""

from agentwire_tui.engine.part import Part


class Automation(Part):
    pass
