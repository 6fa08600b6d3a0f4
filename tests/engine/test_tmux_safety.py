"""We leave tmux as we found it, and carry on whatever happens to it."""

import os
import signal
import stat
import subprocess
from pathlib import Path

import pytest

from tests.support.printer import Printer
from tests.support.waiting import wait_for

linux_only = pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="reads /proc")


def piped(tmux):
    return tmux("list-panes", "-a", "-F", "#{pane_pipe}").split()


def helpers(tmux):
    """The live `cat` processes of taps: children of the server that are no pane."""
    server = tmux.show("", "#{pid}")
    panes = tmux("list-panes", "-a", "-F", "#{pane_pid}").split()
    table = subprocess.run(["ps", "-Ao", "pid=,ppid=,stat="], capture_output=True, text=True).stdout
    rows = [line.split() for line in table.splitlines()]
    return [
        int(pid) for pid, parent, state in rows if parent == server and pid not in panes and "Z" not in state
    ]


def kilobytes(pid):
    return int(subprocess.run(["ps", "-o", "rss=", "-p", str(pid)], capture_output=True).stdout)


def test_a_pipe_that_is_not_ours_is_left_alone(product, tmux, sandbox):
    product.configure(error="ERROR!")
    printer, log = Printer(tmux), sandbox / "users.log"
    tmux("pipe-pane", "-t", printer.pane, f"cat >>{log}")
    watches = [product.watch(), product.watch()]
    assert watches[0].pane(printer.pane)["watching"] == "capture"
    printer.print("ERROR!\nERROR!\n")
    for watch in watches:
        watch.fence(printer)
        assert watch.texts("error") == ["ERROR!"] * 2
    for watch in watches:
        watch.process.terminate()
    wait_for(lambda: not product.paths.socket.exists())
    printer.print("afterwards\n")
    wait_for(lambda: "afterwards" in log.read_text())
    assert log.read_text().count("ERROR!") == 2


def test_a_pipe_that_replaces_ours_is_noticed_and_outlives_us(product, tmux, sandbox):
    product.configure(error=r"ERROR \d!")
    printer, log = Printer(tmux), sandbox / "users.log"
    watch = product.watch()
    printer.print("ERROR 1!\n")
    watch.wait("hit")
    tmux("pipe-pane", "-t", printer.pane, f"cat >>{log}")
    printer.print("ERROR 2!\n")
    assert watch.wait_for_warning("piped by something else")["pane"] == printer.pane
    watch.fence(printer)
    product.run("stop")
    assert (watch.texts("error"), piped(tmux)) == (["ERROR 1!", "ERROR 2!"], ["1"])


def test_a_closed_pipe_is_tapped_again(product, tmux):
    product.configure(error=r"ERROR \d!")
    printer = Printer(tmux)
    watch = product.watch()
    tmux("pipe-pane", "-t", printer.pane)
    printer.print("ERROR 1!\n")
    watch.wait_for_warning("had its pipe closed")
    watch.wait_for_pane(printer.pane, watching="capture")
    watch.wait_for_pane(printer.pane, watching="tap")
    printer.print("ERROR 2!\n")
    watch.fence(printer)
    assert watch.texts("error") == ["ERROR 1!", "ERROR 2!"]


def test_a_stalled_helper_is_replaced(product, tmux):
    product.configure(error=r"ERROR \d!")
    printer = Printer(tmux)
    watch = product.watch()
    printer.print("ERROR 1!\n")
    watch.wait("hit")
    (helper,) = helpers(tmux)
    os.kill(helper, signal.SIGSTOP)
    printer.print("ERROR 2!\n")
    watch.wait_for_warning("stalled")
    wait_for(lambda: len(helpers(tmux)) == 1 and helper not in helpers(tmux))
    watch.fence(printer)
    assert watch.texts("error") == ["ERROR 1!", "ERROR 2!"]


def test_a_name_is_not_looked_up_in_a_stale_listing(product, tmux, sandbox, intercept_tmux):
    broken = sandbox / "broken"
    intercept_tmux(f"*list-panes*) [ -e {broken} ] && echo no listing >&2 && exit 1;;")
    old, new = (tmux.new_session(name, "cat") for name in ("api", "spare"))
    watch = product.watch()
    broken.touch()
    watch.wait_for_warning("no listing")
    tmux("rename-session", "-t", old, "retired", ";", "rename-session", "-t", new, "api")
    assert "no listing" in product.run("send", "api", "too early", status=1).stderr
    product.run("send", old, "by id")
    tmux.wait_for_screen(old, "by id")
    broken.unlink()
    product.run("send", "api", "by name")
    tmux.wait_for_screen(new, "by name")
    assert "too early" not in tmux.screen(old) + tmux.screen(new)


