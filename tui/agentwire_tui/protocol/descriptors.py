"""Recognises running out of file descriptors, which is the machine's state and no bug of ours."""

import errno


def lack_of_descriptors(error: object) -> str | None:
    """Returns words for the user if that is what `error` says, else None."""
    if isinstance(error, OSError) and error.errno in (errno.EMFILE, errno.ENFILE):
        return f"the engine can open nothing more: {error.strerror}"
    return None
