"""What is masked in the messages for a hub, and in a far pane's preview."""

import asyncio
import json

import pytest
from rich.cells import cell_len

from agentwire_tui.agents.choices import resolve_answer
from agentwire_tui.agents.dialog import Dialog, DialogCommand, DialogOption
from agentwire_tui.agents.driver import AnswerError
from agentwire_tui.engine.prompt_events import prompt_event
from agentwire_tui.features.hosts.far.diff_masking import masked_diff
from agentwire_tui.features.hosts.far.masking import masked_event, masked_reply
from agentwire_tui.mirror.emulator import Emulator
from agentwire_tui.text.redact.screens import ROWS_ABOVE, masked_rows
from agentwire_tui.text.styles import SGR, split_spans
from tests.support.made_up_secrets import leaks, made_up

TOKEN, LONG_KEY, PASSWORD = made_up("ghp_<a36>"), made_up("sk-ant-api03-<u93>AA"), made_up("<l11>7")
KEY_LINES = [made_up("<b64>", seed) for seed in range(25)]
PRIVATE_KEY = ["-----BEGIN RSA " + "PRIVATE KEY-----", *KEY_LINES, "-----END RSA PRIVATE KEY-----"]
SECRETS = [TOKEN, LONG_KEY, PASSWORD, *KEY_LINES]
BOXED = "".join(f"│ {LONG_KEY[at : at + 40]:40} │\n" for at in range(0, len(LONG_KEY), 40))


def screen_of(output, size=(70, 12)):
    terminal = Emulator(*size)
    terminal.feed(output.replace("\n", "\r\n").encode())
    return terminal.screen(ROWS_ABOVE)


def styles_by_cell(rows):
    return [[style for text, style in row for _ in range(cell_len(text))] for row in split_spans(rows)]


@pytest.mark.parametrize(
    "output",
    [
        pytest.param(f"a {TOKEN} b\n", id="plain"),
        pytest.param(f"{'.' * 60} {LONG_KEY} b\n", id="wrapped by the terminal"),
        pytest.param(BOXED, id="wrapped in a box"),
        pytest.param("".join(f"\x1b[3{i % 7 + 1}m{c}" for i, c in enumerate(TOKEN)) + " b\n", id="coloured"),
        pytest.param(f"日本語 e\u0301 password={PASSWORD}日本 b\n", id="among wide characters"),
        pytest.param(f"$ echo {TOKEN[:20]}", id="half typed"),
        pytest.param(f"│ > use {TOKEN[:20]}\x1b[7m \x1b[0m   │\n╰──╯\n", id="half typed in an agent's box"),
        pytest.param("\n".join(PRIVATE_KEY[:9]), id="a key's start"),
        pytest.param("\x1b[33m" + "\n".join(PRIVATE_KEY) + "\n", id="a key whose start has scrolled away"),
        pytest.param("\x1b[?1049h" + "\n".join(KEY_LINES), id="a key's middle in a pager"),
        pytest.param(f"password={PASSWORD * 7}" + "\n" * 11, id="a password whose name has scrolled away"),
    ],
)
def test_a_preview_loses_its_secrets_and_keeps_its_columns_and_colours(output):
    screen = screen_of(output)
    shown, masked = screen.with_history(0).styled_rows, masked_rows(screen)
    assert leaks(SECRETS, SGR.sub("", "".join(shown)))
    assert not leaks(SECRETS, SGR.sub("", "".join(masked)))
    assert styles_by_cell(masked) == styles_by_cell(shown)


def test_a_preview_keeps_all_other_text():
    text = "commit 3fa9c21b7e0d4c58a1f6b2e9d07c4a5b8e1f2d3c\nInvalid token: expired\nPassword: \n$ git status"
    assert masked_rows(screen_of(text)) == screen_of(text).styled_rows
    assert masked_rows(screen_of(f"a {TOKEN} b"))[0] == f"a {'[REDACTED]':*<40} b"


