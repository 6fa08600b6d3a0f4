"""Requests for what an agent has done: its last reply, and the changes in its folder."""

from typing import Literal, TypedDict

from agentwire_tui.protocol.request import Request

# What a command says of a reply that is not `whole`.
ONLY_SHOWN = "this is only what the pane showed, as the agent has no session file that can be read"

ChangeKind = Literal["new", "modified", "deleted", "renamed"]


class AgentReply(TypedDict):
    """What an agent said at the end of a turn. Its texts are redacted."""

    text: str
    prompt: str  # the start of what it was asked, if known
    time: float | None  # when the turn ended, if known
    whole: bool  # false if it is only what the pane showed, with neither a session file nor a hook


class LastReplyReply(TypedDict):
    reply: AgentReply | None


class GetLastReply(Request[LastReplyReply], name="last_reply"):
    """Returns the reply of the agent's last finished turn, or null if none is known."""

    target: str


class ChangedFile(TypedDict):
    path: str  # from the top of the repository
    old_path: str | None  # before it was renamed
    kind: ChangeKind
    added: int | None  # lines; None, like `removed`, if they were not counted
    removed: int | None
    diff: list[str]  # the lines of a unified diff, from its first `@@`
    note: str  # why some or all of the diff is missing, or what has changed besides lines


class ChangesReply(TypedDict):
    repository: str | None  # its top folder; None if the pane's folder is in none
    count: int  # of all changed files, which may be more than are listed
    files: list[ChangedFile]


class ListChanges(Request[ChangesReply], name="changes"):
    """Lists the files in the pane's git repository that differ from its last commit, new ones too."""

    target: str
    diff: bool = False  # also return each file's diff, which is not redacted
