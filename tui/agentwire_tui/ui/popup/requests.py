"""Sends the requests about one prompt. Their progress and refusals are kept on the prompt, shown or not."""

import asyncio
from collections.abc import Callable
from functools import partial

from agentwire_tui.base.errors import OutcomeUnknown, Refused
from agentwire_tui.protocol.panes import AnswerPrompt, RevealOptions, SwitchTab
from agentwire_tui.protocol.request import Request
from agentwire_tui.protocol.wire import EngineUnavailable
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.state.prompts import OpenPrompt

# After the engine's yes, `prompt_closed` is on its way, and until then a key must not answer again.
CLOSING_SECONDS = 1.5


class PromptRequests:
    """Answers a prompt, changes its tab or reads its hidden options, in the background."""

    def __init__(
        self, services: AppServices, changed: Callable[[], None], refused: Callable[[OpenPrompt, str], None]
    ) -> None:
        self._services, self._changed, self._refused = services, changed, refused

    def answer(self, entry: OpenPrompt, numbers: list[int], text: str = "") -> None:
        request = AnswerPrompt(target=entry.pane, id=entry.prompt["id"], choices=[str(n) for n in numbers])
        entry.may_be_answered = False
        if "serial" in entry.prompt:  # an equal prompt that has followed it has the same id
            request.serial = entry.prompt["serial"]
        if text or entry.is_typed:
            request.text = text
        self._begin(entry, "Sending…", request)

    def switch_tab(self, entry: OpenPrompt, step: int) -> None:
        self._begin(entry, "Switching…", SwitchTab(target=entry.pane, id=entry.prompt["id"], step=step))

    def reveal(self, entry: OpenPrompt) -> None:
        self._begin(
            entry, "Reading the other options…", RevealOptions(target=entry.pane, id=entry.prompt["id"])
        )

    def reveal_unasked(self, entry: OpenPrompt) -> None:
        self._services.send_request(
            RevealOptions(target=entry.pane, id=entry.prompt["id"], unasked=True), quiet=True
        )

    def _begin(self, entry: OpenPrompt, progress: str, request: Request[None]) -> None:
        entry.progress, entry.problem = progress, ""
        self._services.spawn(partial(self._send, entry, request))

    async def _send(self, entry: OpenPrompt, request: Request[None]) -> None:
        try:
            await self._services.engine.call(request)
        except (Refused, EngineUnavailable) as error:
            entry.progress = ""
            entry.may_be_answered = isinstance(error, OutcomeUnknown) and isinstance(request, AnswerPrompt)
            self._refused(entry, str(error))
        else:
            if not isinstance(request, RevealOptions) and not entry.closed:
                await asyncio.sleep(CLOSING_SECONDS)
            if not entry.closed:
                entry.progress = ""
        self._changed()
