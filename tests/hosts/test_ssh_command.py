"""The command that a link runs, against real shells and a real sshd, and the causes of its failures."""

import json
import shlex
import shutil
import socket
import subprocess
import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from agentwire_tui.base.far_shell import far_command_line
from agentwire_tui.base.paths import TMUX_FOLDERS, EnginePaths
from agentwire_tui.config.hosts import HostSettings
from agentwire_tui.config.load import load_config
from agentwire_tui.features.hosts import diagnosis
from agentwire_tui.features.hosts.setup.host_process import HostFailed
from agentwire_tui.features.hosts.setup.probe import check_host
from agentwire_tui.features.hosts.ssh.command import bridge_command
from agentwire_tui.features.hosts.ssh.failure import explain_exit
from tests.support.sshd import Sshd, needs_sshd
from tests.support.waiting import wait_for

GREETING = json.dumps({"type": "bridge", "version": "9", "panes": 1})
GREETS = ("sh", "-c", f"echo {shlex.quote(GREETING)}")


@pytest.fixture
def sshd(sandbox):
    (sandbox / "far").mkdir()
    path = f"{Path(shutil.which('tmux')).parent}:/usr/bin:/bin"
    server = Sshd(sandbox / "ssh", {"HOME": sandbox / "far", "TMUX_TMPDIR": sandbox / "far", "PATH": path})
    yield server
    server.stop()


def users_config(sshd, *lines):
    """Returns the arguments that read an ssh config, in which `far` and `gate` both name this sshd."""
    usual = (
        *("Host *", "HostName 127.0.0.1", f"Port {sshd.port}", f"IdentityFile {sshd.folder}/user"),
        *(f"UserKnownHostsFile {sshd.folder}/known", "IdentityAgent none", "IdentitiesOnly yes"),
    )
    (sshd.folder / "config").write_text("\n".join((*lines, *usual)))
    return "-F", str(sshd.folder / "config")


def run(command):
    options = {"executable": command.program, "env": command.environment, "start_new_session": True}
    return subprocess.run(
        command.arguments, input="in\n", capture_output=True, text=True, timeout=60, **options
    )


@pytest.mark.parametrize("shell", ["sh", "dash", "bash", "zsh", "fish", "tcsh"])
def test_every_login_shell_reads_the_words_alike(sandbox, shell):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    (program := sandbox / "home/.local/bin/print-words").parent.mkdir(parents=True)
    program.write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    program.chmod(0o755)
    words = [
        "a b",
        "it's",
        '"$HOME"',
        "\\'",
        "a\\\\",
        "!!",
        "`id`;(id)",
        "",
        "*",
        "{a,b}",
        "=a",
        "%1",
        "~",
        "é#",
    ]
    line = far_command_line(["print-words", *words, "~/it's a"])
    shown = subprocess.run([shell, "-c", line], capture_output=True, encoding="utf-8", timeout=60)
    assert shown.stdout.split("\n") == [*words, f"{sandbox}/home/it's a", ""], shown.stderr


def test_a_server_on_this_machine_gets_our_home_but_not_our_pane(sandbox, monkeypatch):
    monkeypatch.setenv("TMUX", f"{sandbox}/hub,1,0")
    monkeypatch.setenv("TMUX_PANE", "%1")
    host = HostSettings(socket="~/a b", command=("sh", "-c", 'echo "$TMUX$TMUX_PANE$*"', "sh"))
    assert run(bridge_command(host)).stdout == f"-S {sandbox}/home/a b bridge\n"


@needs_sshd
def test_the_users_ssh_config_makes_nothing_else_happen(sshd, sandbox):
    config = users_config(
        sshd,
        *("RemoteCommand tmux attach", "RequestTTY force", "ExitOnForwardFailure yes", "ForwardAgent yes"),
        *("PermitLocalCommand yes", f"LocalCommand touch {sandbox}/ran"),
        *(f"LocalForward {sandbox}/local {sandbox}/a", f"RemoteForward {sandbox}/remote {sandbox}/b"),
        *("ControlMaster auto", f"ControlPath {sandbox}/master-%n", "ControlPersist 20"),
        *(
            "Host far",
            "ProxyJump gate",
            "Host gate",
            "HostName localhost",
            f"HostKeyAlias [127.0.0.1]:{sshd.port}",
        ),
    )
    says = ("sh", "-c", 'test -t 0 || cat; echo "agent:$SSH_AUTH_SOCK" "$@"', "sh")
    host = HostSettings(ssh=(*config, "far"), socket="~/it's a", command=says)
    before = set(sandbox.iterdir())
    for shared in (False, True):
        done = run(bridge_command(host, shared))
        assert done.stdout == f"in\nagent: -S {sandbox}/far/it's a bridge\n", done.stderr
    assert set(sandbox.iterdir()) == before
    arguments = bridge_command(host).arguments
    shown = subprocess.run(["ssh", "-G", *arguments[1:]], capture_output=True, text=True).stdout.splitlines()
    assert {"forwardagent no", "stricthostkeychecking ask"} <= set(shown)

    with socket.socket(socket.AF_UNIX) as hung_master:
        hung_master.bind(f"{sandbox}/master-far")
        hung_master.listen()
        assert not check_host("far", replace(host, command=GREETS)).needs_shared


