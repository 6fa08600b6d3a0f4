"""Each match fires once per appearance, in logs and in programs that paint."""

import json
import os

import pytest

from tests.support.printer import Printer
from tests.support.waiting import wait_for

CLEAR = "\x1b[H\x1b[2J"


@pytest.fixture
def watched(product, tmux):
    product.configure(error=r"ERROR (?P<code>\d+)!", rest=r"error: (.*)", password="Password: ")
    printer = Printer(tmux)
    return printer, product.watch()


def numbered(count, start=0):
    return [f"ERROR {number}!" for number in range(start, start + count)]


@pytest.mark.quick
def test_a_hit_has_the_fields_of_the_contract(watched):
    printer, watch = watched
    printer.print("see \x1b[31mERROR\x1b[0m 7! there\n")
    hit = watch.wait("hit")
    expected = {
        "pane": printer.pane,
        "session": "job",
        "trigger": "error",
        "text": "ERROR 7!",
        "line": "see ERROR 7! there",
        "groups": ["7"],
        "named": {"code": "7"},
        "edge": "appear",
    }
    assert {key: hit[key] for key in expected} == expected


def test_the_same_text_printed_again_fires_again(watched):
    printer, watch = watched
    printer.print("ERROR 1! and ERROR 1!\n" + "ERROR 1!\n" * 98)
    watch.fence(printer)
    assert watch.texts("error") == ["ERROR 1!"] * 100


def test_an_unfinished_line_fires_when_quiet_and_not_again_when_finished(watched):
    printer, watch = watched
    printer.print("Password: ")
    watch.wait("hit", trigger="password")
    printer.print("\nerror: cannot")
    watch.wait("hit", trigger="rest")
    printer.print(" find it\n")
    watch.fence(printer)
    assert (watch.texts("password"), watch.texts("rest")) == (["Password: "], ["error: cannot"])


def test_old_history_and_a_resize_fire_nothing(product, tmux):
    product.configure(error=r"ERROR \d+!")
    printer = Printer(tmux)
    printer.show("\n".join(f"{'x' * 100} {text}" for text in numbered(60)) + "\n", "ERROR 59!")
    watch = product.watch()
    printer.print("ERROR 59!\n\x1b[A\x1b[B")
    watch.wait("hit")
    for size in ((50, 20), (160, 60)):
        tmux.resize(printer.pane, *size)
        printer.print("\x1b[A\x1b[B")
        watch.fence(printer)
    assert watch.texts("error") == ["ERROR 59!"]


def test_what_an_alternate_screen_hid_at_the_start_is_old(product, tmux):
    product.configure(error=r"ERROR \d+!")
    printer = Printer(tmux)
    printer.show("\n".join(numbered(60)) + "\n\x1b[?1049hfull screen", "full screen")
    watch = product.watch()
    printer.print("\x1b[?1049lERROR 100!\n")
    watch.fence(printer)
    assert watch.texts("error") == ["ERROR 100!"]


def test_a_pane_born_later_is_new_from_its_first_byte(watched, tmux):
    _, watch = watched
    pane = tmux.new_session("late", "for n in $(seq 0 99); do echo ERROR $n!; done; exec cat")
    watch.wait("hit", text="ERROR 99!")
    assert watch.texts("error", pane=pane) == numbered(100)


def test_the_last_words_of_a_pane_are_searched(watched):
    printer, watch = watched
    Printer(printer.tmux, "keeps the server alive")
    printer.print(f"{CLEAR}ERROR 1!\nerror: goodbye")
    printer.exit()
    watch.wait_for_pane(printer.pane, state="gone")
    assert [hit["text"] for hit in watch.of("hit")] == ["ERROR 1!", "error: goodbye"]


