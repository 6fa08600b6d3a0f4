"""`wrap`: runs an agent under the PTY wrapper."""

from argparse import Namespace
from dataclasses import fields

from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.cli import DONE
from agentwire_tui.wrap.options import WrapOptions
from agentwire_tui.wrap.wrapper import wrap


def run(paths: EnginePaths, arguments: Namespace) -> int:
    wrap(paths, WrapOptions(**{field.name: getattr(arguments, field.name) for field in fields(WrapOptions)}))
    return DONE
