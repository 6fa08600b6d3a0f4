"""No file can stall the engine or a command."""

import os
import threading

import pytest

from agentwire_tui.base import git_branches
from agentwire_tui.base.errors import Refused
from agentwire_tui.base.regular_files import NotRegular
from agentwire_tui.configfile.editing.disk import replace_file
from agentwire_tui.features.portal.access import load_or_create_token
from agentwire_tui.features.turns.hook_input import turn_request
from agentwire_tui.features.turns.hook_settings import HOOK_AGENTS, BadHookSettings, set_hook
from agentwire_tui.wrap.relay_outbox import RelayOutbox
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
    branch_of = git_branches.branch_of

    def on_a_hung_mount(folder):
        if folder == hung:
            tries.append(folder)
            mounted.wait()
        return branch_of(folder)

    monkeypatch.setattr(git_branches, "branch_of", on_a_hung_mount)
    reader = git_branches.Branches()
    try:
        assert await reader.of([hung]) == {}
        for _ in range(3):
            assert await reader.of([hung, good]) == {good: "main"}
        assert tries == [hung]
    finally:
        mounted.set()


def fifo_at(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    os.mkfifo(path)
    return path


def test_fifos_among_the_users_files_are_named_and_the_engine_runs(product, tmux, sandbox):
    folder = product.config.parent
    fifos = [fifo_at(folder / name) for name in ("profiles/mine.yaml", "themes/mine.yaml")]
    fifos.append(fifo_at(folder / "rooms.json"))
    problems = product.run("check", status=2)
    named = [line for line in (problems.stdout + problems.stderr).splitlines() if "is a pipe" in line]
    assert [any(str(fifo) in line for line in named) for fifo in fifos] == [True] * 3
    fifos.pop().unlink()  # without its rooms, the engine would rightly refuse to start
    product.watch().fence(Printer(tmux))


def test_no_reader_waits_for_a_fifo(sandbox):
    fifo = fifo_at(sandbox / "home/.codex/sessions/1/2/3/rollout-4-thread.jsonl")
    assert turn_request({"hook_event_name": "Stop", "transcript_path": str(fifo)}, None).answer == ""
    assert turn_request({"type": "agent-turn-complete", "thread-id": "thread"}, None).agent == "codex"
    assert RelayOutbox(fifo.parent, "me").take(fifo.name, "") is None
    with pytest.raises(NotRegular):
        load_or_create_token(fifo)
    with pytest.raises(Refused, match="is a pipe"):
        replace_file(fifo, b"", None)
    fifo_at(HOOK_AGENTS[0].settings)
    with pytest.raises(BadHookSettings, match="is a pipe"):
        set_hook(HOOK_AGENTS[0], None)
