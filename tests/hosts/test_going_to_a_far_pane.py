"""`jump` shows a far pane in a local one, moves nobody else, and doubles no hit or prompt."""

import shlex
import subprocess

import pytest

from agentwire_tui.base.errors import Refused
from agentwire_tui.config.hosts import HostSettings
from agentwire_tui.features.hosts.hub.jump.attach_command import (
    WindowMark,
    mark_in,
    typed_command,
    window_command,
)
from agentwire_tui.features.hosts.hub.jump.evidence import LocalPane, SshProcess, panes_of_clients
from tests.support.printer import Printer
from tests.support.tmux import PrivateTmux
from tests.support.waiting import wait_for

BUILD = HostSettings(ssh=("me@build",))


@pytest.fixture
def terminals(sandbox):
    """A third tmux server, whose panes stand in for people's terminals."""
    server = PrivateTmux(sandbox / "terminals.sock")
    yield server
    server.kill()


def attach_line(server, session):
    return shlex.join(["env", "-u", "TMUX", "tmux", "-S", str(server.socket), "attach", "-t", session])


def shown(server):
    """Returns the pane that each client of the server shows."""
    return sorted(server("list-clients", "-F", "#{pane_id}").split())


def settings_of(server):
    return [server(*command) for command in (["show", "-g"], ["show", "-t", "job"], ["showenv", "-t", "job"])]


@pytest.mark.parametrize("over_ssh", [False, True])
def test_going_to_a_far_pane(product, tmux, far_host, terminals, over_ssh):
    far = far_host(over_ssh=over_ssh)
    near, job = Printer(tmux, "home"), Printer(far.tmux)
    asker = far.tmux("new-window", "-dPF", "#{pane_id}", "-t", "job:", "sh").strip()
    theirs = far.tmux.new_session("theirs")
    beside = far.tmux("new-window", "-dPF", "#{pane_id}", "-t", "theirs:", "cat").strip()
    before = settings_of(far.tmux)
    product.configure(tui={"hosts": {"build": far.settings | {"timeout": 120}}})
    far.fork_engine()
    watch = product.watch()
    watch.wait_for_pane(f"{job.pane}@build")

    with pytest.raises(Refused, match=r"is selected, but no client is attached here: .*attach -t"):
        product.request("jump", target=f"{asker}@build")
    assert far.tmux.show("job:", "#{pane_id}") == asker

    terminals.new_session("user", attach_line(tmux, "home"))
    terminals.new_session("colleague", attach_line(far.tmux, "theirs"))
    wait_for(lambda: shown(tmux) == [near.pane] and shown(far.tmux) == [theirs])
    with pytest.raises(Refused, match="another terminal is using the session"):
        product.request("jump", target=f"{beside}@build")

    def is_attended():
        (prompt,) = product.request("prompts")["prompts"]
        return prompt["attended"]

    def shows_once(local, number):
        """Checks that the far pane's line and prompt show in the local pane, and count only on the host."""
        product.request("jump", target=f"{job.pane}@build")
        wait_for(lambda: shown(far.tmux) == sorted([job.pane, theirs]))
        job.print(f"FENCE-{number}.\n")
        tmux.wait_for_screen(local, f"FENCE-{number}")
        product.request("jump", target=f"{asker}@build")
        assert (shown(tmux), shown(far.tmux)) == ([local], sorted([asker, theirs]))
        far.tmux.type_line(asker, f"printf 'Go on with {number}? [y/n] '; read x")
        tmux.wait_for_screen(local, rf"(?m)with {number}\? \[y/n\] *$")
        watch.wait("prompt", count=number, pane=f"{asker}@build")
        watch.wait("hit", text=f"FENCE-{number}.")
        near.print(f"FENCE-{number}0.\n")
        watch.wait("hit", text=f"FENCE-{number}0.")
        assert {each["pane"] for each in watch.of("prompt")} == {f"{asker}@build"}
        assert {each["pane"] for each in watch.of("hit")} == {f"{job.pane}@build", near.pane}
        wait_for(is_attended)
        tmux("switch-client", "-t", near.pane)  # the far client stays attached, with nobody at it
        wait_for(lambda: not is_attended())
        tmux("switch-client", "-t", local)
        wait_for(is_attended)
        far.tmux.type_line(asker, "y")
        watch.wait("prompt_closed", count=number, pane=f"{asker}@build")

    for _ in range(2):  # the second time, it may still be logging in
        product.request("jump", target="job:0@build")
    (window,) = shown(tmux)
    assert tmux("list-windows", "-F", "#{window_name}", "-t", "home").split()[1:] == ["@build"]
    shows_once(window, 1)
    far.tmux("detach-client", "-s", "job")
    wait_for(lambda: shown(tmux) == [near.pane] and shown(far.tmux) == [theirs])
    assert settings_of(far.tmux) == before

    far.tmux(
        "new-window", "-t", "job:", "cat"
    )  # an empty screen, in case the host is slow to name the client
    line = attach_line(far.tmux, "job")
    own = tmux.new_session("own")
    watch.wait_for_pane(own)
    tmux.type_line(own, shlex.join(["ssh", "-t", *far.sshd.arguments, line]) if over_ssh else line)
    wait_for(lambda: "attached to the tmux of build" in str(product.request("explain", target=own)))
    shows_once(own, 2)
    far.tmux("detach-client", "-s", "job")
    tmux.wait_for_screen(own, r"detached(?s:.*)\$")
    tmux.type_line(own, "echo FENCE-$((1+2)).")
    assert watch.wait("hit", text="FENCE-3.")["pane"] == own

    if not over_ssh:  # a tmux that is no host's is left unread only until the host has said so
        earlier = len(watch.of("pane"))
        terminals.new_session("other", "echo FENCE-4.; cat")
        tmux.type_line(own, attach_line(terminals, "other"))
        assert watch.wait("hit", text="FENCE-4.")["pane"] == own
        assert "ignored" in [each["watching"] for each in watch.of("pane")[earlier:] if each["pane"] == own]


