"""The flags and the help of the command line."""

import shlex
from itertools import takewhile
from pathlib import Path

import pytest

from agentwire_tui.cli.grammar import COMMANDS, parse_arguments


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_examples_that_it_accepts(name):
    assert COMMANDS[name].examples
    for example in COMMANDS[name].examples:
        words = takewhile(lambda word: word not in ("|", "<"), shlex.split(example))
        assert parse_arguments(list(words)).command == name


@pytest.mark.parametrize(
    "line",
    ["-L work --config a.yaml panes", "panes -L work --config a.yaml", "-L work panes --config a.yaml"],
)
def test_the_common_flags_work_on_either_side_of_the_command(line):
    arguments = parse_arguments(line.split())
    assert (arguments.socket_name, arguments.socket_path, arguments.config) == ("work", None, Path("a.yaml"))


def test_two_ways_to_name_the_server_are_refused(capsys):
    with pytest.raises(SystemExit):
        parse_arguments(["-L", "work", "panes", "-S", "/tmp/socket"])
    assert "not allowed with" in capsys.readouterr().err
