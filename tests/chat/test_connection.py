"""Limits, outages and tokens."""

import subprocess
import sys
import urllib.request

import pytest
from aiohttp import web

from agentwire_tui.config.chat import BotSettings
from agentwire_tui.features.chat.channels.channel import Channel
from agentwire_tui.features.chat.message import ChatButton, ChatMessage
from tests.chat.chatting import Desk, only_slack, only_telegram
from tests.chat.fake_telegram import TOKEN
from tests.support.product import Product
from tests.support.tmux import PrivateTmux


@pytest.mark.parametrize("filler", ["😀", "&", "語\x1b[31m\udc80", "**a** `b` "])
async def test_any_post_fits_the_services_limits(service, filler):
    settings = service.settings(allowed_users=(service.user,))
    bot = Channel(service.name, BotSettings(service.name, **settings))
    buttons = [[ChatButton(f"{number} {filler * 99}", f"ticket:{number}")] for number in range(60)]
    long = filler * 9000
    post = ChatMessage(long, "prose", title=long, detail="rm -r build", footer=long, buttons=buttons)
    await bot.edit(service.user, await bot.send(service.user, ChatMessage(" ")), post)
    await bot.close()
    (message,) = service.messages
    assert (message.code, message.text.count("...(truncated)"), len(message.buttons)) == (
        ["rm -r build"],
        3,
        60,
    )
    assert "\x1b" not in message.text


def test_429_is_waited_out(desk, service):
    watch = desk.start()
    service.fail_next(service.send_method, service.slow_down(2))
    service.say("/help")
    service.wait("Reply to a message")
    refused, taken = service.times_of(service.send_method)
    assert taken - refused >= 2
    assert not watch.of("channel", state="down")


def test_after_an_outage_the_open_prompt_is_sent_and_the_closed_one_is_not(desk, service, agent):
    watch = desk.start()
    service.stop()
    desk.wait_for_state("down")
    agent.order("asking")
    watch.wait("channel", state="down", waiting=1)
    agent.order("asking")
    watch.wait("prompt", 2)
    service.start()
    desk.wait_for_state("up")
    message = service.wait("step-2")
    service.press(message, message.data("Yes"))
    service.wait("✓ Answered")
    assert service.messages == [message]


def test_a_kill_just_as_the_service_takes_a_turn_gives_no_unmarked_repeat(desk, service, product, agent):
    desk.start(away=True)
    product.request("presence", mode="away")
    service.withholds_receipt = True
    product.request("turn", pane=agent.pane, answer="Built. Ship it?")
    first = service.wait("Built.")
    product.kill_engine()
    service.withholds_receipt = False
    desk.resume()
    service.wait("Ship it?")
    repeats = ["may be a repeat" in message.text for message in service.having("Built.")]
    assert repeats == {"slack": [False], "telegram": [False, True]}[service.name]
    service.say("yes", reply_to=first if service.name == "slack" else service.wait("Built.", 2))
    service.wait("Delivered to [api:0.0]")


@only_telegram
def test_a_turn_waits_out_an_outage_and_a_config_edit_and_is_no_repeat(desk, service, product, agent):
    watch = desk.start(away=True)
    product.request("presence", mode="away")
    service.stop()
    desk.wait_for_state("down")
    product.request("turn", pane=agent.pane, answer="Built.")
    watch.wait("channel", state="down", waiting=1)
    connections = len(watch.of("channel", state="connecting"))
    desk.configure(away=True, bot={"allowed_users": [service.user, service.other_user]})
    watch.wait("channel", state="connecting", count=connections + 1)
    service.start()
    assert service.wait("Built.").text == "[api:0.0] Built. (api)"


@only_telegram
def test_a_turn_that_no_channel_takes_is_spoken(desk, service, product, agent, sandbox):
    desk.start(
        "failed", bot={"bot_token": TOKEN + "x"}, away=True, tts_command=["sh", "-c", f"touch {sandbox}/said"]
    )
    product.request("presence", mode="away")
    product.request("turn", pane=agent.pane, answer="Built.")
    service.until((sandbox / "said").exists)


