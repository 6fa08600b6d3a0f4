"""A pane's last reply, through the real engine."""

from tests.support.session_pane import SessionPane
from tests.support.waiting import wait_for

GITHUB_TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3
LONG = "\n\n".join(f"**Part {number}** of the zebra plan." for number in range(200))


def finish(pane, watch, prompt, reply):
    pane.send(prompt)
    watch.wait_for_pane(pane.id, state="working")
    pane.file.reply(reply)
    pane.draw("● " + reply.splitlines()[-1].replace("**", ""))
    return watch.wait("turn", pane=pane.id, prompt=prompt)


def test_a_reply_outlasts_the_engine_until_it_is_forgotten(product, tmux, sandbox):
    def last(target):
        return product.request("last_reply", target=target)["reply"]

    def stored():
        return b"".join(path.read_bytes() for path in product.paths.state.glob("store.db*"))

    def restart():
        product.run("stop")
        return product.watch()

    product.configure({"recording": {"exclude": ["private"]}})
    api, private = (SessionPane(tmux, sandbox / name, sandbox, name) for name in ("api", "private"))
    watch = product.watch()
    assert last("api") is None
    assert finish(api, watch, "make a plan", f"Use {GITHUB_TOKEN}\n\n{LONG}")["whole"]
    finish(private, watch, "think", "It is the okapi.")
    reply = last("api")
    assert (reply["prompt"], reply["whole"]) == ("make a plan", True)
    assert reply["text"].endswith(LONG)
    assert GITHUB_TOKEN not in reply["text"]
    assert last("private")["text"] == "It is the okapi."

    # An interrupted turn has no reply.
    api.send("and then")
    watch.wait_for_pane(api.id, state="working")
    api.file.reply("First I would")
    api.file.user("[Request interrupted by user]")
    api.draw("● First I would", "  ⎿  Interrupted · What should Claude do instead?")
    watch.wait_for_pane(api.id, state="idle")
    assert last("api") == reply

    api.file.path.write_text("")  # so only the store has it
    watch = restart()
    assert last("api") == reply
    assert b"**Part 7** of the zebra" in stored()
    assert b"okapi" not in stored()
    assert GITHUB_TOKEN.encode() not in stored()

    # A turn that ends while no engine runs is read from the session file.
    product.run("stop")
    api.send("go on with the second half of it")
    api.file.reply("All **done** with the second half of the plan, as you asked me to.")
    api.draw("● All done with the second half of the plan, as you asked me to.")
    watch = product.watch()
    wait_for(lambda: last("api")["text"].startswith("All **done**"))

    product.run("forget", "api")
    assert last("api") is None
    assert b"zebra" not in stored()
    assert last("private")["text"] == "It is the okapi."
    product.run("forget")
    watch = restart()
    assert (last("api"), last("private")) == (None, None)
    finish(api, watch, "again", "A new reply.")
    assert last("api")["text"] == "A new reply."


def test_without_a_session_file_the_reply_is_what_the_pane_shows(product, tmux, sandbox):
    product.configure({"session_files": False})
    pane = SessionPane(tmux, sandbox, sandbox)
    pane.draw("❯ hello", "● Good morning.")
    watch = product.watch()
    shown = {"text": "Good morning.", "prompt": "hello", "time": None, "whole": False}
    assert product.request("last_reply", target="api")["reply"] == shown
    turn = finish(pane, watch, "bye", "Good night.")
    shown = {"text": "Good night.", "prompt": "bye", "time": turn["time"], "whole": False}
    assert product.request("last_reply", target="api")["reply"] == shown
