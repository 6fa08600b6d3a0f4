import shlex

import psutil
import pytest

from agentwire_tui.actions.kinds.script import SCRIPTS_AT_ONCE
from agentwire_tui.actions.preview import preview_all
from agentwire_tui.config.fields import trigger_from_fields
from agentwire_tui.triggers.matcher import Matcher
from tests.support.waiting import wait_for


def checked(command):
    return trigger_from_fields("t", {"pattern": "(?P<a>.+)", "action": "script", "command": command})


def shown(command, text):
    return preview_all(Matcher([checked(command).trigger], print).find(text)[0])[0]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        *(
            (each, "choose the program")
            for each in ("{0}", "bin/{a} x", "env A=b {0}", "nohup timeout 5s {0}")
        ),
        *(
            (each, "choose what runs")
            for each in ("sh -c {0}", "python3 {0}", "docker exec c bash -lc '{0} x'")
        ),
        *((each, "option's name") for each in ("tool -{0}", "tool --{0}", "tool --no-{0}")),
        ("tool 'a", "no closing quotation"),
        ("tool {0.__class__}", "not a valid template"),
        ("''", "is empty"),
    ],
)
def test_a_command_that_pane_text_could_steer_is_refused(command, cause):
    trigger, [problem] = checked(command)
    assert trigger is None
    assert cause in problem["message"]


@pytest.mark.parametrize(
    "command",
    [
        *("sh -c 'echo {0}'", "env bash -o pipefail -ec 'echo {0}'", "node -e 'f(\"{0}\")'"),
        *("ssh host echo {0}", "tmux split-window -t {session} 'less {0}'"),
    ],
)
def test_a_template_inside_code_is_warned_of_and_takes_only_a_plain_word(command):
    assert "inside code" in checked(command).problems[0]["message"]
    assert shown(command, "src/app.py").refused is None
    for text in ("$(touch x)", '"; rm', "a b", "-x", "a'b"):
        assert shown(command, text).refused


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("tool -- {0}", ["tool", "--", "-a b"]),
        ("tool -m{0} --x={a} 'é {{{0}}}'", ["tool", "-m-a b", "--x=-a b", "é {-a b}"]),
        ("sh -c 'echo \"$1\"' -- {0}", ["sh", "-c", 'echo "$1"', "--", "-a b"]),
        ("python3 tool.py -c -- {0}", ["python3", "tool.py", "-c", "--", "-a b"]),
        ("tool {0} --", None),
        ("tool {a}.txt", None),
    ],
)
def test_a_leading_dash_is_never_an_option(command, words):
    assert checked(command).problems == []
    rows = shown(command, "-a b").rows
    assert (shlex.split(rows[0][1]) if rows else None) == words


def test_tmux_gets_no_format_and_no_second_command():
    command = "tmux rename-window -- {0}"
    assert checked(command).problems == []
    assert shown(command, "issue #12; $(x)").refused is None
    for text in ("#(touch x)", "#{host}", "done;"):
        assert "tmux would read" in shown(command, text).refused


def test_it_gets_the_hit_in_its_environment(product, printer, recorder, tmux):
    script = recorder("home/.agentwire/tell")
    trigger = {"pattern": r"took (?P<n>\d+)(ms)?", "action": "script", "command": "./tell {n} {label}"}
    product.configure({"variables": {"my-team": "red"}}, took=trigger)
    product.watch()
    printer.print("it took 12\n")
    [call] = script.wait(1)
    assert (call["argv"], call["cwd"]) == (["12", "job:0.0"], str(product.config.parent))
    ours = {"MATCH": "took 12", "LINE": "it took 12", "GROUP_0": "12", "GROUP_1": "", "GROUP_N": "12"}
    ours |= {"SESSION": "job", "TRIGGER": "took", "VAR_MY_TEAM": "red"}
    assert {name: call["env"][f"AGENTWIRE_{name}"] for name in ours} == ours
    assert (call["env"]["TMUX"], call["env"]["TMUX_PANE"]) == (f"{tmux.socket},0,0", printer.pane)


def test_failures_are_named_and_a_timeout_ends_the_children(product, printer, sandbox):
    def script(command, **keys):
        return {"pattern": "go", "action": "script", "command": command, **keys}

    product.configure(
        slow=script(["sh", "-c", f"sleep 600 & echo $! >{sandbox}/child; wait"], timeout=2),
        failing=script(["sh", "-c", "yes | head -99999 >&2; echo bad token=hunter2hunter2 >&2; exit 3"]),
        absent=script("no-such-program"),
    )
    watch = product.watch()
    printer.print("go\n")
    watch.wait_for_warning("failing: script failed: sh ended with exit status 3: bad token=[REDACTED]")
    watch.wait_for_warning("no-such-program could not be run: No such file")
    watch.wait_for_warning("sh was ended after 2 s")
    child = int((sandbox / "child").read_text())
    wait_for(lambda: not psutil.pid_exists(child) or psutil.Process(child).status() == psutil.STATUS_ZOMBIE)
    assert "no-such-program is not found" in product.run("doctor", status=1).stdout


def test_only_a_few_run_at_once_and_the_backlog_is_bounded(product, printer, sandbox):
    log, gate = sandbox / "started", sandbox / "gate"
    log.touch()
    command = ["sh", "-c", f"echo >>{log}; until [ -e {gate} ]; do sleep 0.1; done"]
    product.configure(go={"pattern": "go", "action": "script", "command": command})
    watch = product.watch()
    printer.print("go\n" * 105)
    watch.wait_for_warning("100 others are unfinished")
    wait_for(lambda: len(log.read_text()) >= SCRIPTS_AT_ONCE)
    watch.fence(printer)
    assert len(log.read_text()) == SCRIPTS_AT_ONCE
    gate.touch()
    wait_for(lambda: len(log.read_text()) == 100, 60)
