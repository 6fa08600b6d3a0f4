import resource
import sys

import psutil
import pytest

MEMORY_TO_SPARE = 400 << 20
CPU_SECONDS = 40


@pytest.fixture
def capped(product):
    """Starts the engine and a watcher. Past its caps the engine gets a MemoryError, or is killed."""
    if sys.platform != "linux":
        pytest.skip("sets the limits of a running process")

    def start():
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("MALLOC_ARENA_MAX", "1")  # or each new thread reserves 64 MiB that it never uses
            watch = product.watch()
        engine = psutil.Process(product.engine_pid())
        engine.rlimit(resource.RLIMIT_AS, (engine.memory_info().vms + MEMORY_TO_SPARE,) * 2)
        engine.rlimit(resource.RLIMIT_CPU, (CPU_SECONDS,) * 2)
        return watch

    return start