@only_telegram
def test_atlasbridges_file_is_followed_while_the_engine_runs(desk, service, product, sandbox):
    def allow(user):
        (sandbox / "theirs.toml").write_text(f'[telegram]\nbot_token = "{TOKEN}"\nallowed_users = [{user}]\n')

    allow(service.user)
    product.configure(
        {"atlasbridge": str(sandbox / "theirs.toml"), "telegram": {"api_url": service.settings()["api_url"]}}
    )
    watch = desk.resume()
    allow(service.other_user)
    watch.wait("channel", state="up", count=2)
    service.say("/help")
    service.say("/help", user=service.other_user)
    service.wait("Reply to a message", to=service.other_user)
    assert not service.having("")


def test_a_service_that_never_answers_holds_nothing_up(desk, service, product, agent):
    service.hangs = True
    watch = desk.start("connecting")
    service.until(lambda: service.calls)
    agent.order("asking")
    watch.wait("prompt")
    product.run("answer", "api", "1")
    desk.stop()
    watch.wait("stopping")
    assert not watch.of("channel", state="down")  # so nothing has waited for a request's timeout


@only_telegram
def test_on_409_it_only_sends(desk, service, agent):
    watch = desk.start()
    service.until(lambda: len(service.times_of("getUpdates")) == 2)
    urllib.request.urlopen(f"http://127.0.0.1:{service.port}/bot{TOKEN}/getUpdates", b"").close()
    desk.wait_for_state("send_only")
    watch.wait_for_warning("another program polls this bot")
    agent.order("asking")
    assert not service.wait("answer at the desk").buttons
    assert len(service.times_of("getUpdates")) == 3


@only_telegram
def test_a_prompt_is_sent_once_the_user_has_started_the_bot(desk, service, agent):
    service.started.clear()
    watch = desk.start()
    agent.order("asking")
    watch.wait_for_warning("must first send the bot /start")
    service.say("/start")
    assert service.wait("step-1").buttons


@only_slack
def test_slack_loses_no_press_while_it_changes_connections(desk, service, agent):
    watch = desk.start()
    agent.order("asking")
    message = service.wait("step-1")
    service.slow_methods.add("apps.connections.open")
    service.ask_to_reconnect("warning")
    service.until(lambda: len(service.times_of("apps.connections.open")) == 2)
    service.press(message, message.data("No"))  # on the old connection
    service.wait("✓ Answered")
    service.slow_methods.clear()
    service.until(lambda: len(service.sockets) == 2)
    service.ask_to_reconnect()
    service.close_oldest_socket()
    service.command("help")
    service.wait("/agentwire")
    assert len(service.times_of("apps.connections.open")) == 2
    assert {event["state"] for event in watch.of("channel")} <= {"connecting", "up"}


@only_slack
def test_slack_gets_its_acknowledgement_while_the_engine_is_busy(desk, service):
    service.slow_methods.add("conversations.history")
    desk.start("connecting")
    service.until(lambda: service.times_of("conversations.history"))
    service.command("panes")
    service.wait_until_taken()
    assert service.sockets and not service.messages
    service.slow_methods.clear()
    service.wait("No agent is running")


@only_slack
def test_beside_another_connection_slack_only_sends(desk, service, agent):
    service.other_connections = 1
    watch = desk.start("send_only")
    watch.wait_for_warning("another program is connected to this Slack app")
    service.until(lambda: not service.sockets)  # so the other program gets all its presses
    agent.order("asking")
    message = service.wait("answer at the desk")
    assert not message.buttons

    service.other_connections = 0
    desk.wait_for_state("up")
    watch.wait("warning_cleared")
    service.until(lambda: message.buttons)

    ups = len(watch.of("channel", state="up"))
    service.other_connections = 1  # now it is our own, which has broken
    service.close_oldest_socket()
    watch.wait("channel", state="up", count=ups + 1)


def test_tokens_reach_no_file_event_or_message(desk, service, product, sandbox):
    echo = " ".join(service.tokens)
    first_call = "getMe" if service.name == "telegram" else "auth.test"
    service.fail_next(first_call, web.Response(status=502, text=f"bad gateway for {echo}"))
    service.fail_next(
        service.send_method, web.json_response({"error": echo, "description": echo}, status=400)
    )
    watch = desk.start()
    service.say("/help")
    watch.wait_for_warning("was not sent")
    reported = product.run("doctor").stdout
    assert f"connected as {service.bot_name}" in reported
    desk.stop()
    written = [path.read_bytes() for path in (sandbox / "state").rglob("*") if path.is_file()]
    everything = repr([written, watch.events, reported, list((sandbox / "state").rglob("*"))])
    assert watch.of("channel", state="down")
    assert not [token for token in service.tokens if token[-20:] in everything]


