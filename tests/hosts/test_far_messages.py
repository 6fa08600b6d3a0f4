"""A message for a far pane arrives once, whatever becomes of the link."""

from tests.support.printer import Printer


def test_a_message_reaches_a_far_pane(product, tmux, far_host):
    far = far_host()
    Printer(tmux)
    shell = far.tmux.new_session("sh")
    far.fork_engine()
    product.configure(tui={"hosts": {"build": far.settings}})
    watch = product.watch()
    watch.wait_for_pane(f"{shell}@build")
    id = product.run("send", "sh@build", "echo got-$((1+1))", "--wait").stdout.strip()
    far.tmux.wait_for_screen(shell, "got-2")
    assert [(d["id"], d["status"]) for d in product.request("queue")["deliveries"]] == [(id, "delivered")]
    assert "did you mean sh@build?" in product.run("send", "sh", "x", status=1).stderr
    assert product.request("status")["panes"] == 2
