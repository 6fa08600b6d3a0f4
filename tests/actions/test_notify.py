import pytest

from agentwire_tui.actions.kinds.notify import NotifyAction
from agentwire_tui.desktop.notify import OSASCRIPT
from tests.support.tmux import PrivateTmux
from tests.support.waiting import wait_for


@pytest.fixture
def screens(tmux, sandbox):
    """What two real clients of the private server show, read through a second server."""
    outer = PrivateTmux(sandbox / "outer.sock")
    panes = []
    for name in ("one", "two"):
        tmux.new_session(name)
        panes.append(outer.new_session(name, f"env -u TMUX tmux -u -S {tmux.socket} attach -t {name}"))
    wait_for(lambda: len(tmux("list-clients").splitlines()) == 2)
    yield lambda: [outer.screen(pane).splitlines()[-1] for pane in panes]
    outer.kill()


async def test_a_toast_and_a_desktop_notification_without_markup(bench, monkeypatch):
    monkeypatch.setenv("WAYLAND_DISPLAY", "stand-in")
    bench.install("notify-send")
    bench.fire(r"<b>a</b> & \074", NotifyAction(title="{0}", body="-u {what}"))
    (toast,) = bench.events
    assert (toast["type"], toast["title"], toast["body"]) == ("notify", "{0}", r"-u <b>a</b> & \074")
    (call,) = await bench.calls(1)
    assert call[-3:] == ["--", "{0}", r" -u &lt;b&gt;a&lt;/b&gt; &amp; \\074"]


async def test_text_is_never_applescript(bench):
    bench.install("osascript")
    bench.actions.notify_outside("-e", '" & (beep) & "')
    assert await bench.calls(1) == [[*OSASCRIPT, " -e", '" & (beep) & "']]
    assert bench.events == []


@pytest.mark.parametrize(
    ("command", "expected"), [(("push",), ["T", "{title}"]), (("push", "{body}", "-q"), ["{title}", "-q"])]
)
async def test_a_configured_command(bench, command, expected):
    bench.install("push")
    bench.configure(notify_command=command)
    bench.actions.notify_outside("T", "{title}")
    assert await bench.calls(1) == [["push", *expected]]


async def test_a_flood_of_toasts_is_cut_short_with_one_warning(bench):
    for _ in range(5000):
        bench.fire("x", NotifyAction())
    assert 0 < len(bench.events) < 500
    assert len(bench.warnings) == 1
    assert "dropped" in bench.warnings[0]


async def test_tmux_shows_the_text_literally_on_every_client(screens, bench):
    marker = bench.root / "ran"
    for text in [
        f"#(: > {marker})",
        "#[fg=red]a ##[bold]b ###[c #[",
        "#{pane_id} #S ## ### #, #} #",
        "100% %H %% %",
        "go;",
        "go\\;",
        "é ✓ 'a' \"b\" ~ $HOME \\n {x}",
    ]:
        bench.actions.notify_outside("-p", text)
        await bench.until(lambda text=text: screens() == [f"-p: {text}"] * 2, screens)
    assert not marker.exists()
    assert bench.warnings == []


@pytest.mark.parametrize("reason", ["no desktop", "switched off", "program fails"])
async def test_tmux_stands_in_for_the_desktop(screens, bench, monkeypatch, reason):
    bench.install("notify-send", "sys.exit(1)")
    if reason != "no desktop":
        monkeypatch.setenv("DISPLAY", "stand-in")
    bench.configure(desktop_notifications=reason != "switched off")
    bench.fire("built", NotifyAction())
    await bench.until(lambda: screens() == ["AgentWire: built"] * 2, screens)
    assert len(bench.logged()) == len(bench.warnings) == (1 if reason == "program fails" else 0)


async def test_tmux_shows_it_too_after_osascript_which_may_have_shown_nothing(screens, bench):
    bench.install("osascript")
    bench.fire("built", NotifyAction())
    await bench.until(lambda: screens() == ["AgentWire: built"] * 2, screens)
    assert (len(bench.logged()), bench.warnings) == (1, [])
