"""The lab, `test` and the live engine give the same hits for the same output."""

import json
import random
import subprocess
from collections import Counter

from tests.lab.asking import file, pane
from tests.support.printer import Printer

TRANSIENT = {
    "failure": r"error: (?P<what>\w+) (\d+)\b",
    "any_case": r"(?i)\bcafé\b|naïve",
    "not_after": r"(?<!no )leak #(\d+)\.",
    "anchored": r"^\s*ok (\w+)!",
    "secret": r"key=(\S+) set",
}
PERSISTENT = {"waiting": r"WAITING for (\w+)\.", "two_lines": r"Proceed\?\n\s*(yes|no)!"}
PHRASES = [
    *("error: disk {n}", "error: café {n}", "CAFÉ open", "leak #{n}.", "no leak #{n}.", "ok build!"),
    *("api_key=abcdefgh{n} set", "plain words", "日本語 text", "more plain words", "nothing here"),
]
WAITS = ["WAITING for input.", "Proceed?\n  yes!"]
CLEAR_ROW = "\x1b[{row};1H\x1b[2K"
ROWS = 8


def phrase(rng):
    words = (each.format(n=rng.randrange(3)) for each in rng.choices(PHRASES, k=rng.randint(1, 2)))
    return " / ".join(f"\x1b[3{rng.randrange(8)}m{each}\x1b[0m" for each in words)


def plain_steps(rng):
    """Bursts of lines with colours, CRLF and progress bars. Waits come, stay and scroll away."""
    for _ in range(12):
        lines = [phrase(rng) for _ in range(rng.choice([1, 3, 30, 120]))]
        lines += rng.sample(WAITS, rng.randint(0, 1))
        yield "".join(
            rng.choice(["", "", "12%\r\x1b[K"]) + line + rng.choice(["\n", "\r\n"]) for line in lines
        )


def painted_steps(rng):
    """A screen whose rows are redrawn, changed, erased and given another counter beside the same match."""
    rows = dict.fromkeys(range(2, ROWS + 1), "")
    yield rng.choice(["\x1b[?1049h", ""]) + "\x1b[1;1Htitle"
    for step in range(10):
        change = rng.choice(["new", "new", "new", "counter", "counter", "erase", "erase", "wait"])
        waiting = [row for row, text in rows.items() if WAITS[0] in text]
        row = rng.choice(waiting if change == "erase" and waiting else list(rows))
        if change == "counter":
            rows = {row: text and f"{text.rpartition(' ~')[0]} ~{step}x" for row, text in rows.items()}
        else:
            text = {"new": phrase(rng), "erase": "", "wait": WAITS[0]}[change]
            rows[row] = text and f"r{row} {text} ~{step}x"
        yield "".join(CLEAR_ROW.format(row=row) + text for row, text in rows.items())


def essence(hits):
    return [(hit["text"], hit["groups"], hit["named"], hit["edge"]) for hit in hits]


def configure(product):
    persistent = {"mode": "persistent", "on": "both", "action": "log"}
    persistent = {name: {"pattern": pattern} | persistent for name, pattern in PERSISTENT.items()}
    product.configure(**TRANSIENT, **persistent, frame=r"frame\d+ .*")


def from_command(product, name, *source):
    pattern, flags = (TRANSIENT | PERSISTENT)[name], ["--persistent"] * (name in PERSISTENT)
    done = subprocess.run([*product.command, "test", pattern, *source, "--json", *flags], capture_output=True)
    assert (done.returncode, done.stderr) == (0 if done.stdout else 1, b"")
    return essence(map(json.loads, done.stdout.splitlines()))


def from_lab(lab, name, source):
    mode = "persistent" if name in PERSISTENT else "transient"
    return essence(lab.all_matches(source, (TRANSIENT | PERSISTENT)[name], mode=mode))


def as_asciicast(path, steps):
    events = [[0.4, "o", step.replace("\n", "\r\n")] for step in steps]
    path.write_text("\n".join(map(json.dumps, [{"version": 3, "term": {"cols": 120, "rows": 40}}, *events])))
    return path


def compare(product, lab, watch, printers, files):
    """The command starts slowly, so each trigger takes its turn on one of the outputs."""
    seen = Counter()
    for turn, name in enumerate(TRANSIENT | PERSISTENT):
        for index, (printer, path) in enumerate(zip(printers, files, strict=True)):
            live = essence(watch.of("hit", trigger=name, pane=printer.pane))
            seen.update((name, edge) for *_, edge in live)
            assert from_lab(lab, name, pane(printer.pane)) == live, (name, index)
            if path:
                assert from_lab(lab, name, file(path)) == live, (name, index)
            if index == turn % len(printers):
                assert from_command(product, name, "--pane", printer.pane) == live, (name, index)
                assert not path or from_command(product, name, str(path)) == live, (name, index)
    return seen


def test_plain_output(product, tmux, sandbox, open_lab):
    configure(product)
    printers = [Printer(tmux, f"job{seed}") for seed in range(8)]
    watch, files = product.watch(), []
    for seed, printer in enumerate(printers):
        steps = list(plain_steps(random.Random(seed)))
        for step in steps:
            printer.print(step)
        watch.fence(printer)
        steps.append("\nFENCE\n")
        files.append(sandbox / f"{seed}.out")
        files[-1].write_bytes("".join(steps).encode()) if seed % 2 else as_asciicast(files[-1], steps)
    seen = compare(product, open_lab(), watch, printers, files)
    assert len(seen) == len(TRANSIENT) + 2 * len(PERSISTENT)