def client(pid, ports=(50000, 22), size=(120, 40), login_age=100.0, window_id=None):
    fields = {"ports": ports, "size": size, "login_age": login_age, "window_id": window_id}
    return {"pid": pid, "terminal": "/dev/pts/7", **fields}


def pane(destination="build", ports=(), age=101.0, mark=None):
    return LocalPane(
        "/dev/pts/7", (120, 40), mark, frozenset({1}), [SshProcess(["ssh", destination], ports, age)]
    )


@pytest.mark.parametrize(
    ("clients", "panes", "found"),
    [
        ([client(1)], [pane("alias", [(50000, 22)], age=500)], {1: "%0"}),
        ([client(1)], [pane()], {1: "%0"}),  # through a jump host
        ([client(1, window_id="ab")], [pane(), pane(age=900, mark=WindowMark("build", "ab"))], {1: "%1"}),
        ([client(1), client(2, login_age=9)], [pane(ports=[(50000, 22)]), pane(age=9)], {1: "%0", 2: "%1"}),
        ([client(1)], [pane("another")], {}),
        ([client(1)], [pane(age=500)], {}),
        ([client(1, size=(80, 24))], [pane(ports=[(50000, 22)])], {}),
        ([client(1, ports=None)], [pane()], {}),  # at the host's own keyboard, on a terminal of the same name
        ([client(1), client(2, ports=(50001, 22))], [pane()], {}),
        ([client(1)], [pane(), pane()], {}),
    ],
)
def test_a_client_is_ours_only_with_proof(clients, panes, found):
    assert panes_of_clients(BUILD, clients, {f"%{n}": each for n, each in enumerate(panes)}) == found


def test_a_window_is_known_again_by_its_command_and_stays_after_a_failure(sandbox):
    command = window_command("work", HostSettings(socket=str(sandbox / "none; $(x)")), 3, is_shared=False)
    assert mark_in(command).host == "work"
    assert mark_in(["sh", "-c", "true", command[3]]) is None
    failed = subprocess.run(command, input="\n", capture_output=True, text=True, check=False)
    assert "none; $(x)" in failed.stderr
    assert "Press Enter" in failed.stdout
    assert shlex.split(typed_command(BUILD, 3)) == ["ssh", "-t", "--", "me@build", r"tmux attach -t \$3"]
