"""No file can stall the engine or a command."""

import os
import threading

from agentwire_tui.engine.panes import branches
from tests.support.printer import Printer


def test_a_fifo_as_git_head_hides_no_pane(product, tmux, sandbox):
    for name, fifo in (("head", ".git/HEAD"), ("link", ".git")):
        (sandbox / name / fifo).parent.mkdir(parents=True)
        os.mkfifo(sandbox / name / fifo)
        tmux("new-session", "-d", "-s", name, "-c", sandbox / name, "cat")
    assert [pane["branch"] for pane in product.objects("panes")] == [None, None]
    product.watch().fence(Printer(tmux))


async def test_a_folder_that_hangs_holds_up_one_thread_and_no_other_folder(sandbox, monkeypatch):
    (sandbox / "good/.git").mkdir(parents=True)
    (sandbox / "good/.git/HEAD").write_text("ref: refs/heads/main\r\n")
    good, hung, mounted, tries = str(sandbox / "good"), str(sandbox / "hung"), threading.Event(), []
    branch_of = branches.branch_of

    def on_a_hung_mount(folder):
        if folder == hung:
            tries.append(folder)
            mounted.wait()
        return branch_of(folder)

    monkeypatch.setattr(branches, "branch_of", on_a_hung_mount)
    reader = branches.Branches()
    try:
        assert await reader.of([hung]) == {}
        for _ in range(3):
            assert await reader.of([hung, good]) == {good: "main"}
        assert tries == [hung]
    finally:
        mounted.set()
