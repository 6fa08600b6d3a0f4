import time


def wait_for(condition, timeout=20, describe=lambda: ""):
    """Poll until `condition` returns something true, and return that."""
    began = time.monotonic()
    while not (result := condition()):
        if (waited := time.monotonic() - began) > timeout:
            raise AssertionError(f"still not true after {timeout} s\n{describe()}")
        time.sleep(min(0.02 + waited / 20, 0.1))  # many conditions run tmux, so a long wait asks less often
    return result
