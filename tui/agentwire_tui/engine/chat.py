"""Prompts, plans and output on chat channels."""

from agentwire_tui.engine.part import Part


class Chat(Part):
    pass