def test_a_wrong_token_is_told_and_can_be_mended_while_running(desk, service):
    desk.start("failed", bot={"bot_token": service.tokens[0] + "x"}).wait_for_warning("rejects the bot token")
    desk.configure()
    desk.wait_for_state("up")
    desk.product.configure()
    desk.wait_for_state("off")


@only_telegram
def test_a_token_can_be_in_the_keyring(desk, service, sandbox, monkeypatch):
    (sandbox / "ring.py").write_text(
        "from keyring.backends.null import Keyring\n"
        "class Ring(Keyring):\n"
        "    def get_password(self, service, key):\n"
        f"        return {{('atlasbridge', 'bot'): {TOKEN!r}}}.get((service, key))\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(sandbox))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "ring.Ring")
    desk.start("failed", bot={"bot_token": "keyring:atlasbridge:other"}).wait_for_warning("no entry other")
    desk.configure(bot={"bot_token": "keyring:atlasbridge:bot"})
    desk.wait_for_state("up")


@only_telegram
def test_a_missing_extra_is_named(desk, product, sandbox, monkeypatch):
    (sandbox / "sitecustomize.py").write_text("import sys; sys.modules['telegram'] = None")
    monkeypatch.setenv("PYTHONPATH", str(sandbox))
    desk.start("failed").wait_for_warning("the `telegram` extra is not installed")
    assert "'.[away]'" in product.run("check", status=2).stderr


def test_an_engine_without_channels_imports_none_of_their_code():
    script = "import sys, agentwire_tui.cli.serve; print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    ours = {"agentwire_tui.features.chat.runtime", "agentwire_tui.features.chat.channels.imessage"}
    assert not modules & {
        "telegram",
        "slack_sdk",
        "httpx",
        "keyring",
        "grpc",
        "google.protobuf",
        "plistlib",
        *ours,
    }


def test_one_engine_holds_the_bot_and_another_takes_over(desk, service, product, sandbox, request):
    desk.start()
    service.say("/help")
    service.wait("Reply to a message")
    product.config.parent.rename(sandbox / "set-aside")
    second = Desk(Product(PrivateTmux(sandbox / "second.sock"), sandbox), service)
    request.addfinalizer(second.product.clean_up)
    second.start("standby").wait_for_warning(f"the engine of the tmux server {product.tmux.socket}")
    doctor = second.product.start("doctor", "--channel", service.name, stdout=subprocess.PIPE, text=True)
    test = service.wait("A test from")
    service.press(test, test.data("It works"))
    assert "pressed the button, so it works both ways" in doctor.communicate(timeout=60)[0]
    desk.stop()
    second.wait_for_state("up")
    service.say("/panes")
    service.wait("No agent is running")
    assert len(service.having("Reply to a message")) == 1


@only_telegram
def test_doctor_tells_a_new_user_their_id_and_then_tests_the_bot(desk, service, product):
    desk.configure(bot={"allowed_users": []})
    service.say("/start")
    assert "heard from user 111 (@user111)" in product.run("doctor", "--channel", "telegram", status=2).stdout
    desk.stop()
    desk.configure()
    doctor = product.start("doctor", "--channel", "telegram", stdout=subprocess.PIPE, text=True)
    service.say(service.wait("A test from").text.split()[-1].upper())
    assert "111 replied, so it works both ways" in doctor.communicate(timeout=60)[0]
    assert doctor.returncode == 0
    service.wait("✓ It works")


@only_slack
def test_an_app_that_may_not_read_texts_still_has_buttons(desk, service, agent):
    refusal = web.json_response({"ok": False, "error": "missing_scope", "needed": "im:history"})
    service.fail_next("conversations.history", refusal)
    desk.start()
    assert "the app needs im:history" in desk.wait_for_state("up")["detail"]
    agent.order("asking")
    message = service.wait("step-1")
    service.press(message, message.data("Yes"))
    service.wait("✓ Answered")
