import base64
import json
import socket
import stat
import sys
from concurrent.futures import ThreadPoolExecutor

import aiohttp
import pytest

from agentwire_tui.features.portal.access import token_file
from agentwire_tui.features.portal.messages import read_answer
from tests.actions.portal_client import BEARER, TOKEN, Listener, free_port, post
from tests.support.printer import Printer
from tests.support.product import Product
from tests.support.tmux import PrivateTmux
from tests.support.waiting import wait_for

CLEAR = "\x1b[2J\x1b[H"


def question(text):
    return (
        f"{CLEAR} ☐ Cache\n\n{text}\n\n❯ 1. Redis\n     Shared by workers\n  2. Disk\n  3. Type something.\n"
    )


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def start(product, port):
    def start(portal=(), **triggers):
        product.configure({"portal": {"port": port, "token": TOKEN, **dict(portal)}}, **triggers)
        return product.watch()

    return start


def refusal(port, room, headers):
    with pytest.raises(aiohttp.WSServerHandshakeError) as error:
        Listener(port, room, headers)
    return error.value.status


def test_a_client_gets_each_shape_for_its_room_only(start, port, tmux, sandbox, monkeypatch):
    speaker = sandbox / "bin/say"
    speaker.parent.mkdir()
    speaker.write_text(f"#!{sys.executable}\nimport sys\nopen(sys.argv[3], 'w').write('RIFF' + sys.argv[4])")
    speaker.chmod(0o700)
    monkeypatch.setenv("PATH", str(speaker.parent), prepend=":")
    printer, _ = Printer(tmux, "shop/main@box"), Printer(tmux, "shop")
    printer.show("".join(f"old {number}\n" for number in range(150)) + "token=hunter2hunter2\n", "hunter")
    actions = ["broadcast", "tts", "notify", {"action": "broadcast", "type": "build", "data": "{room} {0}"}]
    start(built={"pattern": r"built (\w+)", "action": actions, "sound": "done"})
    client, other = Listener(port, "shop/main@box"), Listener(port, "shop")
    old = [f"old {number}" for number in range(51, 150)]
    assert client.messages[0] == {"type": "output", "data": "\n".join([*old, "token=[REDACTED]"])}

    printer.print("built web\n")
    assert client.wait("custom") == {"type": "custom", "data": "web"}
    assert client.wait("build") == {"type": "build", "data": "shop/main@box web"}
    assert client.wait("tts_start") == {"type": "tts_start", "text": "web"}
    assert base64.b64decode(client.wait("audio")["data"]) == b"RIFFweb"
    assert client.wait("notify") == {"type": "notify", "title": "AgentWire", "body": "web"}
    assert client.wait("sound") == {"type": "sound", "sound": "done"}
    assert client.wait("activity") == {"type": "activity"}
    assert client.wait("output", 2)["data"].endswith("\nbuilt web")
    client.wait("session_activity", 2)
    assert client.of("session_activity") == [
        {"type": "session_activity", "session": "shop/main@box", "active": active} for active in (True, False)
    ]

    assert post(port, "/api/say/shop/main@box", {"text": " hello "})[:2] == (200, {"success": True})
    assert client.wait("tts_start", 2)["text"] == "hello"
    assert other.messages == [{"type": "output", "data": ""}]


def test_a_recording_client_locks_the_room_for_the_others(start, port, printer):
    start()
    speaker, other = Listener(port, "job"), Listener(port, "job")
    for text in ("not json", "[]", '{"type": []}', '{"type": "recording_started"}'):
        speaker.send(text)
    assert other.wait("room_locked") == Listener(port, "job").wait("room_locked") == {"type": "room_locked"}
    speaker.send('{"type": "recording_stopped"}')
    assert other.wait("room_unlocked") == {"type": "room_unlocked"}
    assert not speaker.of("room_locked")


def test_a_question_is_answered_only_while_it_shows(start, port, printer):
    watch = start()
    client = Listener(port, "job")
    assert "no prompt" in post(port, "/api/answer/job", {"answer": "1"})[1]["error"]
    printer.print(question("Which store?"))
    first = client.wait("question")
    assert (first["header"], first["question"]) == ("Cache", "Which store?")
    assert first["options"][0] == {"number": 1, "label": "Redis", "description": "Shared by workers"}
    assert client.wait("tts_start")["text"] == "Which store? 1: Redis. 2: Disk."
    assert Listener(port, "job").wait("question") == first

    printer.print(question("Which store to erase?"))
    second = client.wait("question", 2)
    assert client.wait("question_answered")["id"] == first["id"]
    for body in ({"answer": "1", "id": first["id"]}, {"answer": "9", "id": second["id"]}, {"answer": {}}, {}):
        status, reply, _ = post(port, "/api/answer/job", body)
        assert (status, list(reply)) == (400, ["error"])
    assert printer.keys == ""

    def erase_once_answered():
        wait_for(lambda: printer.keys)
        printer.print(CLEAR)

    with ThreadPoolExecutor() as pool:
        pool.submit(erase_once_answered)
        assert wait_for(lambda: post(port, "/api/answer/job", {"answer": "2"})[1].get("success"))
    client.wait("question_answered", 2)
    assert printer.keys == "2"
    assert not watch.of("warning")


