"""Each kind of source, through the engine's socket."""

import pytest

from agentwire_tui.base.errors import Refused
from tests.lab.asking import ALL, file, pane
from tests.support.printer import Printer
from tests.support.replay import RECORDINGS


def texts(matches):
    return [match["text"] for match in matches]


def test_a_pane_a_session_and_all(product, tmux, open_lab):
    api, web = Printer(tmux, "api"), Printer(tmux, "web")
    watch = product.watch()
    api.print("error: one\nfine\nerror: two\n")
    watch.fence(api)
    web.print("error: three\n")
    watch.fence(web)
    lab = open_lab()
    assert texts(lab.all_matches(pane(api.pane), "error.*")) == ["error: one", "error: two"]
    assert texts(lab.all_matches(pane("web:0.0"), "error.*")) == ["error: three"]
    assert texts(lab.all_matches({"kind": "session", "name": "web"}, "error.*")) == ["error: three"]
    results = lab.search(ALL, "error.*")
    assert texts(results["matches"]) == ["error: three", "error: two", "error: one"]
    assert [(each["label"], each["count"]) for each in results["panes"]] == [("api:0.0", 2), ("web:0.0", 1)]
    assert (results["sparkline"]["axis"], sum(results["sparkline"]["counts"])) == ("time", 3)
    assert results["sparkline"]["start"] <= results["matches"][0]["time"] <= results["sparkline"]["end"]


def test_results_grow_as_panes_print_and_are_born(product, tmux, open_lab):
    job = Printer(tmux)
    product.watch()
    lab = open_lab()
    assert lab.search(ALL, r"step \d+")["count"] == 0
    job.print("step 1\nstep 2")
    first = lab.results(lambda results: results["count"] == 2)["matches"][1]
    job.print("3 done\n")
    lab.results(lambda results: texts(results["matches"]) == ["step 23", "step 1"])
    Printer(tmux, "late").print("step 4\n")
    lab.results(lambda results: results["count"] == 3)
    page = lab.page(match=first["id"])
    assert (page["offset"], texts(page["matches"])) == (2, ["step 1"])


def test_a_closed_pane_is_listed_and_searched(product, tmux, open_lab):
    job, _ = Printer(tmux), Printer(tmux, "other")
    watch = product.watch()
    job.print("last words\n")
    watch.fence(job)
    job.exit()
    watch.wait_for_pane(job.pane, state="gone")
    lab = open_lab()
    sources = lab.request("lab_sources")["sources"]
    assert [(each["source"]["kind"], each["label"], each["live"]) for each in sources] == [
        ("all", "all panes", True),
        ("session", "other", True),
        ("session", "job", False),
        ("pane", "other:0.0", True),
        ("recording", "job:0.0", False),
    ]
    assert sources[-1]["lines"] == sources[0]["lines"] == 3
    for source in (sources[-1]["source"], sources[2]["source"], pane(job.pane), pane("job"), pane("job:0.0")):
        assert texts(lab.all_matches(source, r"last \w+")) == ["last words"]
    assert "last words" in product.run("test", "last", "--pane", "job").stdout


def test_all_scrollback_from_before_the_engine_is_searched_once(product, tmux, open_lab):
    tmux.new_session("first")
    tmux("set-option", "-g", "history-limit", 20_000)
    job = Printer(tmux)
    job.show("".join(f"row {number}\n" for number in range(7000)), "row 6999")
    watch = product.watch()
    job.print("row 7000\n")
    watch.fence(job)
    wanted = [f"row {number}" for number in range(0, 7001, 10)]
    matches = open_lab().all_matches(pane("job"), r"row \d*0$")
    assert texts(matches) == wanted
    assert (matches[0]["line_number"] < 0, matches[0]["time"]) == (True, None)
    printed = product.run("test", r"row \d*0$", "--pane", "job").stdout
    assert [line.rpartition(": ")[2] for line in printed.splitlines()] == wanted


def test_an_unrecorded_pane_shows_its_scrollback_and_stays_out_of_all(product, tmux, open_lab):
    product.configure(tui={"recording": {"enabled": False}})
    Printer(tmux).show("private words, password=hunter2hunter2\n", "private")
    product.watch()
    lab = open_lab()
    results = lab.search(pane("job"), "private.*")
    assert texts(results["matches"]) == ["private words, password=[REDACTED]"]
    assert [warning["kind"] for warning in results["warnings"]] == ["source"]
    everything = lab.search(ALL, "private")
    assert (everything["count"], "Recording is off" in everything["warnings"][0]["message"]) == (0, True)


def test_forgetting_empties_an_open_search(product, tmux, open_lab):
    job = Printer(tmux)
    watch = product.watch()
    job.print("secret plan\n")
    watch.fence(job)
    lab = open_lab()
    assert lab.search(pane("job"), r"\w+ plan")["count"] == 1
    product.run("forget")
    job.print("new plan\n")
    lab.results(lambda results: texts(results["matches"]) == ["new plan"])


def test_a_file_is_read_again_when_it_changes(lab, sandbox):
    log = sandbox / "home/build.log"
    log.write_bytes(b"\xef\xbb\xbferror: a\r\nok\r\n")
    results = lab.search(file("~/build.log"), "^error.*")
    assert [(m["text"], m["label"], m["time"]) for m in results["matches"]] == [
        ("error: a", "build.log", None)
    ]
    assert results["sparkline"] == {"axis": "lines", "start": 0, "end": 2, "counts": [1, 0]}
    log.write_text("error: a\nerror: b\n")
    assert lab.search(file(log), "^error.*")["count"] == 2


def test_an_asciicast_is_played_once_however_fast_the_typing(lab):
    cast = file(RECORDINGS / "claude-long-120x40.cast")
    pattern = "BUILD FAILED"
    for length in range(1, len(pattern)):
        lab.start(cast, pattern[:length])
    assert lab.search(cast, pattern)["count"] == 3
    played = [int(e["message"].split()[-1][:-1]) for e in lab.events if e["message"].startswith("playing")]
    assert played == sorted(played)
    assert lab.search(cast, "step 40")["count"] == 1
    assert not any(e["message"] for e in lab.events if e["search"] == lab.current)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (pane("nowhere"), "no watched pane is called 'nowhere'"),
        ({"kind": "session", "name": "nowhere"}, "no recorded session"),
        (file("build.log"), "must be absolute"),
        ({"kind": "moon", "name": "x"}, "all, session, pane, recording or file"),
        ({"kind": "pane"}, "`name` must be text"),
        ("all", "`source` must be an object"),
    ],
)
def test_a_source_that_cannot_be_named_is_refused(lab, source, words):
    with pytest.raises(Refused, match=words):
        lab.start(source, "x")


def test_a_file_that_cannot_be_read_fails_with_the_cause(lab, sandbox):
    (sandbox / "bad.cast").write_text('{"version": 2, "width": 80, "height": 24}\n[0, "o"\n')
    with (sandbox / "huge").open("wb") as huge:
        huge.truncate(1 << 30)
    causes = {
        "gone": "No such file",
        "home": "is not a file",
        "bad.cast": "bad.cast:2:",
        "huge": "over 512 MB",
    }
    for name, cause in (causes | {"a\0b": "null"}).items():
        results = lab.search(file(sandbox / name), "x")
        assert (results["state"], cause in results["message"]) == ("failed", True), results["message"]
