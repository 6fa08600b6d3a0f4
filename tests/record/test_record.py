"""`record` beside a real engine, which holds the pane's only pipe."""

import json
import signal
import stat
import subprocess

from tests.record.commands import run
from tests.support.made_up_secrets import leaks, made_up
from tests.support.printer import Printer
from tests.support.replay import cast

KEY = made_up("sk-ant-api03-<u90>")


def test_record(product, tmux, sandbox):
    """One engine serves all the cases, as it is what costs."""
    agent, piped = Printer(tmux, "api", (80, 24)), Printer(tmux, "piped", (40, 6))
    tmux("pipe-pane", "-t", piped.pane, "cat >/dev/null")
    agent.show("secret history\n" + "\n" * 30 + "shown before", "shown before")
    watch, folder = product.watch(), product.config.with_name("profiles") / "mine"

    def start(target, name):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        recorder = product.start("record", target, str(folder / name), "--seconds", "300", text=True, **pipes)
        assert "for 300 s; Ctrl-C ends it sooner" in recorder.stderr.readline()
        return recorder

    # It begins with the present screen, follows a resize, masks a wrapped key, and ends at Ctrl-C.
    recorder, of_piped = start("api", "asks.cast"), start("piped", "piped.cast")
    agent.print(f"\nkey {KEY[:40]}")
    agent.show(f"\x1b[1m{KEY[40:]}\x1b[0m\n", KEY[-10:])
    tmux.resize(agent.pane, 100, 24)
    agent.print("".join(text for _, _, text in cast("claude-shell-80x24")[1]))
    watch.wait("prompt", pane=agent.pane)
    recorder.send_signal(signal.SIGINT)
    assert "permission: Do you want to proceed?" in recorder.communicate(timeout=60)[0]
    assert recorder.returncode == 0
    header, *events = map(json.loads, (text := (folder / "asks.cast").read_text()).splitlines())
    assert (header["width"], [event[2] for event in events if event[1] == "r"]) == (80, ["100x24"])
    assert "shown before" in events[0][2] and "secret history" not in text and not leaks([KEY], text)
    assert (folder / "asks.screen.txt").read_text() == tmux.screen(agent.pane)
    label = json.loads((folder / "asks.json").read_text())
    assert [label[key] for key in ("agent", "state", "command")] == ["claude", "blocked", "cat"]
    assert (label["title"], label["prompt"]["options"][0]) == ("✳ Demo", "Yes")
    assert {stat.S_IMODE(file.stat().st_mode) for file in folder.iterdir()} == {0o600}

    # A pane that the user pipes is recorded from captures, until it closes.
    piped.print("from a capture\n")
    watch.fence(piped)
    tmux("kill-pane", "-t", piped.pane)
    assert "the pane has closed" in of_piped.communicate(timeout=60)[1]
    assert (folder / "piped.screen.txt").read_text().startswith("from a capture\n")

    # No file is lost, not even a label whose cast has gone.
    def record(file, *flags, target="api"):
        return run(tmux.socket, "record", target, file, "--seconds", "0", *flags)

    (folder / "asks.cast").unlink()
    status, printed = record(folder / "asks.cast")
    assert (status, "asks.json exists" in printed, (folder / "asks.cast").exists()) == (1, True, False)
    assert record(folder / "asks.cast", "--force")[0] == 0
    assert json.loads((folder / "asks.json").read_text())["prompt"] == label["prompt"]
    assert "is not a file" in record(folder, "--force")[1]
    assert "cannot be written" in record(folder / "asks.json" / "x.cast")[1]
    assert record(sandbox / "new/none.cast", target="nobody")[0] == 1 and not (sandbox / "new").exists()
    assert "2 recordings read as labelled" in run(tmux.socket, "check")[1]
