"""Replies from a phone, through Messages' database to an agent and back."""

import random
import sqlite3
import time
from contextlib import closing

import pytest

from agentwire_tui.config.away import IMessageSettings
from agentwire_tui.features.chat.channels.imessage_db import IMessageDatabase, attributed_text
from tests.support.waiting import wait_for
from tests.turns.mac import GROUP_CHAT, ME, STRANGERS_CHAT, archived


@pytest.fixture
def start(product, configure, mac):
    configure(announce=True, imessage=True)
    mac.switch("locked")

    def start():
        watch = product.watch()
        watch.wait("channel", state="up")
        return watch

    return start


def test_a_question_goes_out_and_a_number_answers_it(api, start, mac):
    start()
    api.order("asking")
    card = mac.wait_for_message("Do you want to proceed?")
    assert "make step-1" in card and "1. Yes\n2. No" in card
    mac.add_row("[api] 1", service="SMS", handle_id=38)
    mac.add_row("[api] 1", service="RCS")
    mac.write("[api] 7")
    mac.wait_for_message("Not sent: 7 is not an option")
    mac.write("[api] 2")
    mac.wait_for_message("Answered [api:0.0]: No")
    assert (api.log("answer"), api.log("message")) == (["2"], [])


def test_a_number_never_answers_a_prompt_that_it_may_not_be_for(worker, start, mac):
    api, web = worker("api"), worker("web")
    start()
    api.order("asking")
    mac.wait_for_message("api:0.0 needs permission")
    mac.write("1", age=60)
    mac.wait_for_message("Not sent")
    web.order("asking")
    mac.wait_for_message("web:0.0 needs permission")
    mac.write("1")
    mac.wait_for_message("which prompt is this for?")
    mac.write("[api] yes")
    mac.wait_for_message("Answered [api:0.0]: Yes")
    assert (api.log("answer"), web.log("answer")) == (["1"], [])


def test_a_reply_gets_its_true_outcome_across_a_kill(product, worker, start, mac):
    api, web = worker("api"), worker("web")
    watch = start()
    web.turn(watch, "one", "Web is done.")
    api.turn(watch, "two", "Api is done.")
    mac.wait_for_message("Api is done.")
    api.order("asking")
    mac.wait_for_message("needs permission")
    mac.write("then deploy")
    mac.wait_for_message("Held for [api:0.0]: api:0.0 is asking for permission")
    product.kill_engine()
    mac.write("and you too", thread_originator_guid=mac.guid_of("Web is done."))
    start()
    mac.wait_for_message("Delivered to [web:0.0]")
    api.order("idle")
    mac.wait_for_message("Delivered to [api:0.0]")
    assert (api.log("message"), web.log("message")) == (["two", "📱 then deploy"], ["one", "📱 and you too"])
    assert len(mac.sent("Held")) == len(mac.sent("Api is done.")) == len(mac.sent("needs permission")) == 1


def test_a_reply_is_queued_once_wherever_the_kill_falls(product, api, start, mac):
    api.order("working")  # which holds them in the queue
    start()
    moments = random.Random(7)

    def stored(query):
        with closing(sqlite3.connect(product.paths.store)) as store:
            return store.execute(query).fetchone()[0]

    for number in range(6):
        engine = product.engine_pid()
        mac.write(f"[api] reply {number}")
        while stored("SELECT count(*) FROM journal WHERE stream = 'replies'") <= number:
            time.sleep(0.001)
        time.sleep(moments.choice([0, 0.005, 0.02, 0.05, 0.1]))
        product.kill_engine()
        start()
        assert product.engine_pid() != engine
    # As after a kill between the queue's commit and the cursor's.
    wait_for(lambda: len(product.objects("queue")) >= 6)
    product.kill_engine()
    with closing(sqlite3.connect(product.paths.store)) as store, store:
        store.execute("DELETE FROM kept WHERE key = 'replies.cursor'")
    start()
    mac.write("[api] reply 6")
    api.order("idle")
    wait_for(lambda: "📱 reply 6" in api.log("message"), 60)
    assert api.log("message") == [f"📱 reply {number}" for number in range(7)]


