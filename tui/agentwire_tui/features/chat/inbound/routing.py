"""Which pane a reply is for."""

import re
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from agentwire_tui.features.chat.channels.client import PaneRef

DEFAULT_LABEL = "my-agent"
_MOST_LISTED = 20
TAG = re.compile(r"\s*\[([^]\n]{1,200})\]\s*")
TOO_OLD = "you wrote that over an hour ago. Send it again if it still holds."

Addressee = Callable[[Sequence[str], str], Awaitable[tuple[str, str] | None]]


class Unroutable(Exception):
    """The text goes back to the user."""


class RouteCandidate(NamedTuple):
    recording: str
    label: str
    agent: bool
    had_agent: bool = False


class Route(NamedTuple):
    pane: RouteCandidate
    text: str
    by: Literal["reply", "tag", "guess"]  # a tag that fits several panes is a guess


@dataclass
class RoutingMemory:
    """Panes are named by recording, so the same id on a later tmux server is another pane."""

    routed: str | None = None
    announced: str | None = None
    stranger: str | None = None  # the label of the last turn, if it came from no pane of ours


def is_too_old(written: float) -> bool:
    return time.time() - written > 3600


async def route(
    text: str,
    about: PaneRef | None,
    panes: Sequence[RouteCandidate],
    memory: RoutingMemory,
    addressee: Addressee,
) -> Route:
    agents = [pane for pane in panes if pane.agent]
    tag = TAG.match(text)
    if about:
        pane = next((pane for pane in panes if pane.recording == about.recording), None)
        if pane is None:
            raise Unroutable(f"{about.label} has gone, or is not on this tmux server. {_listed(agents)}")
        own_tag = tag and tag[1].strip().casefold() in pane.label.casefold()
        return Route(_named(pane), text[tag.end() :] if tag and own_tag else text, "reply")
    if tag:
        first, *others = _tagged(tag[1].strip(), panes, agents)
        return Route(_named(first), text[tag.end() :], "guess" if others else "tag")
    labels = [pane.label for pane in agents]
    if len(agents) > 1 and (found := await addressee(labels, text)):
        return Route(agents[labels.index(found[0])], found[1], "guess")
    if memory.stranger:
        raise Unroutable(f"{memory.stranger} is not on this tmux server. {_listed(agents)}")
    remembered = (
        pane for key in (memory.routed, memory.announced) for pane in agents if pane.recording == key
    )
    by_default = (pane for pane in agents if DEFAULT_LABEL in pane.label.casefold())
    if guess := next(remembered, None) or next(by_default, None):
        return Route(guess, text, "guess")
    raise Unroutable(f"it is not clear which agent this is for. {_listed(agents)}")


def _tagged(
    tag: str, panes: Sequence[RouteCandidate], agents: Sequence[RouteCandidate]
) -> list[RouteCandidate]:
    """Only its whole label names a pane with no agent. `api` means the session `api` before `api-2`."""
    wanted = tag.casefold()
    for found in (
        [pane for pane in panes if pane.label == tag],
        [pane for pane in agents if pane.label.casefold() == wanted],
        [pane for pane in agents if pane.label.casefold().rpartition(":")[0] == wanted],
        [pane for pane in agents if wanted and wanted in pane.label.casefold()],
    ):
        if found:
            return found
    raise Unroutable(f"no agent's label has [{tag}] in it. {_listed(agents)}")


def _named(pane: RouteCandidate) -> RouteCandidate:
    if pane.had_agent and not pane.agent:
        raise Unroutable(f"the agent in {pane.label} has exited, or is not recognised.")
    return pane


def _listed(agents: Sequence[RouteCandidate]) -> str:
    tags = ", ".join(f"[{pane.label}]" for pane in agents[:_MOST_LISTED])
    return f"Start your reply with one of: {tags}" if agents else "No agent is running."
