"""Every client finds the engine of its tmux server, whatever its environment, or says what is in the way."""

import contextlib
import os
import shutil
import socket
import stat
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from agentwire_tui.base import paths as paths_module
from agentwire_tui.base.paths import EnginePaths, UnsafeFolder
from agentwire_tui.config import atlasbridge
from agentwire_tui.protocol import engine_lock
from agentwire_tui.protocol.launch import connect_if_running
from agentwire_tui.protocol.wire import EngineUnavailable
from agentwire_tui.tmux import server
from agentwire_tui.tmux.listing import list_panes
from tests.support.printer import Printer
from tests.support.waiting import wait_for

needs_root = pytest.mark.skipif(os.getuid() != 0, reason="gives files to another user")
OTHER_USER = 54321
# An engine that holds the same lock and listens in another folder, as 0.2.0 did.
ELSEWHERE = """
import pathlib, sys
from agentwire_tui import cli
from agentwire_tui.base import paths
paths._runtime_root = lambda socket: socket.parent / "run"
cli.main()
"""


@pytest.fixture
def shared(sandbox, monkeypatch):
    """Stands in for /tmp."""
    monkeypatch.setattr(paths_module, "SHARED_TEMPORARY_FOLDER", sandbox / "shared")
    (sandbox / "shared").mkdir()
    return sandbox / "shared"


def test_cron_finds_the_engine_and_a_logout_changes_nothing(product, tmux, sandbox):
    Printer(tmux)
    watch = product.watch()
    engine = product.engine_pid()
    shutil.rmtree(os.environ["XDG_RUNTIME_DIR"])
    later = Printer(tmux, "later")
    watch.fence(later)
    cron = {name: os.environ[name] for name in ("HOME", "PATH")}
    for environment in (cron, cron | {"XDG_RUNTIME_DIR": str(sandbox / "gone"), "TMPDIR": str(sandbox)}):
        done = subprocess.run([*product.command, "status"], env=environment, capture_output=True, text=True)
        assert "2 panes" in done.stdout
    second = subprocess.run([*product.command, "serve"], env=cron, capture_output=True, text=True, timeout=60)
    assert (second.returncode, "already watches" in second.stderr) == (1, True)
    assert (product.engine_pid(), watch.pane(later.pane)["watching"]) == (engine, "tap")
    assert not watch.of("warning")


def test_an_engine_that_cron_starts_has_the_users_store(product, tmux, sandbox):
    tmux.new_session("api", "cat")
    product.run("typing", "pause")
    product.run("stop")
    cron = {name: os.environ[name] for name in ("HOME", "PATH")}
    done = subprocess.run([*product.command, "typing"], env=cron, capture_output=True, text=True)
    assert done.stdout.startswith("paused"), done.stderr
    assert not (sandbox / "home/.local/state").exists()


def test_a_suspended_tmux_holds_up_no_command_that_lacks_a_state_folder(tmux, monkeypatch):
    pane = tmux.new_session("api", "cat")
    suspended = psutil.Process(int(tmux.show(pane, "#{pid}")))
    monkeypatch.delenv("XDG_STATE_HOME")
    suspended.suspend()
    try:
        paths_module.inherit_state_home(tmux.socket)
    finally:
        suspended.resume()
    assert "XDG_STATE_HOME" not in os.environ


async def test_tmux_is_found_where_crons_path_does_not_lead(tmux, sandbox, monkeypatch):
    pane = tmux.new_session("api", "cat")
    with monkeypatch.context() as cron:
        cron.setattr(paths_module, "TMUX_FOLDERS", [str(Path(shutil.which("tmux")).parent)])
        cron.setenv("PATH", str(sandbox))
        assert list((await list_panes(server.Tmux(tmux.socket))).panes) == [pane]


@pytest.mark.skipif(not shutil.which("systemd-tmpfiles"), reason="needs systemd-tmpfiles")
def test_systemds_cleaner_leaves_a_running_engines_folder_alone(product, tmux, sandbox):
    Printer(tmux)
    product.watch()
    wait_for(lambda: list(product.paths.runtime.glob("*.*.fifo")))
    litter = product.paths.runtime.parent / "litter"
    litter.touch()
    before = set(product.paths.runtime.iterdir())
    (sandbox / "clean.conf").write_text(f"e {litter.parent} - - - 0\n")
    subprocess.run(["systemd-tmpfiles", "--clean", sandbox / "clean.conf"], check=True)
    assert (litter.exists(), set(product.paths.runtime.iterdir())) == (False, before)


