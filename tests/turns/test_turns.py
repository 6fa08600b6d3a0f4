"""A finished turn is reported once, from the screen or a hook."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.virtual_clock import Recording
from tests.support.waiting import wait_for

PARSER = "That is all for now. The parser is next."


def run_hook(product, pane, payload, *arguments):
    surrounding = {"TMUX": f"{product.tmux.socket},1,0", "TMUX_PANE": pane}
    given = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    command = [*product.command[:-2], "hook", *arguments]
    done = subprocess.run(command, input=given, capture_output=True, env=os.environ | surrounding, timeout=30)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def stop(answer, **fields):
    return {"hook_event_name": "Stop", "last_assistant_message": answer} | fields


def summaries(watch):
    return [turn["summary"] for turn in watch.of("turn")]


def test_a_turn_is_taken_from_the_screen_with_everything_off(product, api, mac):
    watch = product.watch()
    turn = api.turn(watch, "fix the parser", "Fixed. Shall I commit?")
    assert {
        "pane": api.pane,
        "watched": True,
        "label": "api:0.0",
        "session": "api",
        "agent": "claude",
        "source": "screen",
        "prompt": "fix the parser",
        "question": "Shall I commit?",
        "context": "api",
    }.items() <= turn.items()
    assert mac.said() == [] and watch.of("presence") == []


def test_flickers_dialogs_and_interrupts_are_no_turns(product, api):
    watch = product.watch()
    api.order("working")
    watch.wait_for_pane(api.pane, state="working")
    api.order("idle")
    watch.wait_for_pane(api.pane, state="idle")
    api.begin(watch, "first")
    api.order("say Looking.\nasking")
    watch.wait("prompt")
    api.order("working")
    watch.wait_for_pane(api.pane, state="working")
    api.finish("Interrupted · What should Claude do instead?")
    watch.wait_for_pane(api.pane, state="idle")
    api.begin(watch, "second")
    api.order("say Half.")
    api.order("idle")
    api.order("working")
    api.finish("Whole.")
    watch.wait("turn", summary="Whole.")
    assert summaries(watch) == ["Whole."]


def test_quick_turns_with_the_same_words_are_each_reported(product, api):
    watch = product.watch()
    for _ in range(3):
        product.request("send", target=api.pane, text="again")
        watch.wait("delivery", count=len(api.log("obeyed")) + 1, status="delivered")
        api.order("say Done.")
        product.request("panes")  # which returns once the screen has been read
    watch.wait("turn", count=3)
    api.turn(watch, "last", "Fence.")
    assert summaries(watch) == ["Done."] * 3 + ["Fence."]


def test_what_a_pane_showed_before_is_no_turn_but_a_turn_under_way_is(product, worker):
    old, busy = worker("old"), worker("busy")
    old.order("say Finished long ago.")
    busy.order("say Nearly there.\nworking")
    watch = product.watch()
    busy.order("idle")
    watch.wait("turn")
    assert summaries(watch) == ["Nearly there."]


def test_recordings_of_the_real_agents(product, tmux, start_virtual_engine):
    finished = {f"{cli}-stream": PARSER for cli in ("claude", "claude-old", "codex", "gemini")}
    finished |= {"claude-answered": "Done.", "gemini-answered": "Done.", "codex-answered": "Noted."}
    names = [*finished, "claude-idle", "codex-idle", "claude-shell", "gemini-working", "codex-trust"]
    recordings = [Recording(tmux, f"{name}-120x40", session=name) for name in names]
    engine, watch = start_virtual_engine(), product.watch()
    engine.play(*recordings)
    wait_for(lambda: len(watch.of("turn")) >= len(finished), describe=lambda: str(watch.of("turn")))
    assert sorted((turn["session"], turn["summary"]) for turn in watch.of("turn")) == sorted(finished.items())


@pytest.mark.parametrize("hook_comes", ["first", "last"])
def test_the_screen_and_a_hook_report_one_turn(product, api, hook_comes):
    watch = product.watch()
    api.begin(watch, "go")
    if hook_comes == "first":
        run_hook(product, api.pane, stop("It is **done**."))
        watch.wait("turn")
    api.finish("It is done.")
    watch.wait("turn")
    if hook_comes == "last":
        assert product.request("turn", pane=api.pane, answer="It is **done**.")["accepted"]
    api.turn(watch, "next", "Fence.")
    assert [turn["source"] for turn in watch.of("turn")] == [
        "hook" if hook_comes == "first" else "screen",
        "screen",
    ]


def test_a_hook_that_is_ahead_of_its_file_gets_the_message_from_the_screen(product, api):
    watch = product.watch()
    for number, (asked, in_file) in enumerate(
        [("first", ""), ("second", "first"), ("third", "third, whole")], 1
    ):
        api.begin(watch, asked)
        product.request("turn", pane=api.pane, prompt=in_file, answer=f"Done {number}.")
        api.finish(f"Done {number}.")
        watch.wait_for_pane(api.pane, state="idle")
    watch.wait("turn", count=3)
    assert [turn["prompt"] for turn in watch.of("turn")] == ["first", "second", "third, whole"]


def test_an_agent_with_a_hook_is_given_time_for_it(product, api):
    watch = product.watch()
    for number in (1, 2):
        api.begin(watch, f"step {number}")
        if number == 2:
            api.finish("Plain.")
            watch.wait_for_pane(api.pane, state="idle")
        product.request("turn", pane=api.pane, answer=f"**Rich** {number}.")
        if number == 1:
            api.finish("Rich 1.")
    api.turn(watch, "next", "Fence.")
    assert summaries(watch) == ["**Rich** 1.", "**Rich** 2.", "Fence."]


def test_the_hook_reads_the_end_of_a_huge_transcript(product, api, sandbox):
    entries = [
        {"type": "user", "message": {"content": "an older prompt"}},
        {"type": "user", "message": {"content": "rotate password=hunter2hunter2 please"}},
        {"type": "user", "message": {"content": "<system-reminder>no</system-reminder>"}},
        {"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": "1"}]}},
        {"type": "assistant", "message": {"content": [{"type": "text", "text": "Rotated."}]}},
        {"type": "assistant", "isSidechain": True, "message": {"content": "a subagent's"}},
        [],
    ]
    with (transcript := sandbox / "transcript.jsonl").open("w") as file:
        file.seek(1 << 30)
        file.write("\n" + "\r\n".join(map(json.dumps, entries)) + '\n{"cut off')
    subprocess.run(["git", "init", "-qb", "fix/keys", sandbox / "repo"], check=True)
    watch = product.watch()
    payload = {"hook_event_name": "Stop", "transcript_path": str(transcript), "cwd": str(sandbox / "repo")}
    run_hook(product, api.pane, payload)
    turn = watch.wait("turn")
    assert (turn["summary"], turn["context"], turn["label"]) == ("Rotated.", "fix/keys", "api:0.0")
    assert turn["prompt"].startswith("rotate") and "hunter2" not in turn["prompt"]


def test_codex_is_heard_only_for_its_main_threads_and_not_believed_about_its_pane(product, api):
    (day := Path.home() / ".codex/sessions/2026/01/02").mkdir(parents=True)
    for thread, source in (("main", "cli"), ("helper", {"subagent": "review"})):
        (day / f"rollout-1-{thread}.jsonl").write_text(json.dumps({"payload": {"source": source}}) + "\n")
    watch = product.watch()
    for thread in ("title", "helper", "main"):
        payload = {"thread-id": thread, "input-messages": ["a", "b"], "last-assistant-message": thread}
        run_hook(product, api.pane, b"", json.dumps({"type": "agent-turn-complete"} | payload))
    turn = watch.wait("turn", summary="main")
    assert (turn["prompt"], turn["pane"], turn["label"], summaries(watch)) == ("b", "", "codex", ["main"])


def test_subagents_nested_agents_and_nonsense_are_skipped(product, api, monkeypatch):
    watch = product.watch()
    for payload in (
        stop("No.", hook_event_name="SubagentStop"),
        stop("No.", agent_id="a1"),
        stop("Not yet.", background_tasks=[7, {"type": "subagent", "status": "running"}]),
        {},
        [],
        b"{\xff",
        b"",
    ):
        run_hook(product, api.pane, payload)
    with monkeypatch.context() as patch:
        patch.setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
        run_hook(product, api.pane, stop("Nested."))
    run_hook(
        product,
        api.pane,
        stop(
            "Yes.",
            transcript_path=7,
            cwd="/no/such/folder",
            background_tasks=[{"type": "shell", "status": "running"}],
        ),
    )
    watch.wait("turn", summary="Yes.")
    assert summaries(watch) == ["Yes."]


def test_the_hook_starts_the_engine(product, api, configure, mac):
    configure(announce=True)
    run_hook(product, api.pane, stop("Done.", cwd=str(api.folder)))
    assert wait_for(mac.said, 40) == ["Work complete on api, and waiting for you."]


def test_a_frozen_engine_does_not_stall_the_agent(product, api):
    watch, engine = product.watch(), product.engine_pid()
    os.kill(engine, signal.SIGSTOP)
    try:
        run_hook(product, api.pane, stop("Done."))  # would never return if it waited
    finally:
        os.kill(engine, signal.SIGCONT)
    assert watch.wait("turn")["summary"] == "Done."


def test_a_broken_config_does_not_fail_the_agent(product, api):
    product.config.write_text("triggers: [")
    run_hook(product, api.pane, stop("Done."))
    wait_for(lambda: product.paths.log.exists() and "config.yaml" in product.paths.log.read_text())


def test_a_wrapped_agent_outside_tmux_has_its_turn_reported_once(product, api, sandbox):
    (folder := sandbox / "wrapped").mkdir()
    os.mkfifo(folder / "orders")
    script = Path(__file__).parents[1] / "delivery/scripted_agent.py"
    nowhere = dict.fromkeys(("stdin", "stdout"), subprocess.DEVNULL)
    watch = product.watch()
    wrap = ("wrap", "--name", "solo", "--socket", str(sandbox / "solo.sock"), "--")
    product.start(*wrap, sys.executable, str(script), str(folder), **nowhere)
    pane = watch.wait("pane", label="solo", agent="claude")["pane"]
    product.request("send", target="solo", text="go")
    watch.wait("delivery", status="delivered")
    (folder / "orders").write_text("working\nsay All done.\n")
    watch.wait_for_pane(pane, state="working")
    product.request("turn", answer="All **done**.", agent="claude")
    (folder / "orders").write_text("idle\n")
    watch.wait_for_pane(pane, state="idle")
    api.turn(watch, "next", "Fence.")
    assert [(turn["label"], turn["source"]) for turn in watch.of("turn")] == [
        ("solo", "hook"),
        ("api:0.0", "screen"),
    ]
