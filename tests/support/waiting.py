import time


def wait_for(condition, timeout=20, describe=lambda: ""):
    """Poll until `condition` returns something true, and return that."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"still not true after {timeout} s\n{describe()}")
        time.sleep(0.02)
    return result
