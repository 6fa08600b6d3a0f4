"""`hosts add` takes an empty home to a working host, and `hosts remove` lets it go."""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from importlib import metadata
from pathlib import Path

import psutil
import pytest
import yaml
from packaging.requirements import Requirement

from agentwire_tui import __version__
from agentwire_tui.base.errors import Refused
from agentwire_tui.base.far_shell import INSTALL_FOLDER
from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.cli import hosts_add
from agentwire_tui.cli.grammar import parse_arguments
from agentwire_tui.features.hosts.setup import far_installer
from agentwire_tui.features.hosts.setup.session import SetupSession, Survey
from agentwire_tui.protocol.engine_lock import is_locked
from tests.support.far_host import FarHost
from tests.support.printer import Printer
from tests.support.sshd import Sshd, needs_sshd
from tests.support.waiting import wait_for


def write_stand_in_wheels(folder):
    """Writes a wheel for each dependency. Each only points at the test's own copy, so nothing is fetched."""
    for requirement in map(Requirement, metadata.requires("agentwire-tui")):
        if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
            name, version = requirement.name.replace("-", "_"), metadata.version(requirement.name)
            info = f"{name}-{version}.dist-info"
            with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
                wheel.writestr(f"{name}.pth", sysconfig.get_path("purelib"))
                wheel.writestr(
                    f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
                )
                wheel.writestr(
                    f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
                )
                wheel.writestr(f"{info}/RECORD", "")


@pytest.fixture
def bare(sandbox, product):
    """A host with tmux, Python and an empty home. Its login shell is fish, and it prints two banners."""
    if not shutil.which("fish"):
        pytest.skip("needs fish")
    far = FarHost(sandbox / "far", over_ssh=False)
    shutil.rmtree(far.config.parent)
    far.home, far.index, programs = far.sandbox / "home", far.sandbox / "index", far.sandbox / "bin"
    far.index.mkdir()
    programs.mkdir()
    (programs / "python3").symlink_to(Path(sys.executable).resolve())
    for name in filter(shutil.which, ("tmux", "fish", "uv")):
        (programs / name).symlink_to(shutil.which(name))
    (far.sandbox / "uv.toml").write_text(f'no-index = true\noffline = true\nfind-links = ["{far.index}"]\n')
    (far.sandbox / "banner").write_text("Authorised users only\n")
    environment = far.environment | {
        "PATH": f"{programs}:/usr/bin:/bin",
        "UV_CONFIG_FILE": far.sandbox / "uv.toml",
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_NO_INDEX": "1",
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "PIP_FIND_LINKS": far.index,
        "SSH_AUTH_SOCK": far.sandbox / "agent",
    }
    login = """ForceCommand cd; printf 'Welcome {"type":'; exec fish -N -c "$SSH_ORIGINAL_COMMAND" """
    far.sshd = Sshd(far.sandbox / "ssh", environment, login, f"Banner {far.sandbox}/banner")
    *options, destination = far.sshd.arguments
    far.add = ["hosts", "add", "build", destination, "--socket", str(far.tmux.socket)]
    far.options = ["--", *options]
    yield far
    product.clean_up()  # or the hub would start the far engine again
    far.clean_up()


@needs_sshd
@pytest.mark.timeout(400)
def test_an_empty_home_becomes_a_working_host(product, tmux, bare):
    job, terminal, key = Printer(bare.tmux), tmux.new_session("me", size=(200, 60)), bare.sshd.folder / "user"
    product.config.write_text(config := f"# mine\n{product.config.read_text()}")
    write_stand_in_wheels(bare.index)
    (bare.sshd.folder / "known").unlink()
    subprocess.run(["ssh-keygen", "-qp", "-a1", "-P", "", "-N", "secret", "-f", key], check=True)

    # Each question comes once. A key that needs its passphrase each time is of no use to a link.
    tmux.wait_for_screen(terminal, r"\$")
    (script := product.sandbox / "add.sh").write_text(
        f"{product.shell_command} {shlex.join(bare.add + bare.options)}"
    )
    tmux.type_line(terminal, f"sh {script}; echo status-$?")
    for question, answer in (
        ("continue connecting", "yes"),
        ("Enter passphrase", "secret"),
        (r"\[Y/n\]", "y"),
    ):
        tmux.wait_for_screen(terminal, question, timeout=60)
        tmux.type_line(terminal, answer)
    screen = tmux.wait_for_screen(terminal, r"status-\d", timeout=180).string
    assert "status-1" in screen and "ssh-add" in screen and screen.count("Enter passphrase") == 1, screen
    assert "Authorised users only" in screen and product.config.read_text() == config

    subprocess.run(["ssh-keygen", "-qp", "-P", "secret", "-N", "", "-f", key], check=True)
    watch = product.watch()
    added = product.run(*bare.add, *bare.options).stdout
    assert f"build works: agentwire-tui {__version__}, 1 pane" in added and "Sending" not in added
    assert product.config.read_text().startswith(config)
    watch.wait_for_pane(f"{job.pane}@build", timeout=60)
    assert "job:0.0@build" in product.run("panes").stdout

    # Its engine runs from the far home alone, and holds nothing of the ssh session.
    installed, engine = bare.home / INSTALL_FOLDER, psutil.Process(bare.engine_pid())
    first = (installed / "current").resolve()
    assert engine.cmdline()[0].startswith(str(first)) and os.getsid(engine.pid) == engine.pid
    assert not [name for name in engine.environ() if name.startswith("SSH_")]
    assert list(first.glob("lib/*/site-packages/agentwire_tui/bundled/themes/dusk.yaml"))
    assert (bare.home / ".local/bin/agentwire-tui").resolve() == first / "bin/agentwire-tui"

    # Another build is replaced only with consent, and its engine with it.
    (first / "digest").write_text("older")
    upgrade = ["hosts", "add", "build"]
    kept = subprocess.run([*product.command, *upgrade], input="", capture_output=True, text=True, timeout=90)
    assert "--yes installs" in kept.stdout and (installed / "current").resolve() == first
    upgraded = subprocess.run(
        [*product.command, *upgrade, "--yes"], capture_output=True, text=True, timeout=180
    )
    assert upgraded.returncode == 0 and "Restarting its engine" in upgraded.stdout, upgraded.stderr
    second = (installed / "current").resolve()
    assert second != first and psutil.Process(bare.engine_pid()).cmdline()[0].startswith(str(second))


