"""The engine's resident memory through one long flood, and while many panes come and go."""

import statistics

from tests.bench import workload
from tests.bench.flood import END, pour
from tests.bench.form import Comparison
from tests.bench.sides import Ours, resident_megabytes
from tests.bench.timeline import screen_of


def sizes_while_panes_come_and_go(batches, batch_size):
    """Half of the panes show a log, and half Claude Code at work."""
    with Ours.watching(1, workload.triggers(100)) as side:
        tmux, sizes = side.product.tmux, []
        files = [side.product.sandbox / name for name in ("log", "agent")]
        files[0].write_text("\n".join(workload.log_lines(200)))
        files[1].write_bytes(screen_of("claude-working"))
        for _ in range(batches):
            side.events.clear()
            scripts = (
                f"stty -echo; cat {files[number % 2]}; exec sleep 9999" for number in range(batch_size)
            )
            commands = [
                word for script in scripts for word in (";", "new-window", "-dPF", "#{pane_id}", script)
            ]
            panes = tmux(*commands[1:]).split()
            for pane in panes:
                side.wait("pane", pane=pane)
            tmux("kill-window", "-a", "-t", "%0")
            for pane in panes:
                side.wait("pane", pane=pane, state="gone")
            sizes.append(resident_megabytes(side.process))
    return sizes


def _last_fifth_against_first(title, sizes):
    fifth = len(sizes) // 5
    first, last = (statistics.mean(part) for part in (sizes[:fifth], sizes[-fifth:]))
    return Comparison(
        f"Memory in the last fifth of {title}", "the first fifth", "MB", [last], [first], at_most=1.1
    )


def measure(effort):
    megabytes, pours = effort.pick((0.1, 5), (10, 20), (20, 50))
    with Ours.watching(1, workload.triggers(100) | END) as side:
        sizes = []
        for _ in range(pours):
            pour(side, workload.log(megabytes, 100))
            sizes.append(resident_megabytes(side.process))
    yield _last_fifth_against_first(f"a {megabytes * pours:,g} MB flood", sizes)
    batches, batch_size = effort.pick((5, 2), (15, 50), (60, 50))
    sizes = sizes_while_panes_come_and_go(batches, batch_size)
    yield _last_fifth_against_first(f"{batches * batch_size:,} panes that come and go", sizes)