@needs_sshd
def test_a_jump_host_neither_asks_nor_guesses(sshd, sandbox, monkeypatch):
    (askpass := sandbox / "askpass").write_text(f"#!/bin/sh\ntouch {sandbox}/asked\n")
    askpass.chmod(0o755)
    monkeypatch.setenv("SSH_ASKPASS", str(askpass))
    monkeypatch.setenv("SSH_ASKPASS_REQUIRE", "force")
    gate = (
        "Host gate",
        "HostName localhost",
        f"HostKeyAlias [127.0.0.1]:{sshd.port}",
        "PubkeyAuthentication no",
    )
    host = HostSettings(ssh=(*users_config(sshd, "Host far", "ProxyJump gate", *gate), "far"))
    with pytest.raises(HostFailed, match="cannot ask for a password"):
        check_host("far", host)
    assert not (sandbox / "asked").exists() and "Failed" not in sshd.log.read_text()


@needs_sshd
def test_a_host_that_takes_no_key_is_reached_over_the_users_own_connection(sshd, sandbox):
    config = users_config(sshd, f"ControlPath {sandbox}/master")
    with subprocess.Popen(["ssh", *config, "-MN", "far"], stdin=subprocess.DEVNULL) as master:
        try:
            wait_for((sandbox / "master").exists, timeout=60)
            (sshd.folder / "user.pub").write_text("")
            assert check_host("far", HostSettings(ssh=(*config, "far"), command=GREETS)).needs_shared
            assert master.poll() is None
        finally:
            master.terminate()


@needs_sshd
def test_doctor_names_each_cause(sshd, sandbox):
    (sandbox / "other").write_text(f"[127.0.0.1]:{sshd.port} {(sshd.folder / 'user.pub').read_text()}")
    (sandbox / "bad/.agentwire").mkdir(parents=True)
    (sandbox / "bad/.agentwire/config.yaml").write_text("a: [\n")
    product = [sys.executable, "-m", "agentwire_tui"]
    unresolved = "echo 'ssh: Could not resolve hostname box.invalid: Name or service not known' >&2"
    too_old = "import argparse; p = argparse.ArgumentParser(); p.add_argument('-L'); p.add_subparsers()"
    too_old += ".add_parser('watch'); p.parse_args()"
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        cases = {
            "good": ([], product, "agentwire-tui 0."),
            "name": (
                [f"-oProxyCommand=sh -c {shlex.quote(unresolved)}"],
                [],
                "box.invalid could not be resolved",
            ),
            "off": ([f"-oPort={closed.getsockname()[1]}"], [], "cannot connect to 127.0.0.1 port"),
            "key": (["-oPubkeyAuthentication=no"], [], "no key was accepted, and a link cannot ask"),
            "new": (
                [f"-oUserKnownHostsFile={sandbox}/none"],
                [],
                "not known; run `agentwire-tui hosts add new`",
            ),
            "changed": ([f"-oUserKnownHostsFile={sandbox}/other"], [], "its host key has changed"),
            "typo": (["-oProxyJmup=a"], [], "Bad configuration option: proxyjmup"),
            "empty": ([], [], "agentwire-tui is not installed there; run `agentwire-tui hosts add empty`"),
            "old": ([], [sys.executable, "-c", too_old], "too old to be a host"),
            "broken": ([], [sys.executable, "-m", "no_such_module"], "does not start there"),
            "config": ([], ["env", f"HOME={sandbox}/bad", *product], "config.yaml:2"),
        }
        if not shutil.which("tmux", path=":".join(TMUX_FOLDERS)):
            cases["tmux"] = ([], ["env", f"PATH={sandbox}", *product], "tmux is not installed there")
        hosts = {
            name: {"ssh": [*options, *sshd.arguments], "socket_name": name, "command": command, "timeout": 90}
            for name, (options, command, _) in cases.items()
        }
        names, findings = list(hosts), []
        for some in (names[:6], names[6:]):  # sshd drops some of more than ten logins at once
            config = sandbox / "config.yaml"
            config.write_text(
                yaml.safe_dump({"tui": {"hosts": {n: hosts[n] for n in some}}}, sort_keys=False)
            )
            findings += diagnosis.doctor(EnginePaths(sandbox / "hub"), load_config(config), Namespace())
    for (name, (_, _, words)), finding in zip(cases.items(), findings, strict=True):
        assert finding.text.startswith(f"{name}: ") and words in finding.text
        assert finding.verdict == ("ok" if name == "good" else "FAIL")
    assert not (sandbox / "none").exists() and not list((sandbox / "far").glob(".local/state/*/*/store.db"))


