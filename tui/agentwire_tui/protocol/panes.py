"""Requests about panes, their prompts and their hits."""

from collections.abc import Sequence
from typing import NotRequired, TypedDict

from agentwire_tui.protocol.events import Hit, Pane, Prompt
from agentwire_tui.protocol.hosts import HostHealth
from agentwire_tui.protocol.request import Request


class PanesReply(TypedDict):
    panes: list[Pane]
    hosts_not_up: NotRequired[list[HostHealth]]  # their panes are as they were when last heard of


class ListPanes(Request[PanesReply], name="panes"):
    """Lists the watched panes."""


class Reason(TypedDict):
    subject: str  # such as `agent`, `state`, `prompt` or `queue`; `evidence` is for the line above it
    text: str


class ExplainReply(TypedDict):
    reasons: list[Reason]


class ExplainPane(Request[ExplainReply], name="explain"):
    """Says why a pane has its agent, state and holds, and which session file is bound."""

    target: str


class PromptsReply(TypedDict):
    prompts: list[Prompt]
    hosts_not_up: NotRequired[list[HostHealth]]  # as in `panes`


class ListPrompts(Request[PromptsReply], name="prompts"):
    """Lists the open prompts, oldest first, with their secrets redacted."""


class AnswerPrompt(Request[None], name="answer"):
    """Answers the prompt that a pane shows, and replies once the screen has confirmed the answer."""

    target: str
    choices: Sequence[str] = ()  # options' numbers or labels
    text: str | None = None  # a free-text answer; or, with a `feedback` option, the agent's next message
    id: str | None = None  # refuse unless this prompt is still the one showing
    serial: int | None = None  # refuse unless the prompt with this `serial` is still open


class RevealOptions(Request[None], name="reveal"):
    """Scrolls a prompt's list to read all its options. A `prompt_changed` event brings them."""

    target: str
    id: str | None = None  # refuse unless this prompt is still the one showing
    serial: int | None = None  # as in `answer`
    unasked: bool = False  # do nothing while a person is in that pane


class SwitchTab(Request[None], name="switch_tab"):
    """Goes to another question of a dialog that holds several. It arrives as a new prompt."""

    target: str
    step: int  # 1 for the next, -1 for the previous
    id: str | None = None  # refuse unless this prompt is still the one showing


class InterruptAgent(Request[None], name="interrupt"):
    """Stops an agent, and replies once it has stopped.

    It is refused unless the pane is an agent that works or asks, and if the agent does not stop within 5 s.
    """

    target: str


class JumpToPane(Request[None], name="jump"):
    """Shows a pane in the tmux client that was last used."""

    target: str


class RenamePane(Request[None], name="rename"):
    """Gives a pane a name, which it keeps until it closes. Nothing changes in tmux."""

    target: str
    name: str  # an empty one takes the given name back


class PreviewPane(Request[None], name="preview"):
    """Starts `preview` events with a pane's screen, in place of the last pane's. `subscribe` comes first."""

    target: str | None = None  # without it, the events stop


class SetMute(Request[None], name="mute"):
    """Mutes or unmutes a trigger or, if none is named, a pane."""

    target: str | None = None
    trigger: str | None = None
    muted: bool = True


class HitsReply(TypedDict):
    hits: list[Hit]


class ListHits(Request[HitsReply], name="hits"):
    """Lists the latest hits, oldest first."""

    limit: int = 1000


class HitContextReply(TypedDict):
    first: int  # the number of the first line
    lines: list[str]  # empty once the recording is gone


class GetHitContext(Request[HitContextReply], name="context"):
    """Returns the recorded lines around a hit."""

    recording: str  # as in the hit
    line_number: int  # as in the hit
    around: int = 20  # lines on each side, at most 1,000
