"""The engine's resident memory through one long flood."""

import statistics

from tests.bench import workload
from tests.bench.flood import END, pour
from tests.bench.form import Comparison
from tests.bench.sides import Ours, resident_megabytes


def measure(effort):
    megabytes, pours = effort.pick((0.1, 5), (10, 20), (20, 50))
    with Ours.watching(1, workload.triggers(100) | END) as side:
        sizes = []
        for _ in range(pours):
            pour(side, workload.log(megabytes, 100))
            sizes.append(resident_megabytes(side.process))
    fifth = pours // 5
    first, last = (statistics.mean(part) for part in (sizes[:fifth], sizes[-fifth:]))
    title = f"Memory in the last fifth of a {megabytes * pours:,g} MB flood"
    yield Comparison(title, "its first fifth", "MB", [last], [first], at_most=1.1)