@pytest.mark.parametrize("screen", ["", "\x1b[?1049h"], ids=["main", "alternate"])
@pytest.mark.parametrize("erase", [CLEAR, "\x1b[H\x1b[J", "\x1b[H"])
def test_a_repainted_line_fires_once_and_a_changed_one_again(watched, screen, erase):
    printer, watch = watched
    printer.print(screen)
    for code in (1, 2):
        for frame in range(25):
            printer.show(
                f"{erase}title\n\x1b[3;5HERROR\x1b[1C{code}!\x1b[6;1Hframe {frame}.", f"frame {frame}."
            )
        watch.wait("hit", text=f"ERROR {code}!")
    watch.fence(printer)
    assert watch.texts("error") == ["ERROR 1!", "ERROR 2!"]


def test_a_pane_that_is_piped_elsewhere_tells_a_repaint_from_new_lines(product, tmux):
    product.configure(error=r"ERROR \d+!")
    printer = Printer(tmux, size=(80, 12))
    tmux("pipe-pane", "-t", printer.pane, "cat >/dev/null")
    watch = product.watch()
    for frame in range(20):
        printer.show(f"{CLEAR}ERROR 1!\nframe {frame}.", f"frame {frame}\\.")
        if frame % 5 == 4:
            product.request("panes")
    printer.print("\nERROR 2!" * 30)
    watch.fence(printer)
    assert watch.texts("error") == ["ERROR 1!"] + ["ERROR 2!"] * 30


def test_a_piped_pane_that_outruns_its_history_is_warned_of(product, tmux):
    tmux.new_session("first")
    tmux("set-option", "-g", "history-limit", "10")
    printer = Printer(tmux, size=(80, 12))
    tmux("pipe-pane", "-t", printer.pane, "cat >/dev/null")
    watch = product.watch()
    printer.print("\n".join(numbered(200)))
    assert watch.wait_for_warning("lines were missed")["pane"] == printer.pane


def test_equal_lines_that_scroll_above_a_status_line_all_fire(watched):
    printer, watch = watched
    printer.print("status\n")
    for number in range(120):
        printer.show(f"\x1b[A\x1b[2KERROR 5!\nstatus {number}.\n", f"status {number}\\.")
    watch.fence(printer)
    assert watch.texts("error") == ["ERROR 5!"] * 120


@pytest.mark.parametrize("paint", [CLEAR + "\x1b[3J", CLEAR, "\x1b[A\x1b[B", "\x1b[?1049hx\x1b[?1049l"])
@pytest.mark.parametrize("lines", [1, 7, 45, 5000])
def test_no_hit_is_lost_or_doubled_at_a_switch_of_lanes(watched, paint, lines):
    printer, watch = watched
    for step in range(6):
        printer.print("\n".join(numbered(lines, step * lines)) + f"\n{paint}")
        if step % 3 == 1:
            watch.wait("hit", text=f"ERROR {step * lines}!")
    watch.fence(printer)
    assert sorted(watch.texts("error")) == sorted(numbered(6 * lines))


def test_a_shell_command_run_again_after_clear_fires_again(product, tmux):
    product.configure(error=r"ERROR \d+!")
    pane = tmux.new_session("shell")
    tmux.wait_for_screen(pane, r"\$")
    watch = product.watch()
    for count in range(1, 5):
        tmux.type_line(pane, "clear; echo ERROR $((6 * 7))'!'")
        watch.wait("hit", count)
    tmux.type_line(pane, "echo FENCE-$((0))'.'")
    watch.wait("hit", trigger="fence")
    assert len(watch.texts("error")) == 4


@pytest.mark.parametrize(
    "pager", ["less {}", "less -X {}", "cat {} | less", "git -p diff --no-index /dev/null {}"]
)
def test_a_pager_is_not_output_but_what_follows_it_is(product, tmux, sandbox, monkeypatch, pager):
    monkeypatch.setenv("GIT_PAGER", "less")
    product.configure(error=r"ERROR \d+!")
    (sandbox / "file").write_text("ERROR 1!\n" * 100)
    pane = tmux.new_session("shell")
    watch = product.watch()
    tmux.type_line(pane, f"{pager.format(sandbox / 'file')}; echo ERROR $((1 + 1))'!'")
    watch.wait_for_pane(pane, watching="ignored")
    tmux.wait_for_screen(pane, "ERROR 1!")
    product.request("panes")
    tmux.keys(pane, "q")
    watch.wait_for_pane(pane, watching="tap")
    watch.wait("hit")
    assert watch.texts("error") == ["ERROR 2!"]


