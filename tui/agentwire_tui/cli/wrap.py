"""Runs an agent under the PTY wrapper."""

from argparse import Namespace
from dataclasses import fields

from agentwire_tui.cli import DONE
from agentwire_tui.paths import Places
from agentwire_tui.wrap.options import Options
from agentwire_tui.wrap.wrapper import wrap


def run(places: Places, arguments: Namespace) -> int:
    wrap(places, Options(**{field.name: getattr(arguments, field.name) for field in fields(Options)}))
    return DONE