def test_the_folder_of_a_tmux_that_has_not_started_is_one_that_tmux_accepts(sandbox):
    paths = EnginePaths(paths_module.find_tmux_socket("mine", None))
    paths.create()
    assert paths.runtime.is_relative_to(sandbox)
    assert stat.S_IMODE(paths.tmux_socket.parent.stat().st_mode) == 0o700
    assert EnginePaths(paths.tmux_socket).socket == paths.socket


def test_a_socket_fits_however_long_the_path_of_tmuxs_is(sandbox, shared):
    roots = set()
    for length in range(30, 80):
        paths = EnginePaths(sandbox / ("x" * length) / "tmux")
        roots.add(paths.runtime.is_relative_to(shared))
        assert len(str(paths.runtime / "w012345.sock")) <= 103
    assert roots == {False, True}


@needs_root
def test_a_server_in_another_users_folder_has_its_engine_elsewhere(sandbox, shared):
    (sandbox / "theirs").mkdir()
    os.chown(sandbox / "theirs", OTHER_USER, OTHER_USER)
    assert EnginePaths(sandbox / "theirs/pair").runtime.is_relative_to(shared)


@needs_root
@pytest.mark.parametrize("is_link", [False, True])
def test_another_users_folder_or_link_is_neither_used_nor_changed(sandbox, is_link):
    paths, ours = EnginePaths(sandbox / "tmux.sock"), sandbox / "ours"
    (ours / paths.runtime.name).mkdir(parents=True)
    ours.chmod(0o755)
    with socket.create_server(str(ours / paths.runtime.name / "engine.sock"), family=socket.AF_UNIX):
        if is_link:
            paths.runtime.parent.symlink_to(ours)
        else:
            ours.rename(paths.runtime.parent)
        os.lchown(paths.runtime.parent, OTHER_USER, OTHER_USER)
        with pytest.raises(EngineUnavailable, match="belongs to another user"):
            connect_if_running(paths)
        with pytest.raises(UnsafeFolder):
            paths.create()
    assert stat.S_IMODE(paths.runtime.parent.stat().st_mode) == 0o755


def test_relative_xdg_paths_are_ignored(product, sandbox, monkeypatch):
    monkeypatch.chdir(sandbox)
    for name in ("XDG_STATE_HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"):
        monkeypatch.setenv(name, "relative")
    product.run("queue")
    assert product.paths.store.is_relative_to(sandbox / "home/.local/state")
    assert product.paths.store.exists()
    assert atlasbridge.usual_path().is_relative_to(sandbox / "home")
    assert not (sandbox / "relative").exists()


def test_an_engine_that_listens_elsewhere_is_named_and_stop_ends_it(product, tmux, sandbox):
    printer = Printer(tmux)
    with subprocess.Popen([sys.executable, "-c", ELSEWHERE, "-S", tmux.socket, "serve"]) as engine:
        try:
            wait_for(lambda: tmux.show(printer.pane, "#{pane_pipe}") == "1", 60)
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
            for command in [product.start(name, **pipes) for name in ("panes", "status", "doctor", "serve")]:
                said = command.communicate(timeout=60)[0]
                assert (command.returncode, f"process {engine.pid} holds" in said) == (1, True), said
            if shutil.which("lsof"):
                assert engine_lock._holder_from_lsof(product.paths.lock) == engine.pid
            psutil.Process(engine.pid).suspend()
            assert f"ended process {engine.pid}" in product.run("stop").stderr
            assert engine.wait(20) == 0
        finally:
            engine.kill()
    assert [pane["watching"] for pane in product.objects("panes")] == ["tap"]


def test_an_engine_whose_folder_another_has_taken_leaves(product, sandbox):
    product.watch()
    first = psutil.Process(product.engine_pid())
    first.suspend()
    try:
        shutil.rmtree(product.paths.runtime)
        second = product.start("serve", env=os.environ | {"XDG_STATE_HOME": str(sandbox / "other")})
        wait_for(product.engine_pid, 60)
    finally:
        first.resume()
    with contextlib.suppress(psutil.NoSuchProcess):
        wait_for(lambda: first.status() == psutil.STATUS_ZOMBIE)
    assert product.engine_pid() == second.pid