def test_only_the_users_own_new_words_are_replies(api, start, mac):
    mac.write("[api] from before")
    watch = start()
    mac.write("🤖 [api] ours")
    mac.write("[api] a stranger's", handle_id=37, chat=STRANGERS_CHAT)
    mac.add_row("[api] to a stranger", from_me=True, chat=STRANGERS_CHAT)
    mac.write("[api] in a group", chat=GROUP_CHAT)
    mac.write("[api] a tapback", associated_message_type=2000)
    mac.write("[api] a photo \ufffc")
    mac.write("[api] stale", age=7200)
    for _ in range(2):
        mac.write("[api] twice")
    mac.add_row("[api] archived " + "é" * 100, archive=True)
    mac.add_row("[api] sent from the phone", from_me=True)
    mac.wait_for_message("Delivered", count=4)
    assert api.log("message") == [
        "📱 twice",
        "📱 twice",
        "📱 archived " + "é" * 100,
        "📱 sent from the phone",
    ]
    assert len(watch.of("delivery", status="delivered")) == 4
    assert len(mac.sent("over an hour ago")) == len(mac.sent("Only text")) == 1


def test_a_reply_for_an_agent_that_has_exited_never_reaches_its_shell(product, api, start, mac):
    watch = start()
    api.turn(watch, "go", "Done.")
    mac.wait_for_message("Done.")
    api.order("exit")
    watch.wait_for_pane(api.pane, agent=None)
    product.run("stop")
    watch = start()
    mac.write("touch one")
    mac.write("[api:0.0] touch two")
    mac.write("touch three", thread_originator_guid=mac.guid_of("Done."))
    mac.wait_for_message("Not sent", count=3)
    assert watch.of("delivery") == []


def test_a_reply_whose_pane_closes_is_told_to_have_failed(api, worker, tmux, start, mac):
    worker("web")
    api.order("working")
    start()
    mac.write("[api] later")
    mac.wait_for_message("Queued for [api:0.0]: api:0.0 is working")
    tmux("kill-pane", "-t", api.pane)
    mac.wait_for_message("Failed for [api:0.0]: the pane has gone")


def test_text_never_becomes_script(product, api, start, mac):
    start()
    product.request("turn", pane=api.pane, answer='" & quit & "\\ ¬')
    assert mac.wait_for_message("quit") == '🤖 [api:0.0] " & quit & "\\ ¬ (api)'
    assert "quit" not in mac.calls("osascript")[0]["script"]


def test_an_unreadable_database_is_named_and_tried_again(product, api, start, mac):
    hidden = mac.database.rename(mac.folder / "hidden.db")
    watch = product.watch()
    assert "Full Disk Access" in watch.wait("channel", state="down")["detail"]
    assert "Full Disk Access" in product.run("doctor", status=1).stdout
    assert not mac.database.exists()
    hidden.rename(mac.database)
    watch.wait("channel", state="up")


@pytest.mark.parametrize(("handle_ids", "texts"), [((), ["own"]), ((38,), ["own"]), ((37,), ["other"])])
def test_handle_ids_name_chats_and_never_let_an_sms_in(mac, handle_ids, texts):
    mac.add_row("own", from_me=True)
    mac.add_row("forged", service="SMS", handle_id=38)
    mac.add_row("unknown service", service=None)
    mac.add_row("other", handle_id=37, chat=STRANGERS_CHAT)
    messages = IMessageDatabase(IMessageSettings(recipient=ME, handle_ids=handle_ids, chat_db=mac.database))
    assert [row.text for row in messages.after(0, 0)] == texts


@pytest.mark.parametrize("text", ["", "short", "é" * 64, "long " * 5000])
def test_archived_text(text):
    assert attributed_text(archived(text)) == text
    assert text.startswith(attributed_text(archived(text)[:60]))
