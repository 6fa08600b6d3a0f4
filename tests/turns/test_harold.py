"""Harold's gRPC call and its config."""

import json
import os
import shutil
import socket
import subprocess
from importlib.resources import files
from pathlib import Path

import grpc
import pytest

from agentwire_tui.config.load import load_config
from tests.support.product import Product
from tests.support.tmux import PrivateTmux
from tests.support.waiting import wait_for
from tests.turns.conftest import Worker

ACCEPTED = b"\x08\x01"


def call(port, *fields, raw=None):
    """Encoded by hand, so that the field numbers are checked too."""
    encoded = (
        bytes([number << 3 | 2, len(text.encode())]) + text.encode() for number, text in enumerate(fields, 1)
    )
    with grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)]) as channel:
        return channel.unary_unary("/harold.Harold/TurnComplete")(raw or b"".join(encoded), timeout=30)


@pytest.fixture
def other(product, sandbox):
    """A second tmux server, whose engine has the same config."""
    tmux = PrivateTmux(sandbox / "other.sock")
    product.config.unlink()
    product.config.parent.rmdir()
    (sandbox / "other").mkdir()
    yield (second := Product(tmux, sandbox))
    second.clean_up()
    tmux.kill()


def test_grpcurl_reports_a_turn(product, api, configure, mac, port):
    if not (shutil.which("grpcurl") or os.environ.get("REQUIRE_GRPCURL")):
        pytest.skip("grpcurl is not installed")
    configure(harold=True)
    watch = product.watch()
    socket.create_connection(("127.0.0.1", port)).close()  # as the stock hook does first
    api.begin(watch, "fix it")
    api.order("say All 12 tests pass.")
    request = {
        "pane_id": api.pane,
        "pane_label": "api:0.0",
        "last_user_prompt": "fix it",
        "assistant_message": "All **12** tests pass.",
        "main_context": "shop",
    }
    proto = ["-import-path", str(files("agentwire_tui.channels")), "-proto", "harold.proto"]
    method = [f"127.0.0.1:{port}", "harold.Harold/TurnComplete"]
    printed = subprocess.check_output(["grpcurl", "-plaintext", *proto, "-d", json.dumps(request), *method])
    assert json.loads(printed) == {"accepted": True}
    api.order("idle")
    api.turn(watch, "next", "Fence.")
    first, _ = watch.of("turn")
    assert (first["source"], first["watched"], first["summary"]) == ("grpc", True, "All **12** tests pass.")
    assert wait_for(mac.said)[0] == "Work complete on shop, and waiting for you."


def test_turns_from_outside_tmux_and_broken_calls(product, api, configure, port):
    configure(harold=True)
    watch = product.watch()
    with pytest.raises(grpc.RpcError) as refusal:
        call(port, raw=b"\x0a\x05\xff")
    assert refusal.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert call(port) == call(port, "", "unknown", "a", "b") == ACCEPTED
    assert call(port, api.pane, "elsewhere:1.0", "a", "c") == ACCEPTED
    watch.wait("turn", count=3)
    told = [(turn["pane"], turn["watched"], turn["label"], turn["summary"]) for turn in watch.of("turn")]
    assert told == [
        ("", False, "unknown", ""),
        ("", False, "unknown", "b"),
        ("", False, "elsewhere:1.0", "c"),
    ]


def test_a_turn_that_cannot_be_stored_is_not_accepted(product, api, configure, port):
    configure(harold=True)
    product.paths.store.mkdir(parents=True)
    product.watch()
    with pytest.raises(grpc.RpcError) as refusal:
        call(port, "", "", "a", "b")
    assert refusal.value.code() == grpc.StatusCode.INTERNAL


def test_harolds_hook_and_ours_report_one_turn(product, api, configure, port):
    configure(harold=True)
    watch = product.watch()
    api.begin(watch, "go")
    api.order("say Done.")
    call(port, api.pane, "api:0.0", "go", "Done.")
    product.request("turn", pane=api.pane, answer="Done.")
    api.order("idle")
    api.turn(watch, "next", "Fence.")
    assert [turn["source"] for turn in watch.of("turn")] == ["grpc", "screen"]


def test_a_hooks_turn_does_not_swallow_one_that_follows_without_a_rest(product, api, configure, port):
    configure(harold=True)
    watch = product.watch()
    api.begin(watch, "go")
    api.order("say Done.")
    call(port, api.pane, "api:0.0", "go", "Done.")
    watch.wait("turn", source="grpc")
    api.turn(watch, "next", "Fence.")
    assert [(turn["source"], turn["prompt"]) for turn in watch.of("turn")] == [
        ("grpc", "go"),
        ("screen", "next"),
    ]