def test_a_failed_install_changes_nothing_and_says_what_is_needed(sandbox, monkeypatch):
    folder = sandbox / "home" / INSTALL_FOLDER
    (folder / "env-old").mkdir(parents=True)
    (folder / "current").symlink_to("env-old")
    (programs := sandbox / "bin").mkdir()
    (python := programs / "python").write_text("#!/bin/sh\nexit 1\n")
    python.chmod(0o755)
    monkeypatch.setenv("PATH", str(programs))
    monkeypatch.setattr(sys, "executable", str(python))  # a Python with neither pip nor ensurepip
    monkeypatch.setattr(sys, "_base_executable", str(python))
    with pytest.raises(far_installer.InstallFailed, match=r"apt install python3\.\d+-venv"):
        far_installer.install(folder, "a.whl", b"", "digest")

    (programs / "uv").write_text("#!/bin/sh\necho 'No solution found'; exit 1\n")
    (programs / "uv").chmod(0o755)
    with pytest.raises(far_installer.InstallFailed, match=r"No solution found\n.*package index"):
        far_installer.install(folder, "a.whl", b"", "digest")
    assert sorted(path.name for path in folder.iterdir()) == ["current", "env-old"]
    assert (folder / "current").resolve().name == "env-old"


@needs_sshd
@pytest.mark.parametrize(
    ("has", "words"),
    [
        ({"tmux": None}, "tmux is not installed there; install tmux 3.2 or newer"),
        ({"tmux": "3.0a"}, "its tmux 3.0a is too old"),
        ({"python": "3.9.2", "python_fits": False}, "needs Python 3.11 or newer, but its Python is 3.9.2"),
        ({"python": None, "python_fits": False, "product": "0.2.0"}, "0.2.0, which is too old, .* no Python"),
    ],
)
def test_it_says_what_a_host_lacks(sandbox, monkeypatch, has, words):
    survey = Survey(tmux="3.4", product=None, digest=None, python="3.12.3", python_fits=True)._replace(**has)
    monkeypatch.setattr(SetupSession, "survey", lambda self: survey)
    arguments = parse_arguments(shlex.split("hosts add a a.invalid --yes -- -F none -oProxyCommand=false"))
    with pytest.raises(Refused, match=words):
        hosts_add.add_host(EnginePaths(sandbox / "hub"), arguments)
    assert not (sandbox / "home/.agentwire").exists()


def test_a_second_server_is_added_listed_and_told_of_its_removal_with_no_hub_running(product, tmux, far_host):
    far = far_host("work")
    Printer(tmux), Printer(far.tmux)
    assert "-L and -S name the hub's own" in product.run("hosts", "add", "work", status=2).stderr
    far.fork_engine()
    command = shlex.join(far.settings["command"])
    product.run("hosts", "add", "work", "--socket", str(far.tmux.socket), "--command", command)
    assert yaml.safe_load(product.config.read_text())["tui"]["hosts"] == {
        "work": {"socket": str(far.tmux.socket), "command": command}
    }

    product.run("start")
    row = ["work", "up", "this", "machine", "-S", str(far.tmux.socket), __version__, "1"]
    wait_for(lambda: product.run("hosts").stdout.splitlines()[1].split() == row, timeout=60)
    assert [(host["host"], host["panes"]) for host in product.objects("hosts")] == [("work", 1)]

    # A host keeps its engine for a hub that it knows, so the engine's end shows that it has forgotten ours.
    product.run("stop")
    assert "did you mean" in product.run("hosts", "remove", "wrok", status=1).stderr
    assert product.run("hosts", "remove", "work").stderr == ""
    wait_for(lambda: not is_locked(far.paths.lock), timeout=60)
    assert yaml.safe_load(product.config.read_text())["tui"]["hosts"] == {}