def test_an_event_that_nobody_has_declared_is_masked_but_for_its_ids():
    digest = made_up("<x64>")
    event = {
        "type": "novelty",
        "id": digest,
        "trigger_ids": [digest],
        "note": f"see {TOKEN}",
        "deep": [{"lines": PRIVATE_KEY, TOKEN: ("a", 1, LONG_KEY)}],
        "password": PASSWORD,
        "variables": [{"name": "db_password", "value": PASSWORD}, {"name": "branch", "value": "main"}],
        "values": {"id": TOKEN, "api_token": PASSWORD, "branch": "main"},
        "headers": {"Authorization": f"Bearer {PASSWORD}"},
    }
    before = json.dumps(event)
    for masked in (masked_event(event), asyncio.run(masked_reply("novelty", event))):
        assert not leaks(SECRETS, json.dumps(masked))
        assert (masked["id"], masked["trigger_ids"], masked["note"]) == (digest, [digest], "see [REDACTED]")
        assert masked["values"]["branch"] == masked["variables"][1]["value"] == "main"
        assert len(masked["deep"][0]["lines"]) == len(PRIVATE_KEY)
    assert json.dumps(event) == before


def test_a_text_from_a_screen_may_begin_in_the_middle_of_a_key():
    text = "\n".join(KEY_LINES)
    for event in ({"type": "feed_entry", "text": text}, {"type": "turn", "reply": text, "whole": False}):
        assert not leaks(SECRETS, json.dumps(masked_event(event)))


def test_a_hit_keeps_the_text_that_its_positions_are_in():
    hit = {"type": "hit", "line": f"password={PASSWORD}", "start": 9, "session": TOKEN}
    assert masked_event({"type": "report", "events": [hit]})["events"] == [hit | {"session": "[REDACTED]"}]


def test_a_diff_keeps_its_signs_and_loses_the_secrets_of_both_sides():
    diff = [
        f"@@ -1,2 +1,2 @@ {KEY_LINES[0]}",
        *(sign + line for sign, line in zip(" -+ ", KEY_LINES[1:], strict=False)),
        "@@ -9,3 +9,3 @@",
        " - name: DB_PASSWORD",
        f"-  value: {PASSWORD}",
        f"+  value: {PASSWORD[::-1]}",
        "+print(1)",
        "\\ No newline at end of file",
    ]
    masked = masked_diff(diff)
    assert not leaks([*SECRETS, PASSWORD[::-1]], "".join(masked))
    assert [line[0] for line in masked] == [line[0] for line in diff]
    assert masked[-2:] == diff[-2:]


class APane:
    id, session, label, name = "%1", "api", "api:0.0", "api"


def asking(command):
    options = (DialogOption(1, "Yes"), DialogOption(2, f"Yes, always for {command}"))
    asked = DialogCommand(command, command)
    return Dialog("1", "permission", None, "Run it?", command, False, options, command=asked)


def test_a_masked_command_is_not_called_exact_and_hides_nothing_that_would_run():
    prompt = masked_event(prompt_event(asking(f"deploy --password {PASSWORD};reboot"), APane, "claude"))
    assert not leaks(SECRETS, json.dumps(prompt))
    assert (prompt["command"], prompt["command_as_drawn"]) == (None, "deploy --password [REDACTED];reboot")
    assert masked_event(prompt_event(asking("make test"), APane, "claude"))["command"] == "make test"


def test_an_option_is_chosen_by_its_masked_label_unless_another_looks_the_same():
    assert resolve_answer(asking(TOKEN), ["Yes, always for [REDACTED]"], None).options[0].number == 2
    alike = Dialog(
        "1", "menu", None, "Which?", "", False, (DialogOption(1, TOKEN), DialogOption(2, LONG_KEY))
    )
    with pytest.raises(AnswerError, match="fits more than one"):
        resolve_answer(alike, ["[REDACTED]"], None)