def test_one_engine_holds_the_port_and_hands_turns_on(product, other, api, configure, mac, port, sandbox):
    twin = Worker(other.tmux, sandbox / "other/api")
    configure(harold=True)
    holder, waiting = product.watch(), other.watch()
    waiting.wait_for_warning(f"port 127.0.0.1:{port} cannot be opened")
    assert twin.pane == api.pane
    twin.begin(waiting, "go")
    twin.order("say Done over there.")
    assert call(port, twin.pane, "api:0.0", "go", "Done over there.", "there") == ACCEPTED
    assert waiting.wait("turn")["source"] == "grpc"
    api.turn(holder, "next", "Fence.")
    wait_for(lambda: any("on api" in sentence for sentence in mac.said()))
    assert (len(holder.of("turn")), len(mac.said())) == (1, 2)
    product.run("stop")
    wait_for(lambda: other.request("presence")["harold"] == "listening")
    assert (
        f"listening on 127.0.0.1:{port}"
        in subprocess.run([*other.command, "doctor"], capture_output=True, text=True).stdout
    )


def test_no_reply_goes_to_our_namesake_of_another_servers_pane(product, api, configure, mac, port):
    configure(harold=True, imessage=True)
    mac.switch("locked")
    watch = product.watch()
    api.turn(watch, "go", "Ours is done.")
    mac.wait_for_message("Ours is done.")
    call(port, api.pane, "api:0.0", "go", "Theirs wants more.")
    mac.wait_for_message("Theirs wants more.")
    assert not watch.wait("turn", count=2)["watched"]
    mac.write("yes")
    mac.wait_for_message("Not sent: api:0.0 is not on this tmux server")
    mac.write("yes", thread_originator_guid=mac.guid_of("Theirs"))
    mac.write("[api:0.0] yes")
    mac.wait_for_message("Send it again if you mean the one here")
    assert len(mac.sent("Not sent")) == 3
    assert watch.of("delivery") == []


def test_a_missing_extra_is_named(product, api, configure, sandbox, monkeypatch):
    (sandbox / "sitecustomize.py").write_text("import sys\nsys.modules['grpc'] = None\n")
    monkeypatch.setenv("PYTHONPATH", str(sandbox))
    configure(harold=True)
    product.watch().wait_for_warning("the `harold` extra is not installed")
    done = product.run("check", status=2)
    assert "the `harold` extra is not installed" in done.stdout + done.stderr


def settings_with(product, **files):
    (folder := Path.home() / "bin/harold/config").mkdir(parents=True)
    for name, text in files.items():
        (folder / f"{name}.toml").write_bytes(text.encode())
    config = load_config(product.config)
    return config.settings, [str(problem).removeprefix(f"{folder}/") for problem in config.problems]


def test_harolds_files_and_variables_are_layered_under_ours(product, configure, monkeypatch, port):
    configure(harold="Yes", skip_if_pane_active=True)
    monkeypatch.setenv("HAROLD_ENV", "work")
    monkeypatch.setenv("HAROLD__IMESSAGE__HANDLE_IDS", "36, 40")
    settings, problems = settings_with(
        product,
        default='[grpc]\nport = 1\n[tts]\ncommand = "say"\nargs = ["-r", "200"]\n[store]\npath = "x"\n'
        '[imessage]\nrecipient = ""\nhandle_id = 0\n[notify]\nskip_if_pane_active = false\n',
        local="this file is not read",
        work='\ufeff[TTS]\r\nvoice = "Ava"\r\n[imessage]\r\nrecipient = "+1"\r\n'
        '[chat_db]\r\npath = "~/c.db"\r\n',
    )
    assert problems == []
    assert (settings.away.port, settings.away.announce, settings.away.skip_if_pane_active) == (
        port,
        True,
        True,
    )
    assert settings.away.tts_command == ("say", "-r", "200", "-v", "Ava")
    assert vars(settings.imessage) == {
        "recipient": "+1",
        "handle_ids": (36, 40),
        "chat_db": Path.home() / "c.db",
        "enabled": True,
    }


def test_harolds_config_needs_no_imessage_and_its_faults_are_named(product, configure):
    configure(harold=True)
    default = '[imessage]\nrecipient = ""\n\n[notify]\nskip_if_session_active = "maybe"\n'
    settings, problems = settings_with(product, default=default, local="\n[ai\n")
    assert (settings.harold, settings.imessage, settings.away.skip_if_session_active) == (True, None, True)
    assert problems[0] == "default.toml:5: notify.skip_if_session_active must be true or false, not 'maybe'"
    assert problems[1].startswith("local.toml:2: invalid TOML")


def test_harolds_config_is_read_only_when_asked_for(product):
    settings, _ = settings_with(product, default='[imessage]\nrecipient = "+1"\nhandle_id = 3\n')
    assert (settings.imessage, settings.away.announce) == (None, False)


def test_harolds_voice_is_taken_from_its_file_while_the_engine_runs(product, api, configure, mac):
    configure(harold=True)
    product.watch()
    settings_with(product, local='[tts]\nvoice = "Ava"\n')

    def speaks_as_ava():
        said = len(mac.said())
        product.request("turn", pane=api.pane, answer=f"Turn {said}.")
        return wait_for(lambda: mac.calls("say")[said:])[0][:2] == ["-v", "Ava"]

    wait_for(speaks_as_ava)


def test_saving_the_config_opens_and_closes_the_port(product, api, configure, port):
    product.watch()
    configure(harold=True)
    wait_for(lambda: product.request("presence")["harold"] == "listening")
    assert call(port, "", "", "a", "b") == ACCEPTED
    configure(harold=False)
    wait_for(lambda: product.request("presence")["harold"] == "off")
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))
