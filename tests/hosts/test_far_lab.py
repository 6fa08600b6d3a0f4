"""The lab searches each host's recordings there, and merges the results."""

import contextlib
import json
import os
import signal

import pytest

from agentwire_tui.base.errors import Refused
from tests.lab.asking import ALL, LabClient, file, pane
from tests.support.printer import Printer
from tests.support.tapped_link import TappedLink
from tests.support.waiting import wait_for

WEBHOOK = {
    "action": "webhook",
    "url": "http://127.0.0.1:9/only-here",
    "headers": {"X-Name": "only-here"},
}


def whole(count):
    """A condition on results: this many matches, and no host is missing."""
    return lambda results: results["count"] == count and results["state"] == "done" and not missing(results)


def missing(results):
    return " ".join(each["message"] for each in results["warnings"] if each["kind"] == "host")


def page_of(lab, total, **fields):
    """Asks again if the machine has stalled for so long that the host was left out."""
    return wait_for(lambda: (page := lab.page(**fields))["count"] == total and page, timeout=60)


def lines_of(lab, **fields):
    def answer():
        with contextlib.suppress(Refused):  # as in `page_of`
            return lab.lines(**fields)

    return wait_for(answer, timeout=60)


def searches_for(link, *patterns):
    """The numbers of the clients for which the hub has sent these patterns."""
    return [
        request["client"]
        for request in link.requests("forward")
        if request["sent"].get("fields", {}).get("pattern") in patterns
    ]


def test_a_search_covers_the_hosts(product, tmux, far_host, sandbox):
    far = far_host()
    near, job, link = Printer(tmux), Printer(far.tmux), TappedLink(far)
    product.configure(tui={"hosts": {"build": link.settings | {"timeout": 120}}})
    far.fork_engine()
    watch = product.watch()
    far_job = watch.wait_for_pane(f"{job.pane}@build", timeout=60)["pane"]
    watch.wait_for_pane(near.pane)
    for printer, word in ((job, "far"), (near, "near"), (job, "later")):
        printer.print("".join(f"error {word}{number}\nok\n" for number in range(40)))
        watch.fence(printer)
    lab = LabClient(product)

    listed = wait_for(lambda: not (reply := lab.request("lab_sources"))["warnings"] and reply, timeout=60)
    assert [(info["source"]["kind"], info["label"]) for info in listed["sources"]] == [
        *(("all", label) for label in ("all panes", "all panes@local", "all panes@build")),
        *(("session", "job"), ("session", "job@build"), ("pane", "job:0.0"), ("pane", "job:0.0@build")),
    ]
    for info, count in zip(listed["sources"], (120, 40, 80, 40, 80, 40, 80), strict=True):
        lab.start(info["source"], "error")
        lab.results(whole(count))

    lab.start(ALL, r"error (\w+)", **WEBHOOK, hosts=["build"], examples={"match": ["error only-here"]})
    results = lab.results(whole(120))
    assert [(each["label"], each["count"]) for each in results["panes"]] == [
        ("job:0.0@build", 80),
        ("job:0.0", 40),
    ]
    assert sum(results["sparkline"]["counts"]) == 120
    assert results["examples"][0]["passed"]
    matches = page_of(lab, 120, count=500)["matches"]
    assert results["matches"] == matches[:50]
    seconds = [int(match["time"]) for match in matches]
    assert seconds == sorted(seconds, reverse=True)
    assert {(match["pane"], match["fires"]) for match in matches} == {(far_job, True), (near.pane, False)}
    newest = next(match for match in matches if match["pane"] == far_job)
    assert newest["line"][newest["start"] : newest["end"]] == "error later39"
    ((kind, effect),) = newest["actions"]
    assert kind == "webhook"
    assert WEBHOOK["url"] in effect
    assert '"groups": ["later39"]' in effect
    wait_for(lambda: searches_for(link, r"error (\w+)"))
    assert "only-here" not in link.to_host

    for offset in (1, 39, 40, 75, 118, 500):
        assert page_of(lab, 120, offset=offset, count=9)["matches"] == matches[offset : offset + 9]
    lines = lines_of(lab, recording=newest["recording"], line_number=newest["line_number"], before=1, after=0)
    assert (lines["label"], lines["lines"], lines["matches"]) == (
        "job:0.0@build",
        ["ok", "error later39"],
        [newest],
    )
    job.print("error more\n")
    near.print("error more\n")
    lab.results(whole(122))
    now = [match["id"] for match in page_of(lab, 122, count=500)["matches"]]
    for match in matches[::17]:
        page = page_of(lab, 122, match=match["id"], count=9)
        assert [each["id"] for each in page["matches"]] == now[now.index(match["id"]) :][:9]
        assert page["offset"] == now.index(match["id"])

    with pytest.raises(Refused, match=r"build: .*nothing"):
        lab.search(pane("nothing@build"), "error")
        raise Refused(lab.results()["message"])  # the host was too slow for the reply to say so
    with pytest.raises(Refused, match="is recorded on build"):
        lab.request("lab_select", source=pane(far_job))
    (sandbox / "log@build").write_text("error in a file\n")
    assert lab.search(file(sandbox / "log@build"), "error")["count"] == 1

    printed = product.run("test", r"error \w+39", "--all", "--json").stdout.splitlines()
    assert sorted((hit["label"], hit["text"]) for hit in map(json.loads, printed)) == [
        ("job:0.0", "error near39"),
        ("job:0.0@build", "error far39"),
        ("job:0.0@build", "error later39"),
    ]
    printed = product.run("test", "[a-z]", "--pane", "job@build", "--json").stdout.splitlines()
    assert len(printed) == 40 * len("errorfarok" + "errorlaterok") + len("errormore")

    # A hung host delays nothing, is named, and joins in when it answers.
    lab.start(ALL, "error")
    lab.results(whole(122))
    far_engine = far.engine_pid()
    os.kill(far_engine, signal.SIGSTOP)
    try:
        typed = ("e", "er", "err", "erro", "error ")
        for pattern in typed:
            lab.start(ALL, pattern)
        results = lab.results(lambda results: results["state"] == "done")
        assert (results["count"], missing(results)) == (41, "Not searched: build has not answered yet")
        assert lab.page(offset=30)["count"] == 41
        assert len(searches_for(link, *typed)) <= 1
        assert len(lab.request("lab_sources", near_only=True)["sources"]) == 4
    finally:
        os.kill(far_engine, signal.SIGCONT)
    lab.results(whole(122))

    far.run("start")
    far.cut_link()
    assert lab.results(lambda results: "build cannot be reached" in missing(results))["count"] == 41
    assert "not searched: build cannot be reached" in product.run("test", "error", "--all").stderr
    assert "build cannot be reached" in lab.search(pane(far_job), "error")["message"]
    far.mend_link()
    lab.results(whole(81))

    def check_that_it_ends_there(pattern, end):
        lab.search(pane(far_job), pattern)
        (client,) = wait_for(lambda: searches_for(link, pattern))
        end()
        wait_for(lambda: client in [request["client"] for request in link.requests("client_left")])

    check_that_it_ends_there("closed", lambda: lab.request("lab_close"))
    check_that_it_ends_there("replaced", lambda: lab.search(pane(near.pane), "x"))
    check_that_it_ends_there("left", lab.close)
