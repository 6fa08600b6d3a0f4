"""An interrupt stops the agent or says that it could not, and presses no key without a reason to."""

from dataclasses import replace

import pytest

from agentwire_tui.base.errors import Refused
from agentwire_tui.delivery import interrupt
from agentwire_tui.delivery.interrupt import Interrupter, NotStopped
from agentwire_tui.delivery.snapshot import take_snapshot
from tests.agents.screens import read
from tests.agents.test_answering import Slides
from tests.agents.test_setups import SUBAGENT_SHOWN, WAITING, claude
from tests.support.printer import Printer
from tests.support.waiting import wait_for

GREY_PROMPT = "\x1b[38;5;248m❯\xa0\x1b[0m"
IDLE, IDLE_INSERTING = claude("● Hello"), claude("● Hello", footer="  -- INSERT --")
WORKING = claude("● Hello", GREY_PROMPT, "  esc to interrupt")
INSERTING = claude("● Hello", GREY_PROMPT, "  -- INSERT --")
NEXT_TURN = claude("● Hello\n\n∷ Interrupted · What now?\n\n❯ queued", GREY_PROMPT, "  esc to interrupt")
SUBAGENT = claude("● Hello", footer=f"  esc to stop\n\n{SUBAGENT_SHOWN}")


async def keys_to_stop(monkeypatch, terminal):
    monkeypatch.setattr(interrupt, "STOP_SECONDS", 0.1)
    await Interrupter(terminal, read).stop(await take_snapshot(terminal, read))
    return terminal.sent


@pytest.mark.parametrize(
    ("screens", "keys"),
    [
        ((WORKING, IDLE), ["Escape"]),
        ((WORKING, NEXT_TURN), ["Escape"]),
        ((INSERTING, IDLE_INSERTING), ["Escape"]),
        ((INSERTING, IDLE, IDLE_INSERTING), ["Escape", "A"]),
        ((INSERTING, WORKING, IDLE, IDLE_INSERTING), ["Escape", "Escape", "A"]),
    ],
)
async def test_the_key_is_repeated_only_after_it_left_insert_mode(monkeypatch, screens, keys):
    assert await keys_to_stop(monkeypatch, Slides(*screens)) == keys


@pytest.mark.parametrize(
    ("screens", "keys", "cause"),
    [
        ((WORKING,), ["Escape"], "did not stop"),
        ((INSERTING,), ["Escape"], "did not stop"),
        ((INSERTING, SUBAGENT), ["Escape"], "did not stop"),
        ((INSERTING, WORKING, WORKING, INSERTING), ["Escape", "Escape", "A"], "did not stop"),
        ((IDLE,), [], "not at work"),
        ((SUBAGENT,), [], "subagent"),
        ((claude(WAITING),), [], "background agents"),
    ],
)
async def test_an_agent_that_is_not_stopped_is_reported(monkeypatch, screens, keys, cause):
    terminal = Slides(*screens)
    with pytest.raises(NotStopped, match=cause):
        await keys_to_stop(monkeypatch, terminal)
    assert terminal.sent == keys


async def test_a_capture_in_mid_frame_decides_nothing(monkeypatch):
    class OftenHalfDrawn(Slides):
        captures = 0

        async def capture(self):
            screen, self.captures = await super().capture(), self.captures + 1
            half = replace(screen, styled_rows=screen.styled_rows[:1] + [""] * (screen.height - 1))
            return screen if self.captures % 3 == 1 else half

    monkeypatch.setattr(interrupt, "_AFTER_EFFECT_SECONDS", 0)
    terminal = OftenHalfDrawn(INSERTING, WORKING, IDLE, IDLE_INSERTING)
    interrupter = Interrupter(terminal, lambda screen: read(screen, read(WORKING)))
    await interrupter.stop(await interrupter.take_snapshot())
    assert terminal.sent == ["Escape", "Escape", "A"]


def test_the_sender_hears_that_the_agent_did_not_stop(product, tmux, queue):
    panes = [Printer(tmux, name, (80, 24)) for name in ("sent", "asked")]
    for printer in panes:
        printer.show("\n".join(WORKING.styled_rows).rstrip(), "esc to interrupt")
    product.watch()
    sending = product.start("send", "sent", "--interrupt", "stop that")
    with pytest.raises(Refused, match="did not stop at Escape"):
        product.request("interrupt", target="asked")
    assert sending.wait(30) == 1
    (delivery,) = queue.all()
    assert (delivery["status"], delivery["when"]) == ("failed", "interrupt")
    assert [printer.keys for printer in panes] == ["\x1b", "\x1b"]


def test_a_busy_program_is_not_stopped_so_the_message_waits_and_says_so(product, tmux, queue):
    pane = tmux.new_session("sh")
    tmux.wait_for_screen(pane, r"\$")
    tmux.type_line(pane, "sleep 600")
    wait_for(lambda: tmux.show(pane, "#{pane_current_command}") == "sleep")
    assert "queued: sh:0.0 is busy with sleep" in product.run("send", pane, "--interrupt", "echo x").stderr
    assert "echo x" not in tmux.screen(pane)
