"""Loads and saves the draft and the history. The engine keeps them, so that they outlive the dashboard."""

import asyncio
import contextlib
from dataclasses import replace

from agentwire_tui.base.errors import Refused
from agentwire_tui.protocol.queue import GetComposer, SaveDraft
from agentwire_tui.protocol.wire import EngineUnavailable, Json
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.state.draft import MessageDraft

SAVE_AFTER_SECONDS = 0.3
LAST_SAVE_SECONDS = 2.0


class DraftStore:
    """The composer's draft and history, kept in step with the engine's copy."""

    def __init__(self, services: AppServices) -> None:
        self._services = services
        self.draft = MessageDraft()
        self._sent: list[str] = []
        self._displaced: list[str] = []
        self.set_aside = ""  # the user's own text, while the draft shows an earlier message
        self.not_kept = ""  # why the engine refused the draft
        self.is_open = False  # in a composer
        self._saved: Json | None = None
        self._save_is_due = False
        self._saving = asyncio.Lock()

    @property
    def history(self) -> list[str]:
        """The texts that were sent, newest last."""
        return self._sent + self._displaced

    async def load(self) -> None:
        with contextlib.suppress(Refused, EngineUnavailable):
            kept = await self._services.engine.call(GetComposer())
            self._sent, stored = kept["history"], MessageDraft.from_json(kept["draft"])
            is_new, self._saved = stored.to_json() not in (None, self._saved), stored.to_json()
            if is_new and self.draft.text.strip():  # the user was faster than the engine's start
                self._displaced = [stored.text]
            elif is_new:
                self.draft = stored
        await self._save()  # what was typed while no engine ran

    async def load_history(self) -> None:
        """Loads the history again. The engine also adds to it, and `forget` erases from it."""
        with contextlib.suppress(Refused, EngineUnavailable):
            self._sent = (await self._services.engine.call(GetComposer()))["history"]

    def changed(self) -> None:
        if not self._save_is_due:
            self._save_is_due = True
            self._services.app.set_timer(SAVE_AFTER_SECONDS, lambda: self._services.spawn(self._save))

    def take_back(self, refused: MessageDraft) -> bool:
        """Makes a draft again of a message that a host has refused after the composer had closed.

        If the user has begun another, it goes to the history instead, and this returns False.
        """
        if not self.draft.text.strip() and not self.is_open:
            self.draft = replace(refused, targets=list(refused.targets))
        elif self.draft.text == refused.text:
            self.draft.targets += [target for target in refused.targets if target not in self.draft.targets]
        else:
            self._displaced.append(refused.text)
            return False
        self.changed()
        return True

    def pane_closed(self, pane: str) -> None:
        for target in self.draft.targets:
            if target.pane == pane:
                target.gone = True
                self.changed()

    async def save_now(self) -> None:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._save(), LAST_SAVE_SECONDS)

    async def _save(self) -> None:
        async with self._saving:
            self._save_is_due = False
            draft = replace(self.draft, text=self.set_aside or self.draft.text).to_json()
            if draft == self._saved:
                return
            try:
                await self._services.engine.call(SaveDraft(draft=draft))
                self._saved, self.not_kept = draft, ""
            except (Refused, EngineUnavailable) as error:
                self.not_kept = str(error)
