"""Takes a trigger's text to a `target` on another host than that of its hit."""

import os
from collections.abc import Awaitable, Callable
from dataclasses import replace

from agentwire_tui.actions.action import ActionResult, Step
from agentwire_tui.actions.kinds.send_keys import SendKeysAction
from agentwire_tui.base.errors import OutcomeUnknown, Refused
from agentwire_tui.features.automation.delays import Delays
from agentwire_tui.features.automation.dispatcher import TypingRoute
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.features.hosts.hub.triggers.pausing import PauseSender
from agentwire_tui.features.hosts.trigger_digests import digest_of
from agentwire_tui.protocol.link_triggers import CallOffText, ResumeTrigger, TypedForTrigger, TypeForTrigger
from agentwire_tui.text.redact.lines import redact

_MOST_UNDER_WAY = 100


class HostTypingRoute(TypingRoute):
    """The host that types checks the text as it does any trigger's, and runs the loop breaker."""

    def __init__(self, hosts: Hosts, pauses: PauseSender, delays: Delays) -> None:
        self._hosts, self._pauses, self._context = hosts, pauses, hosts.context
        self._under_way: dict[Host, int] = {}
        self._salt, self._delays = os.urandom(16).hex(), delays
        self._sent_to: dict[str, set[str]] = {}  # the hosts' names, by trigger
        hosts.context.hits.mute_set.subscribe(self._on_mute_set)

    def pass_on(self, step: Step) -> Step | None:
        host, step = self._addressed(step)
        if host is None:
            return step
        if self._under_way.get(host, 0) >= _MOST_UNDER_WAY:
            self._warn(host, step, "sent nothing: its hits come faster than they can be queued")
        else:
            self._under_way[host] = self._under_way.get(host, 0) + 1
            self._sent_to.setdefault(step.match.trigger.name, set()).add(host.name)
            id = os.urandom(8).hex()
            self._context.tasks.spawn(self._send_or_warn(host, step, id))
            if step.action.delay:
                self._context.tasks.spawn(self._follow_delay(host, id, self._delays.start(step)))
        return None

    async def try_out(self, step: Step, here: Callable[[Step], Awaitable[ActionResult]]) -> ActionResult:
        host, step = self._addressed(step)
        if host is None:
            return await here(step)
        try:
            typed = await self._send(host, step, "", is_trial=True)
        except Refused as error:
            return ActionResult(False, str(error))
        return ActionResult(typed["ok"], f"on {host.name}: {typed['text']}")

    def _addressed(self, step: Step) -> tuple[Host | None, Step]:
        """Returns the host that is to type, and the step with its target as that host calls it."""
        action = step.action
        if not isinstance(action, SendKeysAction):
            return None, step
        host, target = self._hosts.find(action.target or "")
        if target == (action.target or ""):  # it names no host, so it means that of the hit
            host, pane = self._hosts.owner_of(step.origin.pane)
            if host is None:
                return None, step
            target = target or pane
        return host, step._replace(action=replace(action, target=target))

    async def _follow_delay(self, host: Host, id: str, is_due: Awaitable[bool]) -> None:
        """The host waits, as the text is for the program that it has now. A mute or an edit happens here."""
        if not await is_due:
            await _tell(host, CallOffText(id=id))

    def _on_mute_set(self, kind: str, key: str, muted: bool) -> None:
        for host in self._hosts:
            if kind == "trigger" and host.name in self._sent_to.get(key, ()):
                self._context.tasks.spawn(_tell(host, ResumeTrigger(trigger=key)))

    async def _send_or_warn(self, host: Host, step: Step, id: str) -> None:
        try:
            await self._send(host, step, id, is_trial=False)
        except OutcomeUnknown as error:
            self._warn(host, step, f"may not have sent its text: {error}")
        except Refused as error:
            self._warn(host, step, f"sent nothing: {error}")
        finally:
            if left := self._under_way.pop(host) - 1:
                self._under_way[host] = left

    async def _send(self, host: Host, step: Step, id: str, is_trial: bool) -> TypedForTrigger:
        """The host learns nothing of the line that matched, but whether it is the same as before."""
        assert isinstance(step.action, SendKeysAction)
        gate, origin, trigger = self._context.delivery.typing, step.origin, step.match.trigger
        if gate.reason and not self._pauses.holds_back(host):  # where it does, the text is only logged
            raise Refused(gate.reason)
        line = digest_of([self._salt, step.match.line])[:6]
        request = TypeForTrigger(
            id=id,
            trigger=trigger.name,
            target=step.action.target or "",
            text=step.text,
            delay=step.action.delay,
            origin="" if trigger.every else digest_of([self._salt, origin.recording]),
            cause=redact(f"a hit in {origin.label} on another host (line {line})"),
            has_pattern=bool(trigger.pattern),
            is_trial=is_trial,
        )
        return await host.forward(request)

    def _warn(self, host: Host, step: Step, what: str) -> None:
        self._context.events.warn(f"trigger {step.match.trigger.name} {what}", host=host.name)


async def _tell(host: Host, request: CallOffText | ResumeTrigger) -> None:
    try:
        await host.forward(request)
    except Refused as error:
        if isinstance(request, CallOffText):
            host.warn(f"a trigger's delayed text could not be called off: {error}")
