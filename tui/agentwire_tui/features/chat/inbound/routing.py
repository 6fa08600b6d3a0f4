"""Chooses the pane that a text from a chat is for."""

import re
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Literal, NamedTuple

from agentwire_tui.features.chat.message import PaneRef
from agentwire_tui.features.turns.model_runner import ModelRunner
from agentwire_tui.protocol.host_names import THIS_HOST, split_host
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
    host: str | None = None  # of a far pane, whose recording and names end in `@HOST`

    @property
    def mention(self) -> str:
        return self.name or self.label

    @property
    def tag(self) -> str:
        """What reaches it in brackets. A pane with no agent needs its label."""
        return self.mention if self.has_agent else self.label

    @property
    def bare(self) -> "RouteCandidate":
        """The pane with the names that it has on its own host."""
        suffix = f"@{self.host}" if self.host else ""
        return self._replace(label=self.label.removesuffix(suffix), name=self.name.removesuffix(suffix))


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
    hosts: Mapping[str, str | None] = MappingProxyType({}),
) -> ReplyRoute:
    """Returns the route for a text, or raises `Unroutable`.

    The first that applies decides: the message that it replies to, its tag, an agent that it names, the
    agent that got the last text, the one that was last announced, and one whose label has `my-agent` in it.
    `hosts` has each host, with the reason if it cannot be reached.
    """
    agents = [pane for pane in panes if pane.has_agent]
    if replied_to:
        return _route_reply(text, replied_to, panes, hosts)
    if tag := _leading_tag(text, panes):
        first, *others = _panes_with_tag(tag[1].strip(), panes, hosts)
        _refuse_if_agent_exited(first)
        return ReplyRoute(first, text[tag.end() :], "guess" if others else "tag")
    labels = [pane.mention for pane in agents]
    if len(agents) > 1 and (found := await addressee(labels, text)):
        label, rest = found
        _refuse_if_host_is_unclear(agents[labels.index(label)], agents, text)
        return ReplyRoute(agents[labels.index(label)], rest, "guess")
    if memory.foreign_label in hosts:  # the last message stood for several of its turns
        raise Unroutable(f"it is not clear which agent this is for. {_advice(agents)}")
    if memory.foreign_label:
        raise Unroutable(f"{memory.foreign_label} is not on this tmux server. {_advice(agents)}")
    for recording in filter(None, (memory.routed, memory.announced)):
        if pane := next((pane for pane in agents if pane.recording == recording), None):
            return ReplyRoute(pane, text, "guess")
        _refuse_if_unreachable(split_host(recording)[1], hosts)
    for pane in agents:
        if not pane.host and _DEFAULT_LABEL in f"{pane.label} {pane.name}".casefold():
            return ReplyRoute(pane, text, "guess")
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


def _route_reply(
    text: str, replied_to: PaneRef, panes: Sequence[RouteCandidate], hosts: Mapping[str, str | None]
) -> ReplyRoute:
    pane = next((pane for pane in panes if pane.recording == replied_to.recording), None)
    if pane is None:
        _refuse_if_unreachable(split_host(replied_to.recording)[1], hosts)
        agents = [pane for pane in panes if pane.has_agent]
        if replied_to.label in hosts and not replied_to.recording:
            raise Unroutable(f"that message is about several panes. {_advice(agents)}")
        raise Unroutable(f"{replied_to.label} has gone, or is not on this tmux server. {_advice(agents)}")
    _refuse_if_agent_exited(pane)
    if tag := _leading_tag(text, panes):
        name, host = _split_tag(tag[1].strip(), panes, hosts)
        if name != tag[1].strip() and host != pane.host:
            raise Unroutable(f"that is a reply to {pane.mention}, but it starts with [{tag[1]}].")
        if name.casefold() in f"{pane.bare.label} {pane.bare.name}".casefold():
            text = text[tag.end() :]
    return ReplyRoute(pane, text, "reply")