@pytest.mark.parametrize("meanwhile", [20, 100, 1000])
def test_a_capture_that_overtakes_a_new_tap_doubles_no_hit(product, tmux, sandbox, intercept_tmux, meanwhile):
    slow, held, captures = (sandbox / name for name in ("slow", "held", "captures"))
    intercept_tmux(
        f"*pipe-pane*) if [ -e {slow} ]; then\n"
        f'"$real" "$@" >{held}.new; mv {held}.new {held}\n'
        f"while [ -e {slow} ]; do sleep 0.02; done; exec cat {held}; fi;;\n"
        f'*" -N "*capture-pane*) echo >>{captures};;'
    )
    product.configure(error=r"ERROR \d+!")
    printer, errors = Printer(tmux), [f"ERROR {number}!" for number in range(100 + meanwhile)]
    watch = product.watch()
    printer.print("\n".join(errors[:100]))
    watch.fence(printer)
    tmux("pipe-pane", "-t", printer.pane)
    slow.touch()
    wait_for(held.exists, 20)
    printer.show("\n".join([*errors[100:], ""]), errors[-1])
    so_far = captures.stat().st_size
    wait_for(lambda: captures.stat().st_size >= so_far + 3)
    slow.unlink()
    wait_for(lambda: watch.of("pane")[-1]["watching"] == "tap")
    watch.fence(printer)
    assert watch.texts("error") == errors


@linux_only
def test_panes_come_and_go_and_a_killed_engine_leaves_nothing_behind(product, tmux):
    quiet, talking = Printer(tmux, "quiet"), Printer(tmux, "talking")
    watch = product.watch()
    engine = Path(f"/proc/{product.engine_pid()}")

    def churn(rounds):
        for _ in range(rounds):
            panes = tmux(*["new-window", "-dPF", "#{pane_id}", "-t", "=quiet:", "cat", ";"] * 25).split()
            assert product.request("panes") and all(watch.wait_for_pane(pane) for pane in panes)
            tmux(*(word for pane in panes for word in ("kill-pane", "-t", pane, ";")))
            assert all(watch.wait_for_pane(pane, state="gone") for pane in panes)

    def resources():
        return len(list((engine / "fd").iterdir())), len(list((engine / "task").iterdir()))

    churn(1)
    descriptors, threads = resources()
    churn(7)
    wait_for(lambda: resources()[0] <= descriptors and resources()[1] <= threads + 1, describe=resources)
    assert not watch.of("warning")

    product.kill_engine()
    talking.show("still usable\n", "still usable")
    watch = product.watch()
    assert [watch.pane(p.pane)["watching"] for p in (quiet, talking)] == ["tap", "tap"]
    watch.fence(quiet)
    wait_for(lambda: len(helpers(tmux)) == 2)
    product.run("stop")
    wait_for(lambda: piped(tmux) == ["0", "0"] and not helpers(tmux))
    assert not list(product.paths.runtime.iterdir())


def test_a_flood_and_a_painter_cost_a_quiet_pane_and_tmux_nothing(product, tmux, sandbox):
    product.configure(tui={"recording": {"max_mb": 8}}, error="ERROR!")
    quiet, flood = Printer(tmux, "quiet"), tmux.new_session("flood")
    tmux.new_session(
        "painter", "while :; do printf '\\033[H\\033[2Jframe %s' $((n = n + 1)); sleep 0.02; done"
    )
    watch = product.watch()
    server = tmux.show("", "#{pid}")
    before = kilobytes(server)
    tmux.type_line(flood, "head -c 150000000 /dev/urandom | base64; echo ERROR'!'")
    watch.wait_for_pane(flood, command="head")
    watch.fence(quiet)
    assert not watch.texts("error"), "the quiet pane had to wait for the flood to end"
    peak = []
    wait_for(lambda: peak.append(kilobytes(server)) or watch.texts("error"), timeout=170)
    assert max(peak) - before < 30_000
    assert kilobytes(product.engine_pid()) < 200_000
    assert sum(file.stat().st_size for file in product.paths.state.iterdir()) < 9 << 20


