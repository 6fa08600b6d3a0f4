"""The units of `setup service`."""

import plistlib
import shutil
import subprocess

import pytest

from tests.support.waiting import wait_for


def test_systemd_accepts_the_unit_and_removing_it_disables_it(run_setup, home, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", '/state 100% "mine"')
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-a-unit")
    run_setup("service", "systemd", "--write", "--config", "/my $files/%h.yaml")
    unit = home / ".config/systemd/user/agentwire-tui.service"
    assert ' --config "/my $$files/%%h.yaml" -S ' in unit.read_text()
    assert 'Environment="XDG_STATE_HOME=/state 100%% \\"mine\\""\n' in unit.read_text()
    assert "not-for-a-unit" not in unit.read_text()
    if shutil.which("systemd-analyze"):
        checked = subprocess.run(
            ["systemd-analyze", "--user", "verify", unit], capture_output=True, text=True
        )
        assert (checked.returncode, unit.name in checked.stderr) == (0, False), checked.stderr
    (link := unit.parent / "default.target.wants" / unit.name).parent.mkdir()
    link.symlink_to(unit)
    run_setup("service", "systemd", "--remove")
    assert [path.name for path in unit.parent.rglob("*")] == ["default.target.wants"]


def test_a_line_break_cannot_add_to_a_unit(run_setup):
    assert "cannot hold" in run_setup("service", "--config", "/a\nExecStart=/bin/false", status=2)


@pytest.mark.parametrize("kind", ["systemd", "launchd"])
def test_each_server_has_a_unit_of_its_own(run_setup, kind):
    assert all("Wrote" in run_setup("service", kind, "--write", "-L", name) for name in ("default", "work"))
    assert "up to date" in run_setup("service", kind, "--write")


def test_the_launchd_agent_takes_over_and_ends_without_a_restart_when_stopped(product, tmux, run_setup, home):
    tmux.new_session("work")
    watch = product.watch()
    agent = plistlib.loads(run_setup("service", "launchd", "-S", tmux.socket).encode())
    environment = agent["EnvironmentVariables"] | {"HOME": str(home)}
    with subprocess.Popen(agent["ProgramArguments"], env=environment, cwd="/") as service:
        try:
            watch.wait("stopping")
            wait_for(lambda: product.engine_pid() == service.pid)
            product.request("stop")
            assert service.wait(20) == 0
        finally:
            service.kill()
    assert agent["KeepAlive"] == {"SuccessfulExit": False}
