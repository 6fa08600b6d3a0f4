import json
import shutil
import socketserver
import subprocess
import sys
import threading

import pytest

from agentwire_tui import __version__
from agentwire_tui.base.paths import EnginePaths


@pytest.fixture
def paths(sandbox):
    return EnginePaths(sandbox / "tmux.sock")


@pytest.fixture
def programs(sandbox):
    folder = sandbox / "bin"
    folder.mkdir()
    (folder / "tmux").symlink_to(shutil.which("tmux"))
    return folder


@pytest.fixture
def doctor(paths, programs):
    def doctor():
        """The exit status, and each subject's verdict and text."""
        command = [sys.executable, "-m", "agentwire_tui", "-S", paths.tmux_socket, "doctor"]
        done = subprocess.run(["env", f"PATH={programs}", *command], capture_output=True, text=True)
        assert done.stderr == ""
        rows = [line.split(maxsplit=2) for line in done.stdout.splitlines()]
        return done.returncode, {subject: f"{verdict} {text}" for verdict, subject, text in rows}

    return doctor


def install(path, script=""):
    path.unlink(missing_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o700)


def write_config(paths, text):
    paths.config.parent.mkdir()
    paths.config.write_text(text)


def test_missing_optional_things_are_notes_and_nothing_is_started(doctor, paths):
    status, found = doctor()
    assert status == 0
    assert {subject for subject, line in found.items() if line.startswith("note")} == {
        *("server", "speech", "sound", "notify")
    }
    assert "not running" in found["engine"]
    assert [found[name] for name in ("socket", "store", "log")] == [
        f"ok {path}" for path in (paths.socket, paths.store, paths.log)
    ]
    assert not any(path.exists() for path in (paths.state, paths.runtime, paths.tmux_socket))


def test_it_names_the_server_and_the_programs(doctor, paths, programs, tmux):
    tmux.new_session("api")
    install(programs / "espeak-ng")
    write_config(paths, "tui: {sound_command: [absent], desktop_notifications: false}")
    status, found = doctor()
    assert status == 0
    assert found["server"] == f"ok {tmux.socket}, 1 pane"
    assert found["speech"] == f"ok {programs}/espeak-ng"
    assert found["sound"].startswith("note absent was not found")
    assert found["notify"].startswith("ok tmux messages")


@pytest.mark.parametrize("script", [None, "echo tmux 3.1c", "exit 1"])
def test_no_usable_tmux_is_a_failure(doctor, programs, script):
    (programs / "tmux").unlink()
    if script:
        install(programs / "tmux", script)
    status, found = doctor()
    assert status == 1
    assert found["tmux"].startswith("FAIL")
    assert "3.2 or newer" in found["tmux"]


def test_bad_config_is_named_with_its_line(doctor, paths):
    write_config(paths, "triggers:\n  broken: {pattern: '('}\n")
    status, found = doctor()
    assert status == 2
    assert found["config"].startswith(f"FAIL {paths.config}:2:")


def test_an_unusable_state_folder_is_a_failure(doctor, sandbox):
    (sandbox / "state").touch()
    status, found = doctor()
    assert status == 1
    assert "XDG_STATE_HOME" in found["store"]


@pytest.mark.parametrize(("version", "verdict"), [(__version__, "ok"), ("0.0.0", "note")])
def test_a_running_engine_is_asked_for_its_version_and_slow_panes(doctor, paths, version, verdict):
    replies = {
        "status": {"pid": 42, "version": version, "config": str(paths.config)},
        "panes": {
            "panes": [{"label": "a:0.0", "watching": "tap"}, {"label": "b:0.0", "watching": "capture"}]
        },
    }

    class Engine(socketserver.StreamRequestHandler):
        def handle(self):
            for request in self.rfile:
                known = replies.get(json.loads(request)["request"])
                reply = {"ok": True, **known} if known else {"ok": False, "error": "unknown request"}
                self.wfile.write(json.dumps({"type": "reply", **reply}).encode() + b"\n")

    paths.create()
    with socketserver.ThreadingUnixStreamServer(str(paths.socket), Engine) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        status, found = doctor()
        server.shutdown()
    assert status == 0
    assert found["engine"].startswith(f"{verdict} running (pid 42, version {version})")
    assert "b:0.0" in found["pipes"]
    assert "a:0.0" not in found["pipes"]


def test_the_permission_that_osascript_needs_is_named(doctor, programs):
    install(programs / "osascript")
    assert "Script Editor under System Settings > Notifications" in doctor()[1]["notify"]
