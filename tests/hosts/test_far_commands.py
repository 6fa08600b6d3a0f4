"""Each command takes `TARGET@HOST`, and bears a link that drops."""

import contextlib
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from agentwire_tui.base.errors import OutcomeUnknown, Refused
from agentwire_tui.cli.complete import candidates
from agentwire_tui.protocol.wire import encode
from tests.hosts.lossy_link import LossyLink
from tests.hosts.test_far_messages import outcome, refusal, send
from tests.scripting.processes import PIPES, ended, has_said, waiting
from tests.support.printer import Printer
from tests.support.waiting import wait_for


@contextlib.contextmanager
def suspended(far):
    for bridge in far.bridges():
        bridge.suspend()
    try:
        yield
    finally:
        resume(far)


def resume(far):
    for bridge in far.bridges():
        bridge.resume()


def has_typed(client, pane, text):
    """A machine that stalls makes a key too late, which ends the typing."""
    with contextlib.suppress(Refused):
        client.request("type_through_start", target=pane)
        client.request("type_through", pane=pane, inputs=[["text", text]])
        return True
    return False


def test_a_script_drives_a_near_and_a_far_shell(product, tmux, far_host, sandbox):
    far = far_host()
    near, shell, job = tmux.new_session("me@build"), far.tmux.new_session("sh"), Printer(far.tmux)
    link, pane = LossyLink(product, far), f"{shell}@build"
    far.fork_engine()

    # No engine runs yet, and a near pane's name keeps its meaning.
    task = f"sh -c 'until [ -e {sandbox}/go ]; do sleep 0.2; done'"
    ids = product.run("send", "sh@build", task, "--to", "me@build", "--wait").stdout.split()
    assert ["@" in id for id in ids] == [True, False]
    watch = link.start()
    link.wait_until_up()
    assert "did you mean sh@build?" in refusal(product, "send", target="sh", text="x")
    assert "did you mean sh@build?" in refusal(product, "read", target="sh@biuld")
    assert product.request("find", targets=["sh@BUILD", f"{near}@local"])["panes"] == [pane, near]
    assert list(candidates(["-S", str(tmux.socket), "read"], "sh@")) == ["sh@build"]
    assert list(candidates(["-S", str(tmux.socket), "read"], "new@b")) == ["new@build"]

    # A wait for a state outlasts the link. One for a pattern cannot.
    filtered = product.start("watch", "--type", "host", "--pane", "sh@build", **PIPES)
    assert "waiting for events" in filtered.stderr.readline()
    idle = waiting(product, "wait", "sh@build", "me@build", says="sh:0.0 to be idle")
    match = waiting(product, "wait", "job@build", "--match", "never", says="never")
    assert near == shell  # so the command's own pane must not be taken for the far one
    assert product.request("wait", targets=[pane], from_pane=near)["waits"][0]["pane"] == pane
    with product.connect() as keyboard:
        wait_for(lambda: has_typed(keyboard, f"{job.pane}@build", "a"), 60)
        link.cut()
        assert "could have been missed" in ended(match, 1)
        has_said(idle, "sh@build to be idle; build is down")
        listed = product.run("panes")
        assert [("stale" in row) for row in listed.stdout.splitlines()] == [False, False, True, True]
        assert "build is down" in listed.stderr
        send(product, "sh@build", "echo late-$((1+2))")
        (sandbox / "go").touch()
        link.mend()
        with pytest.raises(Refused, match="has ended"):
            keyboard.request("type_through", pane=f"{job.pane}@build", inputs=[["text", "b"]])
    ended(idle)
    assert "late-3" in product.request("read", target=pane)["lines"]
    assert set(job.keys) == {"a"}
    assert "down" in (json.loads(line)["state"] for line in filtered.stdout)

    job.show("\x1b[31mred\x1b[0m\n", "red")
    product.run("record", "job@build", str(sandbox / "job.cast"), "--seconds", "0")
    assert r"31mred\u001b[" in (sandbox / "job.cast").read_text()

    # An answer whose reply is lost is not sent to the equal prompt that follows.
    far.tmux.type_line(shell, "clear; for n in 1 2 3; do read -p 'Go on? [y/n] ' x; echo got-$n$x; done")
    watch.wait("prompt", pane=pane)
    link.lose("answer", "reply")
    with ThreadPoolExecutor() as pool:
        answering = pool.submit(product.request, "answer", target="sh@build", choices=["Yes"])
        far.tmux.wait_for_screen(shell, "got-1y")
        link.cut()
        with pytest.raises(OutcomeUnknown, match="unknown whether it arrived"):
            answering.result()
    assert product.request("status")["blocked"] == 0
    assert [prompt["stale"] for prompt in product.objects("prompts")] == [True]
    link.mend()
    watch.wait("prompt", count=2, pane=pane)

    # Nor is one that was slow on its way, while somebody there answered.
    with product.connect() as client, suspended(far):
        client._connection.sendall(encode({"request": "answer", "target": pane, "choices": ["Yes"]}))
        client.request("status")
        far.request("answer", target=shell, choices=["No"])
        far.tmux.wait_for_screen(shell, r"got-2n\nGo on")
        wait_for(lambda: far.request("prompts")["prompts"])
        resume(far)
        assert "has closed; nothing was sent" in json.loads(client.next_line(60))["error"]
    watch.wait("prompt", count=3, pane=pane)
    product.request("answer", target="sh@build", choices=["No"])
    far.tmux.wait_for_screen(shell, "got-3n")

    # A hung host has not timed out, and still holds up neither `send` nor `cancel`.
    watch.wait_for_pane(pane, state="idle")
    link.wait_until_known(pane)
    with suspended(far):
        dropped, kept = (send(product, "sh@build", f"echo {word}-$((2+2))") for word in ("dropped", "kept"))
        assert dropped["reason"] == "build does not answer, so it waits here"
        product.request("cancel", id=dropped["id"])
    assert outcome(product, kept["id"])["status"] == "delivered"
    far.tmux.wait_for_screen(shell, "kept-4")
    assert "dropped" not in far.tmux.screen(shell)
    assert wait_for(lambda: not product.request("status")["queued"])