@pytest.mark.parametrize(
    ("body", "meant"),
    [
        ({"answer": 1, "custom": False}, (["1"], None)),
        ({"answer": ["1", "Disk"]}, (["1", "Disk"], None)),
        ({"answer": "Disk", "option_number": "2"}, (["2"], None)),
        ({"option_number": 2}, (["2"], None)),
        ({"answer": "2", "custom": "False"}, (["2"], None)),
        ({"answer": "2", "custom": True}, ([], "2")),
        ({"answer": "Use both", "option_number": "3"}, ([], "Use both")),
        ({"answer": "3", "custom": "Use both"}, ([], "Use both")),
    ],
)
def test_each_form_of_answer(body, meant):
    options = [{"number": number, "free_text": number == 3} for number in (1, 2, 3)]
    assert read_answer(body, {"options": options}) == meant


def test_no_token_a_foreign_origin_and_a_foreign_host_are_refused(start, port, printer, product):
    watch = start({"origins": ["http://localhost:3000/"]})
    printer.print(question("Which store?"))
    watch.wait("prompt")
    refused = [
        ({}, 401),
        ({"Authorization": "Bearer wrong"}, 401),
        ({"Authorization": f"Basic {TOKEN}"}, 401),
        ({"Origin": "http://localhost:3000"}, 401),
        (BEARER | {"Origin": "https://page.example"}, 403),
        (BEARER | {"Origin": "http://localhost:3000.page.example"}, 403),
        (BEARER | {"Origin": "null"}, 403),
        (BEARER | {"Host": f"page.example:{port}"}, 403),
    ]
    for headers, status in refused:
        assert refusal(port, "job", headers) == status
        for path in ("/api/answer/job", "/api/say/job"):
            assert post(port, path, {"answer": "1", "text": "x"}, headers)[0] == status
    assert refusal(port, "job?token=%C3%A9", {}) == 401
    assert printer.keys == ""

    page = {"Origin": "http://localhost:3000"}
    assert Listener(port, f"job?token={TOKEN}", page).wait("question")
    status, _, headers = post(port, "/api/say/job", b"", page, "OPTIONS")
    assert (status, headers["Access-Control-Allow-Origin"]) == (204, page["Origin"])
    assert TOKEN not in product.paths.log.read_text() + json.dumps(watch.events)


def test_bad_and_huge_input_is_refused(start, port, printer):
    start()
    for body, status in [
        (b"{", 400),
        (b"[" * 60_000, 400),
        ({"text": 1}, 400),
        ({"text": "x" * 70_000}, 413),
    ]:
        assert post(port, "/api/say/job", body)[0] == status
    assert post(port, "/api/other", {})[:2] == (404, {"error": "not found"})
    client = Listener(port, "job")
    client.send("x" * 70_000)
    wait_for(lambda: client.closed)


def test_a_client_that_does_not_read_is_cut_off(start, port, printer):
    watch = start(big={"pattern": "big", "action": ["broadcast"] * 10, "data": "x" * 16_000})
    reader = Listener(port, "job")
    with socket.socket() as deaf:
        deaf.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        deaf.connect(("127.0.0.1", port))
        deaf.sendall(
            f"GET /ws/job?token={TOKEN} HTTP/1.1\r\nHost: localhost\r\nConnection: upgrade\r\n"
            "Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
            f"Sec-WebSocket-Key: {'A' * 22}==\r\n\r\n".encode()
        )
        assert b" 101 " in deaf.recv(100)
        for count in range(1, 41):
            printer.print("big\n" * 4)
            reader.wait("custom", 40 * count)
            if watch.of("warning"):
                break
        watch.wait_for_warning("did not read")
    assert not reader.closed


def test_a_token_is_made_and_a_second_engine_waits_for_the_port(product, port, printer, sandbox):
    product.configure({"portal": {"port": port}})
    product.watch()
    file = token_file(product.paths)
    headers = {"Authorization": f"Bearer {file.read_text().strip()}"}
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert refusal(port, "job", BEARER) == 401
    client = Listener(port, "job", headers)

    other_tmux = PrivateTmux(sandbox / "other.sock")
    (sandbox / "other/home").mkdir(parents=True)
    other = Product(other_tmux, sandbox / "other")
    try:
        Printer(other_tmux).show("the other server\n", "other")
        other.watch().wait_for_warning("the engine of another tmux server")
        product.run("stop")
        wait_for(lambda: client.closed and other.request("portal")["open"])
        assert Listener(port, "job", headers).messages[0]["data"] == "the other server"
    finally:
        other.clean_up()
        other_tmux.kill()


def test_it_follows_the_config(product, port, printer):
    product.watch()
    assert not product.request("portal")["open"]
    product.configure({"portal": {"port": port, "token": TOKEN}})
    wait_for(lambda: product.request("portal")["open"])
    client = Listener(port, "job")
    product.configure({"portal": {"port": port, "token": TOKEN + "-new"}})
    wait_for(lambda: client.closed and product.request("portal")["open"])
    assert refusal(port, "job", BEARER) == 401
    product.configure({"portal": False})
    wait_for(lambda: not product.request("portal")["open"])
