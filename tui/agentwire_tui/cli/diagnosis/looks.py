"""Findings on themes and keys."""

from argparse import Namespace
from collections.abc import Iterable

from agentwire_tui.cli.diagnosis import Finding
from agentwire_tui.config.load import Config
from agentwire_tui.paths import Places


def check(places: Places, config: Config) -> Iterable[Finding]:
    return ()


def doctor(places: Places, config: Config, arguments: Namespace) -> Iterable[Finding]:
    return ()
