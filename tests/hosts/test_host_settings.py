"""A host's entry: its mistakes, its edits by `hosts add` and `hosts remove`, and their command line."""

import shlex

import pytest

from agentwire_tui.base.errors import Refused
from agentwire_tui.cli.complete import candidates
from agentwire_tui.cli.grammar import parse_arguments
from agentwire_tui.config.hosts import HostSettings
from agentwire_tui.config.load import load_config
from agentwire_tui.features.hosts.setup.config_entry import HostEntry
from agentwire_tui.protocol.wire import BadConfig


@pytest.fixture
def config(sandbox):
    return sandbox / "config.yaml"


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("me@box", HostSettings(ssh=("me@box",))),
        (
            "{ssh: [-p, 2222, -4A, 'ssh://me@[::1]']}",
            HostSettings(ssh=("-p", "2222", "-4A", "ssh://me@[::1]")),
        ),
        ("{ssh: ssh, socket: ~/my sock}", HostSettings(ssh=("ssh",), socket="~/my sock")),
        ("{socket-name: 7, command: uvx 'a b'}", HostSettings(socket_name="7", command=("uvx", "a b"))),
        ("{socket_name: w, command: [~/a b]}", HostSettings(socket_name="w", command=("~/a b",))),
    ],
)
def test_what_an_entry_means(config, entry, expected):
    config.write_text(f"tui:\n  hosts:\n    box: {entry}\n")
    loaded = load_config(config)
    assert (loaded.problems, loaded.settings.hosts) == ([], {"box": expected})


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("box: {ssh: -oProxyCommand=true}", "must be a destination"),
        ("box: {ssh: ssh -p 22 me@box}", "a list such as"),
        ("box: {ssh: [ssh, me@box]}", "without `ssh` itself"),
        ("box: {ssh: [me@box, -p, 22]}", "must end in the destination, but '-p' follows"),
        ("box: {ssh: [-p, 22]}", "must end in the destination"),
        ("box: {ssh: [-4, -p]}", "ends in -p"),
        ("box: {ssh: [-p 22 me@box]}", "must end in the destination"),
        ("box: {ssh: [--, -box]}", "must end in a destination"),
        ("box: {ssh: me@-box}", "must end in a destination"),
        ("box: {ssh: [--port, 22, box]}", "no option of ssh"),
        ("box: {ssh: [-4t, box]}", "cannot have -t"),
        ("box: {ssh: [-L, '80:localhost:80', box]}", "forwards no ports"),
        ("box: {ssh: [], socket_name: w}", "must end in the destination"),
        ("box: {ssh: , socket_name: w}", "has no value"),
        ('box: {ssh: box, command: "a\\0"}', "NUL"),
        ('box: {ssh: box, socket: "/a\\nb"}', "line break"),
        ("box: {ssh: box, command: A=1 agentwire-tui}", "start with `env`"),
        ("box: {socket: work}", "goes in `socket_name`"),
        ("box: {socket_name: /tmp/work}", "goes in `socket`"),
        ("box: {socket_name: a, socket: /a}", "not both"),
        ("box: {shh: box}", "ssh"),
        ("box:", "needs `ssh`"),
        ("-box: box", "a letter or digit first"),
        ("local: box", "own tmux server"),
        ("box: good", "the same server as"),
    ],
)
def test_a_mistake_names_its_line_and_costs_only_that_host(config, entry, cause):
    config.write_text(f"tui:\n  hosts:\n    good: good\n    {entry}\n")
    loaded = load_config(config)
    assert str(loaded.problems[0]).startswith(f"{config}:4: ") and cause in str(loaded.problems[0])
    assert list(loaded.settings.hosts) == ["good"]


@pytest.mark.parametrize(
    "before",
    [
        "# mine\ntui:\n  theme: dusk  # dark\n  hosts:\n    # at work\n    a: {ssh: a}  # old\n# end\n",
        "\ufeffTUI:\r\n    Hosts:\r\n        a: a\r\n",
        "tui: {hosts: {a: a}}",
    ],
)
def test_adding_and_removing_leaves_the_rest_of_the_file(config, before):
    config.write_bytes(before.encode())
    HostEntry(config, "no").save({"ssh": ["-p", "022", "yes"], "socket": "~/it's #1"})
    assert load_config(config).settings.hosts == {
        "a": HostSettings(ssh=("a",)),
        "no": HostSettings(ssh=("-p", "022", "yes"), socket="~/it's #1"),
    }
    HostEntry(config, "NO").save(None)
    assert config.read_bytes() == before.encode()


def test_an_entry_is_changed_key_by_key_and_never_through_an_anchor(config):
    config.write_text(
        "tui:\n  hosts:\n    a:\n      ssh: a  # slow\n      socket-name: w\n      timeout: 60\n"
    )
    HostEntry(config, "a").save({"ssh": "a", "timeout": "60", "socket": "/s"})
    assert (
        config.read_text()
        == "tui:\n  hosts:\n    a:\n      ssh: a  # slow\n      timeout: 60\n      socket: '/s'\n"
    )
    with pytest.raises(BadConfig, match="same server"):
        HostEntry(config, "b").settings_with({"ssh": "a", "socket": "/s"})

    config.write_text("mine: &all {a: a}\ntui:\n  hosts: *all\n")
    with pytest.raises(Refused, match="by hand"):
        HostEntry(config, "b").save({"ssh": "b"})


def test_flags_may_stand_anywhere_and_only_the_long_ones_name_the_far_server():
    read = parse_arguments(shlex.split("-Lhub hosts add --yes a --socket-name far me@a -- -S ctl -p 22"))
    assert (read.name, read.destination, read.ssh_arguments) == ("a", "me@a", ["-S", "ctl", "-p", "22"])
    assert (read.socket_name, read.socket_path, read.far_socket_name) == ("hub", None, "far")


@pytest.mark.parametrize(
    "line", ["add", "add a b c", "add a b -p 22", "add a -- b", "remove a b", "--yes", "a"]
)
def test_bad_usage(line):
    with pytest.raises(SystemExit, match="2"):
        parse_arguments(["hosts", *line.split()])


def test_completion_offers_the_hosts(config):
    config.write_text("tui: {hosts: {build: me@build, work: {socket_name: w}}}")
    assert candidates(["hosts"], "") == {"add": "", "remove": ""}
    assert candidates(["--config", str(config), "hosts", "remove"], "") == {"build": "me@build", "work": ""}
