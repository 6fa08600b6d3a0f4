"""`agentwire-tui test`, as a user runs it."""

import json
import subprocess

import pytest

from agentwire_tui.protocol.events import Hit
from tests.support.printer import Printer

CLEAN = "error: café one\nfine\nerror: two\n"


@pytest.fixture
def log(sandbox):
    return sandbox / "out.log"


def hits(product, *arguments):
    return [
        json.loads(line) for line in product.run("test", *map(str, arguments), "--json").stdout.splitlines()
    ]


def test_a_file_needs_no_engine_and_no_tmux(product, log):
    log.write_text(CLEAN)
    assert product.run("test", "error", str(log)).stdout == f"{log}:1: error: café one\n{log}:3: error: two\n"
    first, _ = hits(product, r"error: (?P<what>\w+)", log)
    assert set(first) >= Hit.__required_keys__
    assert (first["type"], first["text"], first["named"]) == ("hit", "error: café", {"what": "café"})
    assert not (product.paths.state.exists() or product.tmux.socket.exists())


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig").removesuffix(b"\r\n"),
        b"10%\r\x1b[K\x1b[31merror:\x1b[0m caf\xc3\xa9 one\n\x1b]0;title\x07\xff\xfe fine\nerrX\bor: two\n",
    ],
    ids=["bom-crlf-unfinished", "escapes-invalid"],
)
def test_files_as_they_are_saved(product, log, data):
    log.write_bytes(data)
    found = [(hit["line_number"], hit["line"]) for hit in hits(product, "^error.*[eo]$", log)]
    assert found == [(0, "error: café one"), (2, "error: two")]


def test_secrets_are_redacted_before_matching(product, log):
    log.write_text("password=hunter2hunter2\n")
    assert hits(product, "password=(.*)", log)[0]["groups"] == ["[REDACTED]"]
    product.run("test", "hunter2", str(log), status=1)


def test_stdin_and_persistent_edges_across_many_reads(product):
    text = "filler line\n" * 21_840 + "Proceed?\n" + "yes\n" * 150
    command = [*product.command, "test", r"Proceed\?\nyes", "-", "--persistent"]
    done = subprocess.run(command, input=text, capture_output=True, encoding="utf-8", check=True)
    assert done.stdout == "-:21841: appear: Proceed? ⏎ yes\n-:21941: disappear: Proceed? ⏎ yes\n"


def test_hits_from_a_pipe_are_printed_as_they_come(product):
    process = product.start("test", "error", "-", stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
    for number in (1, 2):
        process.stdin.write(b"an error\n")
        assert process.stdout.readline() == b"-:%d: an error\n" % number


def test_exit_statuses(product, log, sandbox):
    log.write_text(CLEAN + "z" * 100_000 + "!z\n")
    (sandbox / "wide.txt").write_text(CLEAN, encoding="utf-16")
    assert product.run("test", "zebra", str(log), status=1).stderr == ""
    assert product.run("test", "ab(c", str(log), status=2).stderr.splitlines() == [
        "agentwire-tui: the pattern is invalid at column 3: missing ), unterminated subpattern",
        "  ab(c",
        "    ^",
    ]
    assert "is empty" in product.run("test", "", str(log), status=2).stderr
    assert "No such file" in product.run("test", "x", str(sandbox / "gone"), status=2).stderr
    assert "UTF-16" in product.run("test", "x", str(sandbox / "wide.txt"), status=2).stderr
    assert "timed out" in product.run("test", "(z+)+$", str(log), status=1).stderr


def test_recordings_are_searched_and_no_action_runs(product, tmux):
    product.configure(test={"pattern": "never", "action": "send_keys", "keys": "typed"})
    api, web = Printer(tmux, "api"), Printer(tmux, "web")
    watch = product.watch()
    for printer in (web, api):
        printer.print(f"error in {printer.pane}\n")
        watch.fence(printer)
    assert [hit["label"] for hit in hits(product, "error", "--all")] == ["web:0.0", "api:0.0"]
    assert [hit["pane"] for hit in hits(product, "error", "--session", "api")] == [api.pane]
    assert "no watched pane" in product.run("test", "x", "--pane", "nowhere", status=1).stderr
    assert (watch.texts("test"), api.keys) == ([], "")
