"""Results as lines, as the tables of docs/dev/performance.md, and as its chart."""

import json
import os
import platform
import re
import statistics
import subprocess
from dataclasses import asdict
from pathlib import Path

from tests.bench.form import ROWS, Comparison

DOCS = Path(__file__).resolve().parents[2] / "docs/dev"
RESULTS = Path(__file__).with_name("results.json")
_COLUMNS = ("Measure", "Ours", "Against", "Theirs", "Ratio (range)", "Target", "")


def figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def verdict(one):
    return "" if one.headroom is None else "met" if one.headroom >= 1 else "missed"


def cells(one):
    # A ratio far below 1 reads better as a fraction.
    inverted = (one.at_most or one.at_least or one.ratio) < 0.5

    def ratio(value):
        return f"1/{figure(1 / value)}" if inverted else figure(value)

    spread = f" ({ratio(min(one.ratios))} to {ratio(max(one.ratios))})" if len(one.ratios) > 1 else ""
    target = f"≤ {ratio(one.at_most)}" if one.at_most else f"≥ {ratio(one.at_least)}" if one.at_least else ""
    ours, theirs = (f"{figure(statistics.median(side))} {one.unit}" for side in (one.ours, one.theirs))
    return one.measure, ours, one.peer, theirs, ratio(one.ratio) + spread, target, verdict(one)


def line(one):
    return "{:<46} {:>11}  {:<20} {:>11}  {:<28} {:<8} {}".format(*cells(one))


def table(comparisons):
    rows = [_COLUMNS, ["---"] * len(_COLUMNS), *map(cells, comparisons)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def machine():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    tmux = subprocess.check_output(["tmux", "-V"], text=True).strip()
    processor = model[1] if model else platform.machine()
    return f"{os.cpu_count()} cores of {processor}, Linux, Python {platform.python_version()}, {tmux}"


def load(results=RESULTS):
    saved = json.loads(results.read_text())
    return saved, [Comparison(**one) for row in ROWS if row in saved for one in saved[row]["comparisons"]]


def filled(page, results=RESULTS):
    """The page, with the results between its markers."""
    saved, comparisons = load(results)
    parts = {
        "machine": f"Measured on {'; '.join(sorted({row['machine'] for row in saved.values()}))}.",
        "results": table(one for one in comparisons if not one.scaling),
        "scaling": table(one for one in comparisons if one.scaling),
    }
    return re.sub(r"(?s)(<!-- (\w+) -->\n).*?(<!-- end -->)", lambda m: f"{m[1]}{parts[m[2]]}\n{m[3]}", page)


def write(row, comparisons, docs=DOCS, results=RESULTS):
    """The other rows keep the results that they have."""
    saved = load(results)[0] if results.exists() else {}
    saved[row] = {"machine": machine(), "comparisons": [asdict(one) for one in comparisons]}
    results.write_text(json.dumps(saved, indent=1, ensure_ascii=False) + "\n")
    page = docs / "performance.md"
    page.write_text(filled(page.read_text(), results))
    draw([one for one in load(results)[1] if not one.scaling and one.headroom], docs / "performance.svg")


def draw(comparisons, path):
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    chart = Figure(figsize=(10, 1.2 + 0.32 * len(comparisons)), layout="constrained")
    axes = chart.subplots()
    for place, one in enumerate(comparisons):
        # To the right is better, whichever way the measure points.
        better = (lambda ratio: 1 / ratio) if one.at_most else (lambda ratio: ratio)
        middle, rounds = better(one.ratio), [better(ratio) for ratio in one.ratios]
        colour = "#2a9d8f" if verdict(one) == "met" else "#e76f51"
        axes.barh(place, middle - 1, left=1, height=0.6, color=colour)
        axes.hlines(
            place, min(rounds), max(rounds), color="#264653", label="range of the rounds" * (not place)
        )
        target = better(one.at_most or one.at_least)
        axes.plot(target, place, "k|", markersize=14, markeredgewidth=2, label="target" * (not place))
        end = (max(1, target, *rounds), place)
        axes.annotate(f"{figure(middle)}×", end, (6, 0), textcoords="offset points", va="center")
    axes.set_yticks(
        range(len(comparisons)), [f"{c.measure} · {c.peer}".replace("`", "") for c in comparisons]
    )
    axes.set(
        xscale="log",
        xlabel="times better than the other side (red: target missed)",
        ylim=(len(comparisons) - 0.4, -0.6),
    )
    axes.xaxis.set_major_formatter("{x:g}")
    axes.margins(x=0.12)
    axes.axvline(1, color="grey", linewidth=0.8)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc=(0.72, 0.3), frameon=False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}):
        chart.savefig(path, metadata={"Date": None})