def test_tmux_is_the_same_before_during_and_after(product, tmux):
    printer = Printer(tmux)
    tmux("split-window", "-t", printer.pane, "cat", ";", "set-buffer", "the user's")

    def state():
        options = [
            ("show-options", "-t", printer.pane, flags) for flags in ("-s", "-g", "-gw", "-w", "-p", "-H")
        ]
        listings = [
            ("list-clients",),
            ("list-buffers",),
            ("show-hooks", "-g"),
            ("show-environment", "-g"),
            ("list-sessions", "-F", "#{session_name} #{session_attached}"),
            ("list-panes", "-a", "-F", "#{window_layout} #{pane_active} #{pane_title}"),
        ]
        return [tmux(*command) for command in options + listings]

    before = state()
    watch = product.watch()
    watch.fence(printer)
    assert state() == before
    product.run("stop")
    wait_for(lambda: piped(tmux) == ["0", "0"])
    assert (state(), printer.keys, watch.process.wait()) == (before, "", 0)


def test_awkward_session_names_are_all_watched(product, tmux):
    names = ["api", "api-2", "two words", 'it\'s "quoted"', "🚀 go", "[/x] %s ;x"]
    printers = [Printer(tmux, name) for name in names]
    watch = product.watch()
    for printer in printers:
        watch.fence(printer)
    assert [hit["session"] for hit in watch.of("hit")] == names
    tmux("rename-session", "-t", printers[2].pane, "renamed")
    watch.wait_for_pane(printers[2].pane, session="renamed", label="renamed:0.0")
    printers[1].show("☐ Pick\n\nWhich?\n\n❯ 1. One\n  2. Two\n", "Two")
    watch.wait("prompt")
    tmux("kill-session", "-t", "=api")
    assert "no watched pane is called 'api'" in product.run("answer", "api", "1", status=1).stderr
    assert printers[1].keys == ""


def test_a_window_in_two_sessions_is_watched_once(product, tmux):
    printer = Printer(tmux)
    tmux("new-session", "-d", "-s", "twin", "-t", "job")
    watch = product.watch()
    watch.fence(printer)
    watch.fence(printer)
    assert (len(watch.of("hit")), watch.wait("ready")["panes"]) == (2, 1)


@pytest.fixture
def tmux_calls(sandbox, intercept_tmux):
    """Logs the engine's tmux calls, and makes the next capture hang while the file `hang` exists."""
    calls = sandbox / "calls"
    intercept_tmux(
        f'*" -N "*list-panes*) echo list >>{calls};;\n'
        f'*" -N "*capture-pane*) echo capture >>{calls}\n'
        f"rm {sandbox}/hang 2>/dev/null && exec sleep 60;;"
    )
    return lambda: calls.read_text().split()


def test_idle_panes_cost_no_calls_and_a_sleep_or_a_timeout_no_storm(product, tmux, tmux_calls, sandbox):
    product.configure(error="ERROR!")
    printer = Printer(tmux)
    tmux(*["new-window", "-d", "-t", "=job:", "echo ERROR!; exec cat", ";"] * 59)
    tmux.wait_for_screen("=job:59", "ERROR!")
    watch = product.watch()
    start = len(tmux_calls())
    wait_for(lambda: len(tmux_calls()) >= start + 2)
    engine = product.engine_pid()
    os.kill(engine, signal.SIGSTOP)
    asleep = int(tmux.show("", "%s"))
    wait_for(lambda: int(tmux.show("", "%s")) > asleep + 6)  # longer than any timeout of ours
    os.kill(engine, signal.SIGCONT)
    wait_for(lambda: len(tmux_calls()) >= start + 5)
    assert set(tmux_calls()[start:]) == {"list"}

    (sandbox / "hang").touch()
    printer.print("\x1b[5;5HERROR!\x1b[1;1H")
    watch.wait("hit")
    watch.wait("warning")  # from the comparison of its mirror with tmux
    assert [warning["message"] for warning in watch.of("warning")] == ["tmux did not answer within 5 seconds"]
    assert (len(watch.of("hit")), watch.of("pane", state="gone")) == (1, [])


