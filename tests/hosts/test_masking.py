"""No secret is in the bytes that leave a host."""

import json
import subprocess

from agentwire_tui.text.styles import SGR
from tests.lab.asking import LabClient, pane
from tests.support.made_up_secrets import leaks, made_up
from tests.support.printer import Printer
from tests.support.tapped_link import TappedLink
from tests.support.waiting import wait_for

PLACES = [
    "screen",
    "typed",
    "folder",
    "branch",
    "session",
    "name",
    "file",
    "prompt",
    "option",
    "message",
    "config",
    "key",
    "recorded",
]
SECRET = {place: made_up("ghp_<a36>", place) for place in PLACES}
PASSWORD = made_up("<l11>7")
KEY_LINES = [made_up("<b64>", seed) for seed in range(50)]
PRIVATE_KEY = "\n".join(["-----BEGIN RSA " + "PRIVATE KEY-----", *KEY_LINES, "-----END RSA PRIVATE KEY-----"])


def repository(sandbox):
    folder = sandbox / SECRET["folder"]
    subprocess.run(["git", "init", "-qb", SECRET["branch"], folder], check=True)
    (folder / "settings.env").write_text(f"TOKEN={SECRET['file']}\n{PRIVATE_KEY}\n")
    return folder


def preview_showing(client, text):
    while True:
        event = json.loads(client.next_line(60))
        if event["type"] == "preview" and text in SGR.sub("", "".join(event["rows"])):
            return event


def test_no_secret_crosses_the_link(product, tmux, far_host):
    far = far_host()
    job, shell = Printer(far.tmux, size=(70, 20)), far.tmux.new_session(SECRET["session"])
    far.configure(
        tui={"variables": {"db_password": PASSWORD}},
        own={"pattern": f"never {SECRET['config']}", "action": "log"},
        keep={"pattern": "KEEP", "action": "set", "variable": "api_token", "value": PASSWORD},
        types={"pattern": "TYPE", "action": "send_keys", "keys": SECRET["key"]},
        broken={"pattern": "x", "action": SECRET["config"]},
    )
    link = TappedLink(far)
    product.configure(tui={"hosts": {"build": link.settings}})
    far.fork_engine()
    watch = product.watch()
    far_job, far_shell = f"{job.pane}@build", f"{shell}@build"
    watch.wait_for_pane(far_job, timeout=60)
    watch.wait_for_warning("[REDACTED]")

    with product.connect() as dashboard:
        dashboard.request("subscribe", dashboard=True)
        dashboard._connection.sendall(b'{"request": "preview", "target": "%s"}\n' % far_job.encode())
        job.print(f"{'.' * 50} {SECRET['screen'][:9]}\x1b[31m{SECRET['screen'][9:]}\x1b[0m one\n")
        assert "\x1b[" in "".join(preview_showing(dashboard, " one")["rows"])
        job.print(f"{PRIVATE_KEY}\ntwo\n")
        preview_showing(dashboard, "two")
        job.print(f"three {SECRET['typed'][:20]}")
        preview_showing(dashboard, "three [REDACTED]")
        job.print(f"{SECRET['typed'][20:]}\nKEEP TYPE FENCE-1.\n")
    hit = watch.wait("hit", text="FENCE-1.")
    watch.wait("delivery", source="trigger:types", text="[REDACTED]")
    assert "three [REDACTED]" in product.request("read", target=far_job)["lines"]
    assert product.request("context", recording=hit["recording"], line_number=hit["line_number"])["lines"]

    with product.connect() as recorder:
        recorder.request("record", target=far_job)
        taken = []
        for letter in SECRET["recorded"][:12]:
            job.print(f"\x1b[1m{letter}\x1b[0m")
            taken.append(recorder.request("take_recorded"))
        job.print(f"{SECRET['recorded'][12:]} four\nFENCE-2.\n")
        watch.wait("hit", text="FENCE-2.")
        while not taken[-1]["ended"]:
            taken.append(recorder.request("take_recorded", last=True))
    recorded = "".join(text for reply in taken for _, _, text in reply["events"])
    assert "\x1b[1m*\x1b[0m" in recorded
    assert "** four" in recorded
    assert not leaks(SECRET.values(), SGR.sub("", recorded))

    lab = LabClient(product)
    (match,) = lab.all_matches(pane(far_job), "four")
    assert match["line"][: match["start"]] == "[REDACTED] "
    assert "three [REDACTED]" in lab.lines(before=100)["lines"]
    lab.close()

    far.request("rename", target=job.pane, name=f"my {SECRET['name']}")
    far.tmux.type_line(shell, f"cd {repository(far.sandbox)}")
    wait_for(lambda: watch.pane(far_shell).get("branch") == "[REDACTED]", timeout=60)
    (changed,) = product.request("changes", target=far_shell, diff=True)["files"]
    assert "+TOKEN=[REDACTED]" in changed["diff"]
    assert product.request("explain", target=far_shell)["reasons"]

    menu = f"head -40 settings.env; echo {SECRET['prompt']}; "
    menu += f"select x in no {SECRET['option']}; do echo got-$REPLY; break; done"
    far.tmux.type_line(shell, f"clear; bash -c '{menu}'")
    prompt = watch.wait("prompt", pane=far_shell, timeout=60)
    assert [option["label"] for option in prompt["options"]] == ["no", "[REDACTED]"]
    assert "has opened a prompt" in product.run("wait", far_shell, status=1).stderr
    message = far.request("send", target=shell, text=f"use {SECRET['message']}")["delivery"]
    watch.wait("delivery", text="use [REDACTED]")
    product.request("forecast", targets=[far_shell])
    far.request("cancel", id=message["id"])
    assert "2. [REDACTED]" in product.run("answer", far_shell, "9", status=1).stderr
    product.request("answer", target=far_shell, choices=["[REDACTED]"], id=prompt["id"])
    far.tmux.wait_for_screen(shell, "got-2")

    watch.fence(job)
    with far.connect() as other_hub:  # which asks for what ours does not
        other_hub.request("link", hub="other", host="build", events=[], timeout=600)
        replies = {
            name: other_hub.request("forward", client=1, sent={"request": name}, deadline=1e12)["reply"]
            for name in (
                "variables",
                "triggers",
                "keystrokes",
                "queue",
                "composer",
                "hits",
                "feed",
                "targets",
            )
        }
    assert replies["variables"]["values"] == {"db_password": "[REDACTED]", "api_token": "[REDACTED]"}
    assert "never " not in link.to_hub
    sent = link.to_hub + json.dumps(replies)
    assert '"feed_entry"' in sent
    unstyled = SGR.sub("", sent.replace("\\u001b", "\x1b"))
    assert not leaks([*SECRET.values(), PASSWORD, *KEY_LINES], unstyled)
