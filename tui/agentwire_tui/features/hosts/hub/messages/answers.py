"""Passes an answer to a far prompt: to the very one that this engine has shown, and never twice."""

from agentwire_tui.base.errors import OutcomeUnknown, Refused
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.features.hosts.hub.link.requests import NotSent, ReplyLost
from agentwire_tui.features.hosts.hub.messages.addressing import Addressing
from agentwire_tui.features.hosts.hub.targets import by_target
from agentwire_tui.protocol.events import Prompt
from agentwire_tui.protocol.host_names import on_host, split_host
from agentwire_tui.protocol.panes import AnswerPrompt
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.server import Peer


class FarAnswers(Feature):
    def __init__(self, context: EngineContext, hosts: Hosts, addressing: Addressing) -> None:
        super().__init__(context)
        self._hosts, self._addressing = hosts, addressing

    def add_requests(self, router: Router) -> None:
        router.wrap(AnswerPrompt, by_target(self._hosts, self._answer))

    async def _answer(self, host: Host, request: AnswerPrompt, peer: Peer) -> None:
        if request.serial is None:
            prompt = await self._shown_prompt(host, request)
            pane = split_host(prompt["pane"])[0]
            request = request.replace(target=pane, id=prompt["id"], serial=prompt.get("serial"))
        if self._addressing.is_silent(host):
            raise _unreachable(host)
        try:
            await host.forward(request, peer)
        except ReplyLost:
            raise OutcomeUnknown(
                f"{host.name} has not confirmed the answer, so it is unknown whether it arrived; "
                "it is not sent again, so look at the pane before you answer once more"
            ) from None

    async def _shown_prompt(self, host: Host, request: AnswerPrompt) -> Prompt:
        """Returns the prompt that the target had here when the request came. Another may open on its way."""
        await host.was_tried.wait()
        if not host.is_up:
            raise _unreachable(host)
        shown, named = dict(host.prompts), on_host(request.target, host.name)
        ids = [named] if named in host.panes else await self._addressing.find(host, [request.target])
        meant = [
            prompt
            for id, prompt in shown.items()
            if id in ids or (request.id is None and id in host.panes and host.panes[id]["name"] == named)
        ]
        if any(prompt["pane"] not in ids for prompt in meant):  # as in `refuse_if_namesake_asks`
            candidates = dict.fromkeys([*(prompt["pane"] for prompt in meant), *ids])
            raise Refused(f"{named!r} could be any of: {', '.join(candidates)}")
        if not meant:
            raise Refused(f"{named} shows no prompt; nothing was sent")
        if request.id not in (None, meant[0]["id"]):
            raise Refused(f"{named} shows another prompt now ({meant[0]['id']}); nothing was sent")
        return meant[0]


def _unreachable(host: Host) -> NotSent:
    cause = host.reason or "it does not answer"
    return NotSent(f"{host.name} cannot be reached: {cause}; nothing was sent")