@pytest.mark.parametrize("erase", [CLEAR, "\n" * 100], ids=["erased", "scrolled away"])
def test_a_persistent_trigger_appears_and_disappears(product, tmux, erase):
    product.configure(
        menu={"pattern": r"Pick one\n\n- (\w+)!", "mode": "persistent", "on": "both", "action": "log"}
    )
    printer = Printer(tmux)
    watch = product.watch()
    for turn in (1, 2):
        printer.print("Pick one\n\n- tea!\n")
        watch.wait("hit", turn, edge="appear", trigger="menu")
        printer.print("more\n\x1b[A\x1b[B")
        watch.fence(printer)
        assert len(watch.texts("menu")) == 2 * turn - 1
        printer.print(erase)
        watch.wait("hit", turn, edge="disappear")
    assert [hit["groups"] for hit in watch.of("hit", trigger="menu")] == [["tea"]] * 4


def test_rooms_sessions_and_cooldown_limit_a_trigger(product, tmux):
    product.configure(
        everywhere="ERROR",
        only_api={"pattern": "ERROR", "action": "log", "sessions": ["api*"]},
        cooled={"pattern": "ERROR", "action": "log", "cooldown": 600},
    )
    rooms = {
        "web": {"triggers": {"everywhere": {"enabled": False}, "own": {"pattern": "ERR", "action": "log"}}}
    }
    product.config.with_name("rooms.json").write_text(json.dumps(rooms))
    api, web = Printer(tmux, "api-2"), Printer(tmux, "web")
    watch = product.watch()
    for printer in (api, web):
        printer.print("ERROR\nERROR\n")
        watch.fence(printer)

    def fired(session):
        return sorted(hit["trigger"] for hit in watch.of("hit", session=session) if hit["trigger"] != "fence")

    assert fired("api-2") == ["cooled", "everywhere", "everywhere", "only_api", "only_api"]
    assert fired("web") == ["cooled", "own", "own"]


def test_a_bad_trigger_is_named_and_the_others_run(product, tmux):
    product.config.write_text(
        "triggers:\n  bad:\n    pattern: '(oops'\n  good:\n    pattern: ok!\n    action: log\n"
    )
    printer = Printer(tmux)
    watch = product.watch()
    assert f"{product.config}:3:" in watch.wait("warning", trigger="bad")["message"]
    printer.print("ok!\n")
    watch.wait("hit", trigger="good")
    assert len(watch.of("warning")) == 1


def test_a_runaway_pattern_is_flagged_and_the_others_carry_on(product, tmux):
    product.configure(runaway="(x+)+$", leading=".*: (.*) error")
    printer = Printer(tmux)
    watch = product.watch()
    printer.print("x" * 5000 + "!\n" + "a: b error" + "x y: " * 200_000 + "\n")
    watch.fence(printer)
    assert {warning["trigger"] for warning in watch.of("warning")} >= {"runaway", "leading"}


def test_a_slow_action_delays_no_hit_and_a_muted_one_does_not_run(product, tmux, sandbox):
    spoken = sandbox / "spoken"
    product.configure(tui={"tts_command": ["sh", "-c", f'echo "$0" >>{spoken}; exec cat {sandbox}/never']})
    os.mkfifo(sandbox / "never")
    printer = Printer(tmux)
    watch = product.watch()
    product.request("mute", trigger="say_command", muted=True)
    printer.print('say "muted"\n')
    assert watch.wait("hit")["muted"]
    product.request("mute", trigger="say_command", muted=False)
    printer.print("Bash(say \"one\")\nSAY 'two'\n")
    wait_for(lambda: spoken.exists() and spoken.read_text())
    watch.fence(printer)
    assert (len(watch.texts("say_command")), spoken.read_text()) == (3, "one\n")
