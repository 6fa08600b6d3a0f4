"""The lab on recorded lines: from a keystroke's request to its first screen and to its whole count."""

import subprocess
import time

import psutil

from agentwire_tui.store.blocks import LineBlock
from agentwire_tui.store.database import Database
from agentwire_tui.store.recordings import RecordingInfo, RecordingTables
from tests.bench import workload
from tests.bench.form import Comparison, alternate, stage
from tests.lab.asking import ALL, LabClient

# No line matches one of these twice, so grep's count of lines is also the count of matches.
PATTERNS = {
    "rare word": r"FATAL: (\w+)",
    "rare, any case": r"(?i)(?:panic|abort) in (\w+)",
    "1 line in 4": r"(\d+) ms",
    "6 lines in 10": r"^\S+",
}
SCREEN_MATCHES = 25
THREE_FRAMES_MS = 50
LINES_PER_SECOND = 20


def record(product, lines):
    """Straight into the store: through a pane, a million lines would take most of the time allowed."""
    product.paths.create()
    database = Database(product.paths.store, print)
    recordings = RecordingTables(database, 256 << 20)
    recordings.describe(RecordingInfo("0-0/%0", "%0", "build", "build:0.0"))
    began = time.time() - len(lines) / LINES_PER_SECOND
    blocks = (
        LineBlock.of(
            first, "\n".join(lines[first : first + LINES_PER_SECOND]), began + first / LINES_PER_SECOND
        )
        for first in range(0, len(lines), LINES_PER_SECOND)
    )
    recordings.append("0-0/%0", blocks, 0)
    database.commit()
    database.connection.close()


def keystroke(lab, pattern):
    """Milliseconds to the first screen and to the whole count, and that count."""
    began = time.perf_counter()
    lab.start(ALL, pattern)
    lab.results(lambda results: len(results["matches"]) >= SCREEN_MATCHES or results["state"] == "done")
    first_screen = time.perf_counter()
    count = lab.results()["count"]
    return (first_screen - began) * 1000, (time.perf_counter() - began) * 1000, count


def grep(path, pattern):
    began = time.perf_counter()
    count = int(subprocess.run(["grep", "-cP", pattern, path], capture_output=True, check=False).stdout)
    return (time.perf_counter() - began) * 1000, count


def on_lines(effort, lines):
    """By pattern, each round's figures of ours and of grep's; the first search's time; the memory."""
    with stage() as product:
        record(product, lines)
        path = product.sandbox / "lines.txt"
        path.write_text("\n".join(lines) + "\n")
        product.watch()
        lab = LabClient(product)
        cold = keystroke(lab, PATTERNS["rare word"])[1]
        figures = {
            name: alternate(
                effort.rounds, lambda p=pattern: keystroke(lab, p), lambda p=pattern: grep(path, p)
            )
            for name, pattern in PATTERNS.items()
        }
        children = psutil.Process(product.engine_pid()).children()
        megabytes = max(child.memory_info().rss for child in children if child.name() != "tmux") / 2**20
        lab.close()
    for ours, theirs in figures.values():
        assert {each[2] for each in ours} == {each[1] for each in theirs}
    return figures, cold, megabytes


def measure(effort):
    many = effort.pick(10_000, 1_000_000, 1_000_000)
    lines = workload.uncoloured("\n".join(workload.log_lines(many))).split("\n")
    (small, small_cold, small_memory) = on_lines(effort, lines[: many // 10])
    figures, cold, memory = on_lines(effort, lines)
    size, tenth = f"{many:,} lines", f"{many // 10:,} lines"
    for name, (ours, theirs) in figures.items():
        first, whole = ([each[index] for each in ours] for index in (0, 1))
        yield Comparison(
            f"Lab count, {size}, {name}", "grep -cP", "ms", whole, [t for t, _ in theirs], at_most=3
        )
        frames = [THREE_FRAMES_MS] * len(first)
        yield Comparison(f"Lab first screen, {size}, {name}", "3 frames", "ms", first, frames, at_most=1)
    times = [
        [sum(each[1] for each in round) for round in zip(*(ours for ours, _ in side.values()), strict=True)]
        for side in (figures, small)
    ]
    yield Comparison(f"Lab time, {size}", tenth, "ms", *times, at_most=10, scaling=True)
    yield Comparison(f"Lab first search, {size}", tenth, "ms", [cold], [small_cold], at_most=10, scaling=True)
    yield Comparison(f"Lab memory, {size}", tenth, "MB", [memory], [small_memory], at_most=10, scaling=True)
