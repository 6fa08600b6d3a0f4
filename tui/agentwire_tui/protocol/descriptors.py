"""Running out of descriptors is a state of the machine, to be told plainly, and no fault of the engine's."""

import errno


def lack_of_descriptors(error: object) -> str | None:
    """Words for the user, if that is what `error` says."""
    if isinstance(error, OSError) and error.errno in (errno.EMFILE, errno.ENFILE):
        return f"the engine can open nothing more: {error.strerror}"
    return None
