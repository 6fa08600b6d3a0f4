"""Requests about one prompt. Their progress and refusals are kept on the prompt, shown or not."""

import asyncio
from collections.abc import Callable
from functools import partial

from agentwire_tui.base.errors import Refused
from agentwire_tui.protocol.wire import EngineUnavailable
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.state.prompts import OpenPrompt

# After the engine's yes, `prompt_closed` is on its way, and until then a key must not answer again.
CLOSING_SECONDS = 1.5


class PromptRequests:
    def __init__(
        self, services: AppServices, changed: Callable[[], None], refused: Callable[[OpenPrompt, str], None]
    ) -> None:
        self._services, self._changed, self._refused = services, changed, refused

    def answer(self, entry: OpenPrompt, numbers: list[int], text: str = "") -> None:
        fields: dict[str, object] = {"choices": [str(number) for number in numbers]}
        if text:
            fields["text"] = text
        self._begin(entry, "Sending…", "answer", fields)

    def switch_tab(self, entry: OpenPrompt, step: int) -> None:
        self._begin(entry, "Switching…", "switch_tab", {"step": step})

    def reveal(self, entry: OpenPrompt) -> None:
        self._begin(entry, "Reading the other options…", "reveal", {})

    def reveal_unasked(self, entry: OpenPrompt) -> None:
        self._services.send_request(
            "reveal", target=entry.pane, id=entry.prompt["id"], unasked=True, quiet=True
        )

    def _begin(self, entry: OpenPrompt, progress: str, request: str, fields: dict[str, object]) -> None:
        entry.progress, entry.problem = progress, ""
        self._services.spawn(partial(self._carry_out, entry, request, fields))

    async def _carry_out(self, entry: OpenPrompt, request: str, fields: dict[str, object]) -> None:
        try:
            await self._services.engine.request(request, target=entry.pane, id=entry.prompt["id"], **fields)
        except (Refused, EngineUnavailable) as error:
            entry.progress = ""
            self._refused(entry, str(error))
        else:
            if request != "reveal" and not entry.closed:
                await asyncio.sleep(CLOSING_SECONDS)
            if not entry.closed:
                entry.progress = ""
        self._changed()