def _leading_tag(text: str, panes: Sequence[RouteCandidate]) -> re.Match[str] | None:
    """Finds the tag that a text starts with. A pane's name may have a bracket in it."""
    names = sorted((pane.name for pane in panes if "]" in pane.name), key=len, reverse=True)
    whole = (re.match(rf"\s*\[({re.escape(name)})\]\s*", text) for name in names)
    return next(filter(None, whole), None) or TAG.match(text)


def _split_tag(
    tag: str, panes: Sequence[RouteCandidate], hosts: Mapping[str, str | None]
) -> tuple[str, str | None]:
    """Returns the name in a tag, and its host. A near pane's name keeps its meaning, `@` and all."""
    name, suffix = split_host(tag)
    near = (pane for pane in panes if not pane.host)
    if suffix is None or any(tag in (pane.name, pane.label, pane.label.rpartition(":")[0]) for pane in near):
        return tag, None
    if suffix.lower() == THIS_HOST:
        return name, None
    return next(((name, host) for host in hosts if host.lower() == suffix.lower()), (tag, None))


def _panes_with_tag(
    tag: str, panes: Sequence[RouteCandidate], hosts: Mapping[str, str | None]
) -> list[RouteCandidate]:
    """Returns the panes that fit the tag best. A tag that names no host never reaches a far pane."""
    name, host = _split_tag(tag, panes, hosts)
    there = {pane.bare: pane for pane in panes if pane.host == host}
    if not (found := [there[pane] for pane in _best_fits(name, list(there))]):
        _refuse_if_unreachable(host, hosts)
        agents = [pane for pane in panes if pane.has_agent]
        namesakes = [pane for pane in agents if _best_fits(name, [pane.bare])]
        where = " on this tmux server" if hosts and not host else ""
        raise Unroutable(f"no agent's name or label{where} has [{tag}] in it. {_advice(namesakes or agents)}")
    first = found[0]
    if not (first.has_agent or first.had_agent or first.bare.label == name):
        raise Unroutable(f"{first.name} runs no agent. To write to it, start with [{first.label}].")
    return found


def _best_fits(tag: str, panes: Sequence[RouteCandidate]) -> list[RouteCandidate]:
    """Returns the panes of one host that fit a name best: `api` means the session `api` before `api-2`."""
    agents = [pane for pane in panes if pane.has_agent]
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
        if found:
            return found
    return []


def _refuse_if_host_is_unclear(chosen: RouteCandidate, agents: Sequence[RouteCandidate], text: str) -> None:
    """Lets a model choose between namesakes on different hosts only if the text names that host alone."""

    def names(pane: RouteCandidate) -> set[str]:
        return {pane.bare.name.casefold(), pane.bare.label.casefold().rpartition(":")[0]} - {""}

    def is_named(host: str | None) -> bool:
        name = re.escape(host or THIS_HOST)
        return bool(re.search(rf"(?:@|\b(?:on|at) ){name}(?![\w-])", text, re.IGNORECASE))

    namesakes = [pane for pane in agents if names(pane) & names(chosen)]
    hosts = {pane.host for pane in namesakes}
    if len(hosts) > 1 and set(filter(is_named, hosts)) != {chosen.host}:
        raise Unroutable(f"agents on several hosts have that name. {_advice(namesakes)}")


def _refuse_if_unreachable(host: str | None, hosts: Mapping[str, str | None]) -> None:
    """Refuses a text for a pane that is not known, and may be on a host that cannot be asked."""
    if cause := hosts.get(host or ""):
        raise Unroutable(f"{cause}, and that agent is not among its last known panes.")


def _refuse_if_agent_exited(pane: RouteCandidate) -> None:
    """Keeps a text from a pane whose agent has exited, because the shell would run it."""
    if pane.had_agent and not pane.has_agent:
        raise Unroutable(f"the agent in {pane.mention} has exited, or is not recognised.")


def _advice(agents: Sequence[RouteCandidate]) -> str:
    tags = ", ".join(f"[{pane.tag}]" for pane in agents[:_MOST_LISTED])
    return f"Start your reply with one of: {tags}" if agents else "No agent is running."
