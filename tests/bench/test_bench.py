"""Keeps the benchmark running. Its rows check the hits themselves; nothing here is about speed."""

import importlib
import re
import shutil
import sys

import pytest

from tests.bench import report, workload
from tests.bench.form import ROWS, ROWS_OVER_SSH, Comparison, Effort, alternate
from tests.support.sshd import SSHD

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the benchmark needs Linux")


@pytest.mark.parametrize("row", ROWS)
def test_a_row_runs(row):
    if row == "wrap" and not shutil.which("script"):
        pytest.skip("needs script")
    if row in ROWS_OVER_SSH and not SSHD:
        pytest.skip("needs sshd")
    comparisons = list(importlib.import_module(f"tests.bench.{row}").measure(Effort("smoke")))
    assert comparisons
    assert all(one.ratio > 0 and one.measure in report.line(one) for one in comparisons)


def test_only_the_planted_lines_are_hits_each_for_one_trigger():
    patterns = [re.compile(pattern) for pattern in workload.triggers(1000).values()]
    lines = map(workload.uncoloured, workload.log_lines(3000, 1000))
    hits = [number for number, line in enumerate(lines) for pattern in patterns if pattern.search(line)]
    assert hits == list(range(250, 3000, 500))


def test_sides_take_turns_at_going_first():
    order = []
    results = alternate(2, lambda: order.append("a") or 1, lambda: order.append("b") or 2)
    assert (order, results) == (list("abba"), [[1, 1], [2, 2]])


def test_results_are_judged_round_by_round_and_written_once(tmp_path):
    page, results = tmp_path / "performance.md", tmp_path / "results.json"
    shutil.copy(report.DOCS / page.name, page)
    quick = Comparison("Delay", "poller", "ms", [1, 2, 9], [250, 600, 900], at_most=1 / 200)
    slow = Comparison("Rate", "tmux", "MB/s", [8], [10], at_least=0.9)
    for row, comparisons in (("latency", [slow]), ("flood", [slow]), ("latency", [quick])):
        report.write(row, comparisons, tmp_path, results)
    assert re.findall(r"\| (?:Delay|Rate) .*", page.read_text()) == [
        "| Delay | 2 ms | poller | 600 ms | 1/250 (1/300 to 1/100) | ≤ 1/200 | met |",
        "| Rate | 8 MB/s | tmux | 10 MB/s | 0.8 | ≥ 0.9 | missed |",
    ]
    assert "250×" in (tmp_path / "performance.svg").read_text()


def test_the_page_shows_the_saved_results():
    page = (report.DOCS / "performance.md").read_text()
    assert report.filled(page) == page
