"""Codex up to 0.150 ignores Esc while its text streams, unless a submitted message waits."""

import pytest

from agentwire_tui.delivery import interrupt
from agentwire_tui.delivery.message import Message
from agentwire_tui.delivery.typer import MessageTyper
from tests.agents.screens import read, screen_of
from tests.agents.test_answering import Slides

TEXT = "change of plan"
REPLY = "› go\n\n• Part 0 of a long answer.\n\n"
WAITS = (
    "• Messages to be submitted after next tool call (press esc to interrupt and send immediately)\n"
    f"  ↳ {TEXT}\n\n"
)


def codex(above="", draft="", title="⠹ project"):
    rows = f"{REPLY}{above}› {draft or 'Ask Codex to do anything'}"
    text = f"{rows}\n\n  gpt-5.6-sol default · /tmp/project"
    return screen_of(text, cursor=(2 + len(draft), rows.count("\n")), title=title)


STREAMING, TYPED, STEERED = codex(), codex(draft=TEXT), codex(WAITS)
ANSWERED = codex(f"• Model interrupted to submit steer instructions.\n\n› {TEXT}\n\n", title="project")
THINKING = codex("• Working (3s • esc to interrupt)\n\n")


@pytest.mark.parametrize(
    ("screens", "keys", "status", "reason"),
    [
        (
            (STREAMING, STREAMING, TYPED, STEERED, ANSWERED),
            ["Escape", TEXT, "Enter", "Escape"],
            "delivered",
            "",
        ),
        (
            (STREAMING, STREAMING, TYPED, STEERED),
            ["Escape", TEXT, "Enter", "Escape"],
            "delivered",
            "did not stop",
        ),
        # Its reply ended meanwhile, so a second Esc would stop the answer to the message.
        ((STREAMING, STREAMING, TYPED, codex(f"› {TEXT}\n\n")), ["Escape", TEXT, "Enter"], "delivered", ""),
        ((THINKING,), ["Escape"], "failed", "did not stop at Escape"),
    ],
)
async def test_the_key_is_pressed_again_only_for_a_waiting_message(
    monkeypatch, screens, keys, status, reason
):
    monkeypatch.setattr(interrupt, "STOP_SECONDS", 0.05)
    monkeypatch.setattr(interrupt, "_STEERING_SECONDS", 0.05)
    terminal = Slides(*screens)

    async def before_typing():
        return True

    message = Message(TEXT, when="interrupt", agent="codex")
    verdict = await MessageTyper(terminal, read, "codex").deliver(message, before_typing)
    assert (terminal.sent, verdict.status) == (keys, status)
    assert reason in verdict.reason
    assert ("did not stop" in verdict.reason) == bool(reason)
