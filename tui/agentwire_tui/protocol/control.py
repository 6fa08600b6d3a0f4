"""Requests about the engine as a whole. `status` and `send` import this, so it must not import `typing`."""

from agentwire_tui import __version__
from agentwire_tui.protocol.request import Request, TypedDict


class StatusReply(TypedDict):
    panes: int
    blocked: int  # panes that show a prompt
    may_need_you: int  # panes that seem to show a dialog which cannot be read
    done: int  # panes with a finished turn that the user has not looked at
    working: int  # agents that are at work
    queued: int  # messages that are not finished
    hosts_not_up: dict[str, str]  # each such host's state; its last panes count only in `panes`
    watching: bool  # false until a request has needed the panes
    pid: int
    version: str
    config: str  # the config file's path


class GetStatus(Request[StatusReply], name="status"):
    """Returns counts and the engine's identity at once, without looking at tmux."""


class TargetsReply(TypedDict):
    targets: dict[str, str]  # each pane's name, with its program and state


class ListTargets(Request[TargetsReply], name="targets"):
    """Returns the names of the watched panes at once, without looking at tmux."""


class Subscribe(Request[None], name="subscribe"):
    """Starts the events: first those that describe the present, then `ready`, then live ones."""

    dashboard: bool = False  # also send the dashboard's events, and prompts unredacted
    pane: str | None = None  # the client's own pane, which is then not watched
    stay: bool = False  # keep the engine until its tmux server ends, as the dashboard does
    delivery: str | None = None  # the id of a message to describe even if it is finished


class SetFocus(Request[None], name="focus"):
    """Says whether a dashboard outside the watched server is in sight. `subscribe` comes first."""

    focused: bool


class Forget(Request[None], name="forget"):
    """Erases the recordings, hits and finished messages of a pane, which may have closed."""

    target: str | None = None  # without it, everything is erased, also on each host
    recordings: list[str] | None = None  # in place of `target`: erases these in this engine's store alone


class StayReply(TypedDict):
    tmux_running: bool


class Stay(Request[StayReply], name="stay"):
    """Keeps the engine until its tmux server ends. If none runs, that is the next one to start."""


class Stop(Request[None], name="stop"):
    """Stops the engine. The connection closes once the engine has let go of tmux."""


def version_mismatch(status: StatusReply) -> str | None:
    """Returns a notice for the user if the engine is of another release, as it is after an upgrade."""
    if status["version"] == __version__:
        return None
    return (
        f"the running engine is version {status['version']}, and this is {__version__}; "
        "`agentwire-tui stop` ends it, and keeps its hits and queued messages"
    )
