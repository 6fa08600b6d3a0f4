"""Chooses the pane that a text from a chat is for."""

import re
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from agentwire_tui.features.chat.message import PaneRef
from agentwire_tui.features.turns.model_runner import ModelRunner
from agentwire_tui.text.redact.lines import redact

TAG = re.compile(r"\s*\[([^]\n]{1,200})\]\s*")  # `[api] run the tests`
TOO_OLD = "you wrote that over an hour ago. Send it again if it still holds."
CLOCK_SLACK_SECONDS = 1.0  # a service may give the time of a text in whole seconds

_OLDEST_TEXT_SECONDS = 3600
_DEFAULT_LABEL = "my-agent"
_MOST_LISTED = 20
_LONGEST_TEXT_FOR_MODEL = 1000
_ADDRESSING = """Does the message below explicitly address one of these terminal panes by name?
Its topic does not count. A space may stand for a hyphen in a name.
If not, print: none
If so, print two lines: the pane's name exactly as listed, then the message without the words that address it.

Panes:
{labels}

Message:
{text}"""

# Takes the agents' labels and a text, and returns what `find_addressee` does.
AddresseeFinder = Callable[[Sequence[str], str], Awaitable[tuple[str, str] | None]]


class Unroutable(Exception):
    """The text reaches no pane. The reason is sent back to the user."""


class RouteCandidate(NamedTuple):
    """A pane, as routing sees it."""

    recording: str
    label: str
    has_agent: bool
    had_agent: bool = False
    name: str = ""  # the user's own, if it has one

    @property
    def mention(self) -> str:
        return self.name or self.label

    @property
    def tag(self) -> str:
        """What reaches it in brackets. A pane with no agent needs its label."""
        return self.mention if self.has_agent else self.label


class ReplyRoute(NamedTuple):
    """Where a text goes, and how that was decided."""

    pane: RouteCandidate
    text: str  # without the words that address the pane
    by: Literal["reply", "tag", "guess"]  # a tag that fits several panes is a guess


@dataclass(frozen=True)
class RoutingMemory:
    """The panes that a text with no address may be for.

    They are named by recording, so the same pane id on a later tmux server is another pane.
    """

    routed: str | None = None  # got the last text
    announced: str | None = None  # sent the last turn, prompt or plan
    foreign_label: str | None = None  # of the last turn, if that came from no pane of this tmux server


def is_too_old(written_at: float) -> bool:
    return time.time() - written_at > _OLDEST_TEXT_SECONDS


async def route(
    text: str,
    replied_to: PaneRef | None,
    panes: Sequence[RouteCandidate],
    memory: RoutingMemory,
    addressee: AddresseeFinder,
) -> ReplyRoute:
    """Returns the route for a text, or raises `Unroutable`.

    The first that applies decides: the message that it replies to, its tag, an agent that it names, the
    agent that got the last text, the one that was last announced, and one whose label has `my-agent` in it.
    """
    agents = [pane for pane in panes if pane.has_agent]
    tag = _leading_tag(text, panes)
    if replied_to:
        pane = next((pane for pane in panes if pane.recording == replied_to.recording), None)
        if pane is None:
            raise Unroutable(f"{replied_to.label} has gone, or is not on this tmux server. {_advice(agents)}")
        _refuse_if_agent_exited(pane)
        if tag and tag[1].strip().casefold() in f"{pane.label} {pane.name}".casefold():
            text = text[tag.end() :]
        return ReplyRoute(pane, text, "reply")
    if tag:
        first, *others = _panes_with_tag(tag[1].strip(), panes, agents)
        _refuse_if_agent_exited(first)
        return ReplyRoute(first, text[tag.end() :], "guess" if others else "tag")
    labels = [pane.mention for pane in agents]
    if len(agents) > 1 and (found := await addressee(labels, text)):
        label, rest = found
        return ReplyRoute(agents[labels.index(label)], rest, "guess")
    if memory.foreign_label:
        raise Unroutable(f"{memory.foreign_label} is not on this tmux server. {_advice(agents)}")
    guesses = [
        *(pane for pane in agents if pane.recording == memory.routed),
        *(pane for pane in agents if pane.recording == memory.announced),
        *(pane for pane in agents if _DEFAULT_LABEL in f"{pane.label} {pane.name}".casefold()),
    ]
    if guesses:
        return ReplyRoute(guesses[0], text, "guess")
    raise Unroutable(f"it is not clear which agent this is for. {_advice(agents)}")


async def find_addressee(model: ModelRunner, labels: Sequence[str], text: str) -> tuple[str, str] | None:
    """Asks the AI CLI which label the text names. Returns that label and the rest of the text, or None."""
    question = _ADDRESSING.format(labels="\n".join(labels), text=redact(text)[:_LONGEST_TEXT_FOR_MODEL])
    answer = await model.ask_ai_cli(question) or ""
    label, _, rest = (part.strip() for part in answer.partition("\n"))
    if label not in labels:
        return None
    # Only the user's own words are typed, never a model's.
    return label, rest if rest and rest in text else text


def _leading_tag(text: str, panes: Sequence[RouteCandidate]) -> re.Match[str] | None:
    """Finds the tag that a text starts with. A pane's name may have a bracket in it."""
    names = sorted((pane.name for pane in panes if "]" in pane.name), key=len, reverse=True)
    whole = (re.match(rf"\s*\[({re.escape(name)})\]\s*", text) for name in names)
    return next(filter(None, whole), None) or TAG.match(text)


def _panes_with_tag(
    tag: str, panes: Sequence[RouteCandidate], agents: Sequence[RouteCandidate]
) -> list[RouteCandidate]:
    """Returns the panes that fit the tag best: `api` means the session `api` before `api-2`.

    Only its whole label names a pane that has no agent.
    """
    wanted = tag.casefold()
    named = [pane for pane in panes if pane.name.casefold() == wanted and wanted]
    for found in (
        [pane for pane in panes if pane.label == tag],
        [pane for pane in agents if pane.label.casefold() == wanted],
        [pane for pane in named if pane.name == tag and (pane.has_agent or pane.had_agent)],
        [pane for pane in agents if pane.label.casefold().rpartition(":")[0] == wanted],
        [pane for pane in named if pane.name == tag] or named,
        [pane for pane in agents if wanted and wanted in pane.label.casefold()],
        [pane for pane in agents if wanted and wanted in pane.name.casefold()],
    ):
        if not found:
            continue
        first = found[0]
        if not (first.has_agent or first.had_agent or first.label == tag):
            raise Unroutable(f"{first.name} runs no agent. To write to it, start with [{first.label}].")
        return found
    raise Unroutable(f"no agent's name or label has [{tag}] in it. {_advice(agents)}")


def _refuse_if_agent_exited(pane: RouteCandidate) -> None:
    """Keeps a text from a pane whose agent has exited, because the shell would run it."""
    if pane.had_agent and not pane.has_agent:
        raise Unroutable(f"the agent in {pane.mention} has exited, or is not recognised.")


def _advice(agents: Sequence[RouteCandidate]) -> str:
    tags = ", ".join(f"[{pane.tag}]" for pane in agents[:_MOST_LISTED])
    return f"Start your reply with one of: {tags}" if agents else "No agent is running."