def test_a_host_that_never_answers_is_given_up():
    host = HostSettings(socket_name="hung", command=("sh", "-c", "echo Welcome; exec sleep 600"))
    with pytest.raises(HostFailed, match=r"has not answered within 0\.2 s"):
        check_host("hung", host, seconds=0.2)


@pytest.mark.parametrize(
    ("status", "errors", "cause", "needs_user"),
    [
        (
            255,
            "ssh: Could not resolve hostname a: nodename nor servname provided, or not known",
            "name",
            False,
        ),
        (255, "channel 0: open failed: connect failed: Name or service not known\r\n", "name", False),
        (255, "channel 0: open failed: connect failed: Connection refused\r\n", "unreachable", False),
        (255, "Connection timed out during banner exchange\r\n", "unreachable", False),
        (255, "ssh: connect to host a port 22: Permission denied\r\n", "unreachable", False),
        (255, "Connection to a closed by remote host.\r\n", "other", False),
        (255, "me@a: Permission denied (publickey,gssapi-keyex).\r\n", "key", True),
        (255, "Received disconnect from ::1 port 22:2: Too many authentication failures\r\n", "key", True),
        (255, "Bad owner or permissions on /home/me/.ssh/config\r\n", "ssh settings", True),
        (255, "/home/me/.ssh/config: line 3: Bad configuration option: a\r\n", "ssh settings", True),
        # What a login prints, or what ssh has got over, is not why a link that worked has ended.
        (
            255,
            "/home/me/.bashrc: line 3: nvm: command not found\nConnection reset by peer\r\n",
            "other",
            False,
        ),
        (
            255,
            "Permissions 0644 for 'old' are too open.\r\nclient_loop: send disconnect: Broken pipe",
            "other",
            False,
        ),
        (1, "me@a: Permission denied (publickey).\n", "other", False),
        (-9, "Authorised users only\n", "other", False),
    ],
)
def test_what_other_systems_say(status, errors, cause, needs_user):
    failure = explain_exit("a", HostSettings(ssh=("a",)), status, errors)
    assert (failure.cause, failure.needs_user) == (cause, needs_user)


def test_a_cause_is_one_line_of_plain_text():
    failure = explain_exit(
        "a", HostSettings(ssh=("a",)), 3, "banner\n\x1b]0;title\x07{0} \u202e[b]" + "x" * 999
    )
    assert str(failure).isprintable() and "{0} [b]" in str(failure) and len(str(failure)) <= 300


@needs_sshd
def test_a_hub_that_was_started_without_an_agent_uses_the_one_that_tmux_knows(
    product, tmux, far_host, sandbox, monkeypatch
):
    far, agent_socket = far_host(over_ssh=True), sandbox / "agent"
    monkeypatch.setenv("SSH_AUTH_SOCK", str(sandbox / "ended"))
    tmux.new_session("me")
    settings = far.settings
    settings["ssh"].remove("-oIdentityAgent=none")
    product.configure(tui={"hosts": {"build": settings}})
    with subprocess.Popen(["ssh-agent", "-D", "-a", agent_socket], stdout=subprocess.DEVNULL) as agent:
        try:
            adding = ["env", f"SSH_AUTH_SOCK={agent_socket}", "ssh-add", far.sshd.folder / "user"]
            wait_for(lambda: subprocess.run(adding, capture_output=True).returncode == 0, timeout=60)
            subprocess.run(
                ["ssh-keygen", "-qp", "-a1", "-P", "", "-N", "secret", "-f", adding[-1]], check=True
            )
            watch = product.watch()
            assert "ssh-add" in watch.wait("host", state="attention", timeout=60)["reason"]

            tmux("set-environment", "-t", "me", "SSH_AUTH_SOCK", agent_socket)
            far.fork_engine()
            wait_for(lambda: product.request("hosts")["hosts"][0]["state"] == "up", 60, watch.describe)
        finally:
            agent.terminate()
