"""Finds the host that a target names, and helps with a target that names no pane."""

import contextlib
import difflib
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from agentwire_tui.base.errors import Refused
from agentwire_tui.engine.panes.targets import NoSuchPane
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.protocol.events import Pane
from agentwire_tui.protocol.host_names import THIS_HOST, on_host, split_host
from agentwire_tui.protocol.server import Peer

Next = Callable[[Any], Awaitable[Any]]  # the near handler, as `Router.wrap` passes it
MOST_TARGETS = 200
_HINT_SECONDS = 3.0  # for the hosts' first attempts, in an engine that has only just started


async def locate(hosts: Hosts, target: str) -> tuple[Host | None, str]:
    """Like `Hosts.find`, but a new engine first lists its own panes, as one may be called `me@build`."""
    context = hosts.context
    may_be_near_name = "@" in target and not target.startswith("%")
    if may_be_near_name and not context.panes.first_listed.is_set():
        context.lifetime.start_watching()
        await context.panes.refresh()
    return hosts.find(target)


def by_target(
    hosts: Hosts, carry_out: Callable[[Host, Any, Peer], Awaitable[Any]] = Host.forward
) -> Callable[[Any, Peer, Next], Awaitable[Any]]:
    """Returns a wrapper that has `carry_out` take the requests whose `target` is far, less its `@HOST`."""

    async def route(request: Any, peer: Peer, near: Next) -> Any:
        if request.target is None:
            return await near(request)
        host, target = await locate(hosts, request.target)
        request = request.replace(target=target)
        if host:
            peer.expect_slow_reply()
            return await carry_out(host, request, peer)
        async with with_hints(hosts, peer):
            return await near(request)

    return route


async def by_host(hosts: Hosts, targets: Sequence[str]) -> list[tuple[Host | None, list[str]]]:
    """Splits targets into runs of one host each. An invalid list is left for the near handler to refuse."""
    if not (0 < len(targets) <= MOST_TARGETS and all(isinstance(target, str) for target in targets)):
        return [(None, list(targets))]
    located = [await locate(hosts, target) for target in targets]
    return [(host, [there for _, there in run]) for host, run in groupby(located, itemgetter(0))]


@contextlib.asynccontextmanager
async def with_hints(hosts: Hosts, peer: Peer) -> AsyncIterator[None]:
    """Adds to a near handler's "no such pane" which far pane or host may have been meant."""
    try:
        yield
    except NoSuchPane as error:
        if not hosts.by_name:
            if "@" in error.target:
                raise Refused(f"{error}; and no host has been added with `agentwire-tui hosts add`") from None
            raise
        if "@" not in error.target:
            await hosts.wait_until_tried(peer, _HINT_SECONDS)
        if hint := _hint(hosts, error.target):
            raise Refused(hint) from None
        raise


def _hint(hosts: Hosts, target: str) -> str | None:
    there, name = split_host(target)
    if name is not None:
        names = [*hosts.by_name, THIS_HOST]
        close = difflib.get_close_matches(name.lower(), names, n=1)
        advice = f"did you mean {there}@{close[0]}?" if close else f"there are: {', '.join(names)}"
        return f"no watched pane is called {target!r}, and no host {name!r}; {advice}"
    meant = [
        on_host(target, host.name)
        for host in hosts
        if any(on_host(target, host.name) in names_of(pane) for pane in host.panes.values())
    ]
    return f"no pane here is called {target!r}; did you mean {' or '.join(meant)}?" if meant else None


def names_of(pane: Pane) -> tuple[str, ...]:
    return pane["pane"], pane["name"], pane["label"], pane["session"]