def test_painted_output(product, tmux, sandbox, open_lab):
    configure(product)
    printers = [Printer(tmux, f"job{seed}") for seed in range(6)]
    watch = product.watch()
    scripts = [list(painted_steps(random.Random(seed))) for seed in range(len(printers))]
    for number, steps in enumerate(zip(*scripts, strict=True)):
        for printer, step in zip(printers, steps, strict=True):
            # The match at the open end of a row fires once the screen has been quiet, so each frame is seen.
            printer.print(step + CLEAR_ROW.format(row=ROWS + 2) + f"frame{number} settled")
        for printer in printers:
            watch.wait("hit", pane=printer.pane, text=f"frame{number} settled", timeout=60)
    seen = compare(product, open_lab(), watch, printers, [None] * len(printers))
    assert {("waiting", "appear"), ("waiting", "disappear"), ("failure", "appear")} <= set(seen)


def test_painted_output_from_an_asciicast(product, tmux, sandbox, open_lab):
    """Text that comes back within a second is no new hit, so here each frame brings its own."""
    configure(product)
    job = Printer(tmux)
    watch = product.watch()
    rows = ["error: disk 1 (1s)", "error: disk 1 (2s)", "WAITING for disk. error: disk 2", "leak #1.", "done"]
    steps = [f"{CLEAR_ROW.format(row=2)}{row}\n\x1b[Kframe{n} settled" for n, row in enumerate(rows)]
    for number, step in enumerate(steps):
        job.print(step)
        watch.wait("hit", text=f"frame{number} settled")
    assert watch.texts("failure") == ["error: disk 1", "error: disk 2"]
    seen = compare(product, open_lab(), watch, [job], [as_asciicast(sandbox / "painted.cast", steps)])
    assert seen["waiting", "disappear"] == 1


def test_overwritten_text_cleared_screens_and_closed_panes(product, tmux, open_lab):
    configure(product)
    job, _ = Printer(tmux), Printer(tmux, "other")
    watch, lab = product.watch(), open_lab()
    job.print("leak #1. so far")
    watch.wait("hit", trigger="not_after")
    job.print("\r\x1b[Kleak #2. in the end\nWAITING for one.\nerror: disk 1 (1s)\n")
    watch.wait("hit", trigger="failure")
    job.print("\x1b[A\x1b[2Kerror: disk 1 (2s)\nframe0 settled")
    watch.wait("hit", trigger="frame")
    job.print("\n\x1b[H\x1b[2Jframe1 settled")
    watch.wait("hit", trigger="waiting", edge="disappear")
    watch.wait("hit", 2, trigger="frame")
    job.print("\nWAITING for two.\n")
    watch.wait("hit", 3, trigger="waiting")
    job.exit()
    watch.wait("hit", 4, trigger="waiting")
    assert (watch.texts("not_after"), watch.texts("failure")) == (["leak #1.", "leak #2."], ["error: disk 1"])
    for name in ("not_after", "failure", "waiting"):
        assert from_lab(lab, name, pane(job.pane)) == essence(watch.of("hit", trigger=name))


def test_blocks_and_a_restart(product, tmux, sandbox, open_lab):
    pattern = r"Traceback .*\n(?: .*\n)+(?P<error>\w+Error.*)"
    product.configure(crash={"pattern": pattern, "mode": "block", "in": ["output"], "action": "log"})
    plain, painted = Printer(tmux, "plain"), Printer(tmux, "painted")
    watch = product.watch()
    output = "".join(
        f"Traceback (most recent call last):\n  File a\n    f()\nKeyError: {n}\n\n" for n in "112"
    )
    for printer, start in ((plain, ""), (painted, "\x1b[?1049h\x1b[H")):
        watch.wait_for_pane(printer.pane)
        printer.print(start + output)
        watch.wait("hit", 3, trigger="crash", pane=printer.pane)
        watch.fence(printer)
        live = essence(watch.of("hit", trigger="crash", pane=printer.pane))
        assert [named["error"] for _, _, named, _ in live] == ["KeyError: 1", "KeyError: 1", "KeyError: 2"]
        assert essence(open_lab().all_matches(pane(printer.pane), pattern, mode="block")) == live
    (sandbox / "out").write_text(output)
    for source in (["--pane", painted.pane], [str(sandbox / "out")]):
        printed = product.run("test", pattern, *source, "--block", "--json").stdout
        assert essence(map(json.loads, printed.splitlines())) == live
    assert "--block" in product.run("test", pattern, str(sandbox / "out"), status=1).stderr

    product.run("stop")
    watch = product.watch()
    for printer in (plain, painted):
        watch.wait_for_pane(printer.pane)
        printer.print("Traceback again\n  File b\nOSError: 3\n")
        watch.wait("hit", trigger="crash", pane=printer.pane)
        watch.fence(printer)
    assert watch.texts("crash") == ["Traceback again\n  File b\nOSError: 3"] * 2


def test_the_echo_of_a_sent_message_is_no_hit(product, tmux, open_lab):
    configure(product)
    job = tmux.new_session("job", "sed -u 's/.*/got &/'")
    watch = product.watch()
    product.run("send", job, "error: disk 1", "--wait")
    assert watch.wait("hit", trigger="failure")["line"] == "got error: disk 1"
    matches = open_lab().all_matches(pane(job), TRANSIENT["failure"])
    assert [match["line"] for match in matches] == [hit["line"] for hit in watch.of("hit", trigger="failure")]
