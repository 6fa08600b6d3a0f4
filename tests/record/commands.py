"""Runs a command in the test's own process, which spares it the imports."""

import contextlib
import importlib
import io

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.cli import FAILED, complain, grammar


def run(socket, *words):
    """Returns the exit status, and what was printed on both streams."""
    arguments, printed = grammar.parse_arguments(list(map(str, words))), io.StringIO()
    command = importlib.import_module(f"agentwire_tui.cli.{arguments.command}")
    with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
        try:
            status = command.run(EnginePaths(socket), arguments)
        except Refused as refusal:
            complain(str(refusal))
            status = FAILED
    return status, printed.getvalue()