def test_our_own_panes_are_not_watched(product, tmux):
    product.configure(error="ERROR!")
    printer, shell = Printer(tmux), tmux.new_session("shell")
    watch = product.watch()
    tmux.type_line(shell, f"{product.shell_command} watch")
    tmux.wait_for_screen(shell, '"ready"')
    printer.print("ERROR!\n")
    tmux.wait_for_screen(shell, "ERROR!")
    tmux.keys(shell, "C-c")
    watch.wait("pane", pane=shell, state="gone")
    wait_for(lambda: watch.pane(shell)["state"] != "gone")
    watch.fence(printer)
    assert watch.texts("error") == ["ERROR!"]


def test_an_ignored_session_is_not_even_tapped(product, tmux):
    product.configure(tui={"ignore": {"sessions": ["priv*"]}})
    Printer(tmux, "job"), Printer(tmux, "private")
    watch = product.watch()
    assert ([pane["session"] for pane in watch.of("pane")], piped(tmux)) == (["job"], ["1", "0"])


@pytest.mark.parametrize("folder", ["a b", "%s%%", "#[x]#{a}#(id)", "'\"$x\\é"])
def test_any_runtime_folder_works(product, tmux, sandbox, folder):
    (sandbox / folder).mkdir()
    tmux.socket = sandbox / folder / "tmux.sock"
    product.command[-1] = str(tmux.socket)
    printer = Printer(tmux)
    watch = product.watch()
    watch.fence(printer)
    assert (watch.pane(printer.pane)["watching"], printer.keys) == ("tap", "")
    assert list((sandbox / folder).rglob("*.fifo"))


def test_tmux_may_be_absent_and_restart(product, tmux):
    watch = product.watch()
    assert (watch.wait("ready")["panes"], tmux.socket.exists()) == (0, False)
    for life in (1, 2):
        printer = Printer(tmux)
        assert printer.pane == "%0"
        watch.fence(printer)
        tmux.kill()
        watch.wait("pane", life, state="gone")
    assert len({hit["recording"] for hit in watch.of("hit")}) == 2


def test_a_pane_that_remains_after_exit_is_dead_until_respawned(product, tmux):
    printer = Printer(tmux)
    tmux("set-option", "-g", "remain-on-exit", "on")
    watch = product.watch()
    printer.exit()
    watch.wait_for_pane(printer.pane, state="dead")
    tmux("respawn-pane", "-t", printer.pane, "echo FENCE-0.; exec cat")
    watch.wait("hit")


def test_a_key_printed_in_two_writes_is_masked_everywhere(product, tmux, sandbox):
    spoken = sandbox / "spoken"
    product.configure(
        tui={"tts_command": ["sh", "-c", f'echo "$0" >>{spoken}'], "recording": {"exclude": ["private"]}},
        key={"pattern": "using (.*)", "action": "tts"},
    )
    printer, private = Printer(tmux), Printer(tmux, "private")
    umask = os.umask(0o022)
    watch = product.watch()
    os.umask(umask)
    for count, paint in enumerate(["", "\x1b[2;1H"], 1):
        printer.print(f"{paint}using sk-ant-FIRSTHALF")
        watch.wait("hit", count, trigger="key")
        printer.print("SECONDHALF0123456789\n")
    printer.print("-----BEGIN RSA PRIVATE KEY-----\n")
    watch.fence(private)
    printer.print(
        "MIIEpAIBAAKCAQEAHALF0123456789abcdefMIIEpAIBAAKCAQEA0123456789ab\n-----END RSA PRIVATE KEY-----\n"
    )
    watch.fence(printer)
    hit = watch.of("hit")[-1]
    recorded = product.request("context", recording=hit["recording"], line_number=0, around=100)["lines"]
    wait_for(lambda: spoken.exists() and spoken.read_text().count("\n") == 2)
    assert watch.texts("key") == ["using [REDACTED]"] * 2
    assert "using [REDACTED]" in recorded
    assert "HALF" not in str([recorded, watch.events, spoken.read_text()])

    unrecorded = watch.wait("hit", session="private")["recording"]
    assert product.request("context", recording=unrecorded, line_number=0)["lines"] == []
    files = [*product.paths.state.iterdir(), *product.paths.runtime.iterdir()]
    assert {stat.S_IMODE(file.stat().st_mode) for file in files if not file.is_dir()} == {0o600}
