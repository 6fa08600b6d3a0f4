from pathlib import Path

import pytest

from agentwire_tui.base.paths import EnginePaths, find_tmux_socket
from agentwire_tui.cli import setup as command
from agentwire_tui.cli.grammar import parse_arguments


@pytest.fixture
def home(monkeypatch):
    monkeypatch.delenv("ZDOTDIR", raising=False)
    return Path.home()


@pytest.fixture
def run_setup(capsys, home):
    """Runs `setup` in this process, and returns all that it printed."""

    def run(*words, status=0):
        arguments = parse_arguments(["setup", *map(str, words)])
        paths = EnginePaths(find_tmux_socket(arguments.socket_name, arguments.socket_path), arguments.config)
        returned = command.run(paths, arguments)
        printed = "".join(capsys.readouterr())
        assert returned == status, printed
        return printed

    return run
