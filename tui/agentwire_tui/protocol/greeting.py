"""What a client learns from the engine's `status` before it asks for anything else."""

from agentwire_tui import __version__
from agentwire_tui.protocol.wire import Json


def other_release(status: Json) -> str | None:
    """An engine outlives an upgrade."""
    if status["version"] == __version__:
        return None
    return (
        f"the running engine is version {status['version']}, and this is {__version__}; "
        "`agentwire-tui stop` ends it, and keeps its hits and queued messages"
    )
