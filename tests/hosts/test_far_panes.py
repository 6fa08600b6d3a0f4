"""A far pane is listed, previewed and answered like a near one."""

import pytest

from tests.support.printer import Printer


@pytest.mark.parametrize("over_ssh", [False, True])
def test_a_far_pane_is_listed_read_and_answered(product, tmux, far_host, over_ssh):
    far = far_host(over_ssh=over_ssh)
    near, job = Printer(tmux), Printer(far.tmux)
    shell = far.tmux.new_session("sh")
    product.configure(tui={"hosts": {"build": far.settings}})
    watch = product.watch()
    watch.wait("host", host="build", state="up")
    pane = watch.wait_for_pane(f"{job.pane}@build")
    assert (pane["host"], pane["label"], watch.pane(near.pane)["host"]) == ("build", "job:0.0@build", None)

    job.print("FENCE-1.\n")
    assert watch.wait("hit", text="FENCE-1.")["pane"] == pane["pane"]
    assert "FENCE-1." in product.run("read", "job@build").stdout
    assert "FENCE" not in product.run("read", "job").stdout

    far.tmux.type_line(shell, "read -p 'Go on? [y/n] ' x; echo got-$x")
    watch.wait("prompt", pane=f"{shell}@build")
    far.cut_link()
    watch.wait("host", state="down")
    assert "cannot be reached" in product.run("answer", "sh@build", "Yes", status=1).stderr
    far.mend_link()
    watch.wait("host", count=2, state="up")
    product.run("answer", "sh@build", "Yes")
    far.tmux.wait_for_screen(shell, "got-y")
    watch.wait("prompt_closed", pane=f"{shell}@build")
    assert len(watch.of("prompt")) == 1
