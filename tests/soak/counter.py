"""Run in a pane: prints numbered lines, and logs when it printed each and every key that it got.

Arguments: its name, its folder, and the bytes of filler after each line. It rests while `NAME.rest` exists.
"""

import itertools
import os
import select
import sys
import time
import tty
from pathlib import Path

name, folder, filler_bytes = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3])
filler = "".join(f"\x1b[32mcompiling\x1b[0m step @.{n}{' module' * 7}\n" for n in range(filler_bytes // 80))
tty.setcbreak(0)
with (folder / f"{name}.times").open("a", 1) as times, (folder / f"{name}.keys").open("ab", 0) as keys:
    for number in itertools.count():
        while (folder / f"{name}.rest").exists():
            (folder / f"{name}.resting").touch()
            time.sleep(0.05)
        print(time.time(), file=times)
        print(f"N-{name}-{number}.\n{filler.replace('@', str(number))}", end="", flush=True)
        if select.select([0], [], [], 0.05)[0]:
            keys.write(os.read(0, 4096))
